"""The one trainer for every network: schedule, optimisers, checkpoints and the training curve."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from lipcue.core.errors import LipcueError
from lipcue.core.files import write_bytes, write_json
from lipcue.nnet.devices import device, fastest_dtype
from lipcue.nnet.muon import Muon
from lipcue.nnet.options import Schedule

Curve = list[dict[str, float]]

CHECKPOINT = "checkpoint.safetensors"
_WARM_UP, _COOL_DOWN = 0.05, 0.7  # shares of the training
_LARGEST_GRADIENT = 2.0
# Weights. A second thread gains so small a network little, and beside a busy core costs it dearly.
_SMALL = 2_000_000

log = logging.getLogger(__name__)


def train[Network: nn.Module, Batch](
    build: Callable[[], Network],
    batches: Callable[[np.random.Generator], Sequence[Batch]],
    loss: Callable[[Network, Batch], Tensor],
    schedule: Schedule,
    directory: Path,
    dev_accuracy: Callable[[Network], float] | None = None,
    log_level: int = logging.INFO,
    *,
    reads_pictures: bool = False,
) -> Network:
    """Trains the network that `build` makes, and returns it on the CPU, ready to evaluate.

    `batches` plans one epoch; a batch may be as light as a list of indices. `loss` fetches and
    augments it, on `device()`. Both must draw only from the generator given, or from torch's: these
    are seeded anew each epoch, so a run that resumes from the checkpoint in `directory` ends
    with the same weights, on a CPU bit for bit. The curve goes to `curve.json` there.
    """
    gpus = [torch.cuda.current_device()] if device().type == "cuda" else []
    with torch.random.fork_rng(gpus):  # the caller's random numbers go on as they would have
        torch.manual_seed(schedule.seed)
        network = build().to(device())
        is_small = sum(map(torch.numel, network.parameters())) < _SMALL and not reads_pictures
        with _threads(1 if is_small else torch.get_num_threads()):
            return _trained(network, batches, loss, schedule, directory, dev_accuracy, log_level)


@contextmanager
def _threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _trained[Network: nn.Module, Batch](
    network: Network,
    batches: Callable[[np.random.Generator], Sequence[Batch]],
    loss: Callable[[Network, Batch], Tensor],
    schedule: Schedule,
    directory: Path,
    dev_accuracy: Callable[[Network], float] | None,
    log_level: int,
) -> Network:
    dtype = fastest_dtype()
    optimisers = _optimisers(network, schedule, dtype)
    checkpoint = _Checkpoint(directory / CHECKPOINT, network, optimisers, schedule)
    directory.mkdir(parents=True, exist_ok=True)
    curve = checkpoint.restore()

    for epoch in range(len(curve), schedule.epochs):
        random = np.random.default_rng([schedule.seed, epoch])
        torch.manual_seed(int(random.integers(2**63)))
        plan, total = batches(random), torch.zeros((), device=device())
        network.train()
        for step, batch in enumerate(plan):
            with torch.autocast(device().type, torch.bfloat16, enabled=dtype == torch.bfloat16):
                value = loss(network, batch)
            network.zero_grad()
            value.backward()
            nn.utils.clip_grad_norm_(network.parameters(), _LARGEST_GRADIENT, foreach=True)
            progress = (epoch + (step + 0.5) / len(plan)) / schedule.epochs
            share = min(progress / _WARM_UP, 1, (1 - progress) / _COOL_DOWN)
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = share * optimiser.defaults["lr"]
                optimiser.step()
            total += value.detach()
        if not total.isfinite():
            raise LipcueError(f"training diverged in epoch {epoch + 1}; lower the learning rates")

        point = {"epoch": epoch + 1, "loss": total.item() / len(plan)}
        if dev_accuracy:
            with torch.no_grad():
                point["dev_accuracy"] = dev_accuracy(network.eval())
        log.log(log_level, ", ".join(f"{name} {number:.4g}" for name, number in point.items()))
        curve.append(point)
        checkpoint.save(curve)

    write_json(directory / "curve.json", curve)
    checkpoint.path.unlink(missing_ok=True)
    return network.cpu().eval()


def _optimisers(
    network: nn.Module, schedule: Schedule, dtype: torch.dtype
) -> list[torch.optim.Optimizer]:
    """Muon for the layers that mix channels, AdamW for the rest."""
    mixers = (nn.Linear, nn.Conv1d, nn.Conv2d, nn.Conv3d)
    matrices = [
        layer.weight
        for layer in network.modules()
        if schedule.muon_rate and isinstance(layer, mixers) and getattr(layer, "groups", 1) == 1
    ]
    taken = set(matrices)
    others = {"params": [weight for weight in network.parameters() if weight not in taken]}
    return [
        Muon(matrices, schedule.muon_rate, schedule.weight_decay, dtype),
        torch.optim.AdamW(
            [others],
            schedule.adam_rate,
            (0.9, 0.98),
            weight_decay=schedule.weight_decay,
            fused=True,
        ),
    ]


@dataclass(frozen=True)
class _Checkpoint:
    path: Path
    network: nn.Module
    optimisers: list[torch.optim.Optimizer]
    schedule: Schedule

    def save(self, curve: Curve) -> None:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for number, optimiser in enumerate(self.optimisers):
            for weight, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{weight}/{name}": value for name, value in state.items()}
        notes = {"schedule": repr(self.schedule), "curve": json.dumps(curve)}
        write_bytes(self.path, save({k: v.contiguous().clone() for k, v in tensors.items()}, notes))

    def restore(self) -> Curve:
        """Returns the curve so far: empty, unless a run with this schedule was interrupted."""
        if not self.path.exists():
            return []
        with safe_open(self.path, "pt") as file:
            notes = file.metadata()
        if notes["schedule"] != repr(self.schedule):
            return []
        weights, states = {}, [optimiser.state_dict() for optimiser in self.optimisers]
        for key, value in load_file(self.path).items():
            match key.split("/"):
                case ["network", name]:
                    weights[name] = value
                case [number, index, name]:
                    states[int(number)]["state"].setdefault(int(index), {})[name] = value
        self.network.load_state_dict(weights)
        for optimiser, state in zip(self.optimisers, states, strict=True):
            optimiser.load_state_dict(state)
            for weight, moments in optimiser.state.items():  # fused AdamW needs equal strides
                for name, moment in moments.items():
                    if moment.shape == weight.shape:
                        moments[name] = torch.empty_like(weight).copy_(moment)
        curve: Curve = json.loads(notes["curve"])
        log.info("resuming after epoch %d", len(curve))
        return curve
