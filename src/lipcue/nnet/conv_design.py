"""What the default sequence network computes, whichever library does the arithmetic.

torch trains it. NumPy decodes with it, which spares a transcription the loading of torch.
"""

from collections.abc import Sequence
from typing import Any, Protocol

from lipcue.nnet.architecture import subsampled


class Layers[Frames](Protocol):
    """A layer with weights is called by its name among the stored ones.

    Frames are an array or a tensor of (batch, frames, channels).
    """

    def whitened(self, name: str, frames: Frames) -> Frames: ...
    def dense(self, name: str, frames: Frames) -> Frames: ...
    def over_time(self, name: str, frames: Frames) -> Frames: ...
    def gelu(self, frames: Frames, /) -> Frames: ...
    def normalised(self, frames: Frames, /) -> Frames: ...
    def with_motion(self, frames: Frames, /) -> Frames: ...
    def side_by_side(self, parts: Sequence[Frames]) -> Frames: ...
    def dropout(self, frames: Frames, /) -> Frames: ...
    def masked(self, frames: Frames, /) -> Frames: ...


def network[Frames: Any](
    layers: Layers[Frames], streams: Sequence[Frames], blocks: int
) -> tuple[Frames, list[Frames]]:
    """Returns the logits, and the last layer of each stream's branch."""
    branches = [_branch(layers, f"branches.{n}.", stream) for n, stream in enumerate(streams)]
    hidden = layers.dense("trunk.0", layers.dropout(layers.side_by_side(branches)))
    for number in range(1, blocks + 1):
        hidden = block(layers, f"trunk.{number}.", hidden)
    return layers.dense("output", layers.dropout(layers.normalised(hidden))), branches


def block[Frames: Any](layers: Layers[Frames], prefix: str, frames: Frames) -> Frames:
    """Mixes each channel over time, then the channels of each frame."""
    mixed = layers.normalised(layers.over_time(f"{prefix}over_time", frames))
    hidden = layers.gelu(layers.dense(f"{prefix}widen", mixed))
    output: Frames = frames + layers.dense(f"{prefix}narrow", layers.dropout(hidden))
    return output


def _branch[Frames: Any](layers: Layers[Frames], prefix: str, frames: Frames) -> Frames:
    components = layers.with_motion(layers.whitened(f"{prefix}whitening", frames))
    hidden = layers.masked(layers.gelu(layers.dense(f"{prefix}reading", components)))
    halved = layers.dense(f"{prefix}layers.0", subsampled(hidden))
    return layers.normalised(block(layers, f"{prefix}layers.1.", halved))
