"""A network's weights as arrays, which is how scorers and transforms keep them."""

from collections.abc import Callable

import torch
from torch import nn

from lipcue.core.arrays import Weights
from lipcue.core.errors import LipcueError


def weights_of(network: nn.Module) -> Weights:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def with_weights[Network: nn.Module](network: Network, weights: Weights) -> Network:
    """Returns the network, ready to evaluate. It shares the arrays, so train only a copy."""
    try:
        tensors = {name: torch.from_numpy(value) for name, value in weights.items()}
        network.load_state_dict(tensors)
        for name, own in network.state_dict(keep_vars=True).items():
            if (own.dtype, own.stride()) == (tensors[name].dtype, tensors[name].stride()):
                own.data = tensors[name]
    except RuntimeError as error:
        problem = (
            f"the stored weights do not fit the network's code ({' '.join(str(error).split())})"
        )
        raise LipcueError(f"{problem}; use the code that trained them") from None
    return network.eval()


def require_restorable(build: Callable[[], nn.Module]) -> None:
    """Raises now if a trained network could not be built again from its stored weights."""
    with torch.random.fork_rng([]):
        first, second = build(), build()
    for (name, module), twin in zip(first.named_modules(), second.modules(), strict=False):
        for attribute, value in vars(module).items():
            if attribute[0] != "_" and _would_be_lost(value, vars(twin).get(attribute), first):
                raise LipcueError(
                    f"{name}.{attribute} would not be saved with the network; "
                    "hold it in an nn.ModuleList, an nn.Parameter or a buffer"
                )
    try:
        with_weights(second, weights_of(first))
    except (AttributeError, TypeError, ValueError) as error:
        remedy = "keep them in float32, and give every layer its size"
        raise LipcueError(f"the network's weights cannot be saved ({error}); {remedy}") from None


def _would_be_lost(value: object, rebuilt: object, network: nn.Module) -> bool:
    """A layer in a plain list, or a random tensor, is made anew each time."""
    if isinstance(value, dict) and isinstance(rebuilt, dict):
        value, rebuilt = list(value.values()), list(rebuilt.values())
    if isinstance(value, list | tuple) and isinstance(rebuilt, list | tuple):
        return any(_would_be_lost(*pair, network) for pair in zip(value, rebuilt, strict=False))
    if isinstance(value, nn.Module):
        return bool(value.state_dict()) and value not in network.modules()
    are_tensors = isinstance(value, torch.Tensor) and isinstance(rebuilt, torch.Tensor)
    return are_tensors and not torch.equal(value, rebuilt)  # type: ignore[arg-type]
