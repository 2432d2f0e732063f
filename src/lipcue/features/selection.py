"""Some of the streams, at another frame rate, less their mean."""

from dataclasses import dataclass, replace
from typing import Annotated

from lipcue.core.options import POSITIVE
from lipcue.core.registry import register
from lipcue.data.streams import Features
from lipcue.features.chain import Transform
from lipcue.features.timing import frame_times, interpolate


@register("selection")
@dataclass(frozen=True)
class Selection(Transform):
    streams: Annotated[tuple[str, ...], "streams to keep; else all"] = ()
    fps: Annotated[float | None, "frame rate to interpolate to", POSITIVE] = None
    subtract_mean: Annotated[bool, "take away each utterance's own mean"] = False

    def apply(self, features: Features, speaker: str | None = None) -> Features:
        features.layout.require(self.streams)
        streams = {name: features.streams[name] for name in self.streams or features.streams}
        if self.subtract_mean:
            streams = {name: stream - stream.mean(axis=0) for name, stream in streams.items()}
        if not self.fps:
            return features.with_streams(streams)
        elapsed = features.times - features.offset
        wanted = frame_times(0, elapsed[-1], 1 / self.fps)
        streams = {name: interpolate(elapsed, stream, wanted) for name, stream in streams.items()}
        return replace(features.with_streams(streams), frame_shift=1 / self.fps)
