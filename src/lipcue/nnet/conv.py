"""The default sequence network's layers in torch. `conv_design` says how they are joined."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from lipcue.nnet import conv_design
from lipcue.nnet.architecture import SUBSAMPLING, ConvArchitecture
from lipcue.nnet.sequence import NOISE, SequenceNetwork, time_mask, with_motion
from lipcue.nnet.whitening import Whitening

_KERNEL = 5
_DROPOUT = 0.15


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        # On a CPU this is faster than Conv1d, which would need the channels first.
        self.over_time = nn.Conv2d(
            width, width, (_KERNEL, 1), padding=(_KERNEL // 2, 0), groups=width, bias=False
        )
        self.widen, self.narrow = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, frames: Tensor) -> Tensor:
        return conv_design.block(TorchLayers(self), "", frames)


class Branch(nn.Module):
    """One stream's own layers."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.whitening = Whitening(inputs, NOISE)
        self.reading = nn.Linear(2 * self.whitening.components, width)
        self.layers = nn.Sequential(nn.Linear(SUBSAMPLING * width, width), Block(width))


class ConvNetwork(SequenceNetwork):
    def __init__(self, widths: Sequence[int], units: int, architecture: ConvArchitecture) -> None:
        narrow, wide = architecture.stream_width, architecture.width
        branches = [Branch(inputs, narrow) for inputs in widths]
        super().__init__(architecture, [branch.whitening for branch in branches])
        self.auxiliary_widths = [narrow] * len(branches)
        self.branches = nn.ModuleList(branches)
        self.trunk = nn.Sequential(
            nn.Linear(narrow * len(widths), wide),
            *(Block(wide) for _ in range(architecture.blocks)),
        )
        self.output = nn.Linear(wide, units)

    def forward(self, streams: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        return conv_design.network(TorchLayers(self), streams, len(self.trunk) - 1)


def normalised(frames: Tensor) -> Tensor:
    return functional.layer_norm(frames, frames.shape[-1:])


def dropout(hidden: Tensor, training: bool) -> Tensor:
    """torch's draws a number for each element, which took a sixth of the time. A byte will do."""
    if not training:
        return hidden
    words = torch.empty(hidden.numel() // 8 + 1, dtype=torch.int64, device=hidden.device)
    draws = words.random_(-(2**63), None).view(torch.uint8)[: hidden.numel()].view(hidden.shape)
    dropped = round(256 * _DROPOUT)
    return hidden.mul(draws.ge_(dropped).to(hidden.dtype).mul_(256 / (256 - dropped)))


@dataclass(frozen=True)
class TorchLayers:
    module: nn.Module

    def dense(self, name: str, frames: Tensor) -> Tensor:
        output: Tensor = self.module.get_submodule(name)(frames)
        return output

    whitened = dense
    gelu = staticmethod(functional.gelu)
    normalised = staticmethod(normalised)
    with_motion = staticmethod(with_motion)

    def over_time(self, name: str, frames: Tensor) -> Tensor:
        channels_first = frames[:, :, None].permute(0, 3, 1, 2)
        return self.dense(name, channels_first).permute(0, 2, 3, 1).flatten(2)

    def side_by_side(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(parts), dim=2)

    def dropout(self, frames: Tensor) -> Tensor:
        return dropout(frames, self.module.training)

    def masked(self, frames: Tensor) -> Tensor:
        return frames * time_mask(frames) if self.module.training else frames
