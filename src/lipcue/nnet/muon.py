"""Muon: momentum whose update is orthogonalised (Jordan et al., 2024).

torch's own always works in bfloat16, which crawls on a CPU without such instructions.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor

_MOMENTUM = 0.95
_QUINTIC = (3.4445, -4.7750, 2.0315)  # drives singular values to about 1 in five rounds


def orthogonalised(matrices: Tensor) -> Tensor:
    """Brings each matrix's singular values near 1 and keeps its vectors, by Newton-Schulz."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT.contiguous()).mT
    linear, cubic, quintic = _QUINTIC
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        factor = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, factor, matrices, beta=linear)
    return matrices


class Muon(torch.optim.Optimizer):
    def __init__(
        self, weights: Iterable[Tensor], lr: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__([{"params": list(weights)}], {"lr": lr, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        alike: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                alike[weight.shape].append(weight)
        for shape, weights in alike.items():
            updates = orthogonalised(torch.stack(list(map(self._look_ahead, weights))))
            gain = max(1, updates.shape[1] / updates.shape[2]) ** 0.5
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.add_(update.reshape(shape), alpha=-group["lr"] * gain)

    def _look_ahead(self, weight: Tensor) -> Tensor:
        """Nesterov's momentum, as a matrix."""
        gradient, state = cast(Tensor, weight.grad), self.state[weight]
        if not state:
            state["momentum"] = torch.zeros_like(weight)
        momentum = state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
        return gradient.lerp(momentum, _MOMENTUM).flatten(1).to(self.dtype)
