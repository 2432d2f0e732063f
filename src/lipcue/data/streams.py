"""Streams: named groups of features that share their frames."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Self

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError
from lipcue.core.registry import register
from lipcue.data.unobserved_spans import UnobservedSpan

LONGEST_UTTERANCE = 15 * 60  # seconds
LONGEST_RECORDING = 4 * 3600  # of one that `segments` cuts up; its streams are held whole
TOO_LONG = f"longer than {LONGEST_UTTERANCE // 60} minutes, so it needs `segments`"
# The most time that a transcript can account for: six times a slow cuer's, and a long wait.
_SLOWEST_PHONE, _LONGEST_WAIT = 1.5, 20.0
_LEAST_FACE = 0.65  # share of the frames
_LARGEST_FEATURE = 1e12  # its square must fit single precision

Origin = tuple[bytes, ...]  # the stored links of the chain that made features; none if unknown


def unusable(matrix: Floats, frame_shift: float) -> str:
    """Says why no model can use these features, or nothing."""
    if not matrix.size:
        return "the features have no frames"
    if len(matrix) * frame_shift > LONGEST_UTTERANCE:
        return TOO_LONG
    if not np.abs(matrix).max() < _LARGEST_FEATURE:
        return "the features hold NaN, infinite or huge values"
    return ""


def too_long_for(seconds: float, phones: int) -> str:
    """Says so if a transcript cannot be all that was said in this time."""
    if seconds <= _LONGEST_WAIT + _SLOWEST_PHONE * phones:
        return ""
    return f"{seconds:.0f} s is too long for {phones} phones"


def doubt_of_face(share_seen: float) -> str:
    """Says so if too much of the lips had to be filled in."""
    if share_seen >= _LEAST_FACE:
        return ""
    lost = f"the face is lost for {1 - share_seen:.0%} of the time"
    return f"{lost}; record it again, facing the camera in good light"


def in_frames(milliseconds: float, frame_shift: float) -> float:
    """Turns a configured time into frames. It is whole where the time is a multiple of a frame."""
    return round(milliseconds / 1000 / frame_shift, 6)


@register("layout")
@dataclass(frozen=True)
class Layout:
    """What a data directory's `streams` and `frame_shift` files say."""

    names: tuple[str, ...]
    widths: tuple[int, ...]
    frame_shift: float  # seconds
    pictures: tuple[str, ...] = field(default=(), compare=False)  # as in `Features`

    def __str__(self) -> str:
        streams = " ".join(f"{n}:{w}" for n, w in zip(self.names, self.widths, strict=True))
        return f"{streams} every {self.frame_shift * 1000:g} ms"

    def split(self, matrix: Floats, offset: float = 0.0, origin: Origin = ()) -> Features:
        parts = np.split(matrix, list(accumulate(self.widths))[:-1], axis=1)
        streams = dict(zip(self.names, parts, strict=True))
        features = Features(streams, self.frame_shift, offset, self.pictures)
        object.__setattr__(features, "origin", origin)
        return features

    def picture_side(self, name: str) -> int:
        self.require((name,))
        width = self.widths[self.names.index(name)]
        if math.isqrt(width) ** 2 != width:
            raise LipcueError(f"{name} is not a square picture: it has {width} columns")
        return math.isqrt(width)

    def require(self, names: Mapping[str, object] | tuple[str, ...]) -> None:
        if unknown := [name for name in names if name not in self.names]:
            raise LipcueError(f"no stream named {', '.join(unknown)}; choose among {self}")


@dataclass(frozen=True)
class Features:
    """One utterance's streams. Frame t stands for `offset + t * frame_shift` in the recording."""

    streams: Mapping[str, Floats]  # each (frames, width)
    frame_shift: float
    offset: float = 0.0
    pictures: tuple[str, ...] = ()  # the streams whose frames are square grey pictures, row by row
    doubt: str = ""  # why a front end thinks that they should not be transcribed, and the remedy
    unobserved_spans: tuple[UnobservedSpan, ...] = ()  # in which the front end lost the cueing
    # Only lipcue sets this, and a copy with any change has none.
    origin: Origin = field(default=(), init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(next(iter(self.streams.values())))

    @property
    def layout(self) -> Layout:
        widths = tuple(stream.shape[1] for stream in self.streams.values())
        return Layout(tuple(self.streams), widths, self.frame_shift, self.pictures)

    @property
    def times(self) -> Floats:
        return self.offset + np.arange(len(self)) * self.frame_shift

    def matrix(self) -> Floats:
        return np.concatenate(list(self.streams.values()), axis=1, dtype=np.float32)

    def with_streams(self, streams: Mapping[str, Floats]) -> Self:
        """A picture stays one for as long as it keeps its name and its width."""
        pictures = tuple(
            name
            for name in self.pictures
            if name in streams and streams[name].shape[1] == self.streams[name].shape[1]
        )
        return replace(self, streams=streams, pictures=pictures)

    def as_stored(self, origin: Origin) -> Features:
        """Return them at an archive's precision, so that memory and disk agree exactly."""
        stored = self.layout.split(self.matrix(), round(float(self.offset), 6))
        stored = stored.with_quality_warnings(self)
        object.__setattr__(stored, "origin", origin)
        return stored

    def with_quality_warnings(self, source: Features) -> Self:
        """Return a copy with the `doubt` and `unobserved_spans` of the features it came from."""
        return replace(self, doubt=source.doubt, unobserved_spans=source.unobserved_spans)

    def between(self, start: float, end: float) -> Self:
        """The frames from `start` up to `end`, in seconds of the recording."""
        first, stop = np.searchsorted(self.times, (start - 1e-6, end - 1e-6))
        streams = {name: stream[first:stop] for name, stream in self.streams.items()}
        offset = self.offset + int(first) * self.frame_shift
        spans = tuple(
            span for span in self.unobserved_spans if span.start < end and span.end > start
        )
        return replace(self, streams=streams, offset=offset, unobserved_spans=spans)
