"""What a sequence network is made of. This needs no torch, so that `--help` is quick."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from lipcue.core.arrays import Floats, Weights
from lipcue.core.errors import LipcueError
from lipcue.core.options import POSITIVE
from lipcue.core.registry import register
from lipcue.data.streams import Features, in_frames
from lipcue.features.timing import interpolate

if TYPE_CHECKING:
    from torch import nn

    from lipcue.nnet.sequence import SequenceNetwork

SUBSAMPLING = 2  # input frames for each frame of scores
MARGIN = 2  # frames of scores for which the last input is held, as it is in a padded batch
# From each stream's input frames to logits, (networks, frames, units).
Ensemble = Callable[[Sequence[Floats]], Floats]


@dataclass(frozen=True)
class Architecture:
    """A subclass is a registered, frozen dataclass that defines `module`."""

    period: Annotated[
        float, "milliseconds between scores; at most half a phone's usual length", POSITIVE
    ] = field(default=80.0, kw_only=True)

    def module(self, inputs: int, units: int) -> nn.Module:
        """A new module from (batch, frames, inputs) to logits, (batch, frames, units)."""
        raise LipcueError(f"{type(self).__name__} has no method `module(inputs, units)`; add one")

    def network(self, widths: Sequence[int], units: int) -> SequenceNetwork:
        """The module, behind the whitening and masking that every network has."""
        from lipcue.nnet.sequence import ModuleNetwork

        return ModuleNetwork(widths, units, self)

    def ensemble(self, widths: Sequence[int], units: int, members: Sequence[Weights]) -> Ensemble:
        from lipcue.nnet.weights import with_weights

        networks = [with_weights(self.network(widths, units), weights) for weights in members]
        return lambda streams: np.stack([network.logits(streams) for network in networks])

    def log_probabilities(self, ensemble: Ensemble, features: Features) -> Floats:
        """Returns (networks, frames, units)."""
        frames, period = self.frame_count(features), self.period / 1000
        # Where each of the network's input frames lies, counted in frames of the features.
        wanted = np.arange((frames + MARGIN) * SUBSAMPLING) * period / SUBSAMPLING
        places, given = wanted / features.frame_shift, np.arange(len(features), dtype=float)
        streams = (interpolate(given, stream, places) for stream in features.streams.values())
        logits = ensemble([stream.astype(np.float32) for stream in streams])[:, :frames]
        logits = logits - logits.max(axis=2, keepdims=True)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=2, keepdims=True)))

    def frame_count(self, features: Features) -> int:
        return math.ceil(round(len(features) / in_frames(self.period, features.frame_shift), 3))


@register("conv")
@dataclass(frozen=True)
class ConvArchitecture(Architecture):
    stream_width: Annotated[int, "channels of each stream's own layers", POSITIVE] = 64
    width: Annotated[int, "channels of the layers over all streams", POSITIVE] = 128
    blocks: Annotated[int, "convolutional blocks over all streams"] = 7

    def network(self, widths: Sequence[int], units: int) -> SequenceNetwork:
        from lipcue.nnet.conv import ConvNetwork

        return ConvNetwork(widths, units, self)

    def ensemble(self, widths: Sequence[int], units: int, members: Sequence[Weights]) -> Ensemble:
        from lipcue.nnet.conv_numpy import NumpyLayers

        return NumpyLayers(members, self.blocks).logits


def subsampled(frames: Any) -> Any:
    """Lays each SUBSAMPLING frames of an array or a tensor side by side, as one."""
    return frames.reshape(len(frames), -1, SUBSAMPLING * frames.shape[2])
