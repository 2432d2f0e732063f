"""Tracks: what a front end keeps of each frame of a recording, such as its landmarks."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import Protocol, Self

from lipcue.core.arrays import Bools, Floats

LOOKAHEAD = 10.0  # seconds of a file that a tracker may see before it commits to a frame
_BLOCK_FRAMES = 256


class Track(Protocol):
    @property
    def times(self) -> Floats: ...

    @property
    def face_seen(self) -> Bools: ...

    @property
    def hand_seen(self) -> Bools: ...

    def __getitem__(self, frames: slice) -> Self: ...

    @classmethod
    def join(cls, blocks: Iterable[Self]) -> Self: ...


def in_blocks[AnyTrack: Track](frames: Iterator[AnyTrack]) -> Iterator[AnyTrack]:
    for block in batched(frames, _BLOCK_FRAMES, strict=False):
        yield block[0].join(block)
