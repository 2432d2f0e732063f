"""Makes one cuer's sentences look like other people's, so that a network learns what they share."""

from dataclasses import dataclass

import torch
from torch import Tensor

from lipcue.nnet.whitening import Whitening

_SWAPPED, _SWAP_GAIN = 0.4, 1.5  # the share of the sentences, and how loud the other's detail is


@dataclass(frozen=True)
class _Variation:
    gain: tuple[float, float] = (0.0, 0.1)  # its logarithm's mean and deviation
    shared: tuple[int, int] | None = None  # fewest and most leading components that people share


# Lips vary most, and often move less than those of a careful cuer before a good camera.
_VARIATIONS = {"lips": _Variation((-0.125, 0.25), (2, 8)), "shape": _Variation(shared=(5, 13))}


@torch.no_grad()
def as_strangers(frames: Tensor, stream: str, whitening: Whitening, variety: float) -> Tensor:
    """Scales each sentence's movements, and gives some the fine detail of another sentence.

    The minor components are the most telling for the cuer at hand, and mean something else on any
    other face. Takes and returns (batch, frames, width).
    """
    variation, count = _VARIATIONS.get(stream, _Variation()), whitening.components
    shape, device = (len(frames), 1, 1), frames.device
    with torch.autocast(device.type, enabled=False):
        components = (frames - whitening.mean) @ whitening.axes
        mean, deviation = variation.gain
        changed = (
            components * (variety * (mean + deviation * torch.randn(shape, device=device))).exp()
        )
        if variation.shared:
            fewest, most = variation.shared
            ranks = torch.arange(count, 0, -1, device=device)  # the largest component comes last
            is_minor = ranks > torch.randint(fewest, most + 1, shape, device=device)
            is_swapped = torch.rand(shape, device=device) < variety * _SWAPPED
            changed = torch.where(is_minor & is_swapped, _SWAP_GAIN * changed.roll(1, 0), changed)
        moved: Tensor = frames + (changed - components) @ torch.linalg.pinv(whitening.axes)
        return moved
