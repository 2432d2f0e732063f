"""What all sequence networks share: how they read the streams, and how those are masked."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError
from lipcue.data.streams import Features
from lipcue.nnet.architecture import SUBSAMPLING, Architecture, subsampled
from lipcue.nnet.whitening import Whitening

NOISE = 0.2
_MASKED_SHARE, _LONGEST_MASK = 0.2, 8  # input frames


class SequenceNetwork(nn.Module):
    """Its `forward` takes each stream as (batch, input frames, width).

    It returns logits, (batch, frames, units), and a hidden layer for each auxiliary loss.
    """

    def __init__(self, architecture: Architecture, whitenings: Sequence[Whitening]) -> None:
        super().__init__()
        self.architecture, self.whitenings = architecture, list(whitenings)
        self.auxiliary_widths: list[int] = []  # one for each stream, or none

    @torch.no_grad()
    def logits(self, streams: Sequence[Floats]) -> Floats:
        """Of one utterance."""
        batch = [torch.from_numpy(stream)[None].to(self.whitenings[0].mean) for stream in streams]
        return np.asarray(self(batch)[0][0].float().cpu())

    def log_probabilities(self, features: Features) -> Floats:
        """Returns (frames, units)."""
        [scores] = self.architecture.log_probabilities(lambda s: self.logits(s)[None], features)
        return np.asarray(scores)


class ModuleNetwork(SequenceNetwork):
    """A user's module, over each stream's principal components and their motion."""

    def __init__(self, widths: Sequence[int], units: int, architecture: Architecture) -> None:
        super().__init__(architecture, [Whitening(width, NOISE) for width in widths])
        self.inputs, self.units = nn.ModuleList(self.whitenings), units
        components = sum(whitening.components for whitening in self.whitenings)
        self.module = architecture.module(2 * components * SUBSAMPLING, units)

    def forward(self, streams: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        parts = []
        for whitening, stream in zip(self.whitenings, streams, strict=True):
            part = with_motion(whitening(stream))
            parts.append(subsampled(part * time_mask(part) if self.training else part))
        frames = torch.cat(parts, dim=2)
        logits, wanted = self.module(frames), (*frames.shape[:2], self.units)
        if not isinstance(logits, Tensor) or logits.shape != wanted:
            gave = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise LipcueError(
                f"the module of {type(self.architecture).__name__} gave {gave}; "
                f"it must give a tensor of (batch, frames, units), here {wanted}"
            )
        return logits, []


def with_motion(frames: Tensor) -> Tensor:
    motion = 2 * torch.diff(frames, dim=1, prepend=frames[:, :1])
    return torch.cat([frames, motion], dim=2)


def time_mask(frames: Tensor) -> Tensor:
    """False in a few spans, as when the tracker loses the hand or the hand hides the lips."""
    batch, length, _ = frames.shape
    count = max(1, round(length * _MASKED_SHARE * 2 / _LONGEST_MASK))
    centres, spans = torch.rand(2, batch, 1, count, device=frames.device)
    distances = (torch.arange(length, device=frames.device)[:, None] - centres * length).abs()
    return torch.all(2 * distances > spans * _LONGEST_MASK, dim=2, keepdim=True)
