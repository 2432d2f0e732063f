"""Video frames: one, a clip that is held in memory, and a replay at other times."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np

from lipcue.core.arrays import Image
from lipcue.core.errors import LipcueError

TICK = 1e-4  # seconds; closer timestamps count as equal


@dataclass(frozen=True)
class Frame:
    time: float  # seconds from the start of the recording
    image: Image  # (height, width, 3) RGB, as a player would show it

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]


@dataclass(frozen=True)
class Clip:
    frames: tuple[Frame, ...]

    @classmethod
    def of(cls, frames: Iterable[Frame | Image], fps: float | None = None) -> Self:
        """Bare images have no times, so they need `fps`."""
        timed = []
        for number, frame in enumerate(frames):
            if not isinstance(frame, Frame):
                if not fps:
                    raise LipcueError("images have no times; give them as Clip.of(images, fps)")
                frame = Frame(number / fps, frame)
            image = np.ascontiguousarray(frame.image)
            if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
                raise LipcueError(f"frame {number} is no RGB image; give (height, width, 3) uint8")
            timed.append(Frame(frame.time, image))
        if not timed or any(later.time <= earlier.time for earlier, later in pairwise(timed)):
            raise LipcueError("give at least one frame, with times that rise")
        return cls(tuple(timed))

    def __str__(self) -> str:
        return f"the clip of {len(self.frames)} frames"


class Replay:
    """Reads frames once, forwards, and only as far as it is asked to."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._frames = iter(frames)
        self._around: list[Frame] = []  # the last two that were read

    def at(self, times: Iterable[float]) -> Iterator[Frame]:
        """Yields the frame nearest to each time; of two as near, the earlier."""
        for time in times:
            while (not self._around or self._around[-1].time < time - TICK) and (
                frame := next(self._frames, None)
            ):
                self._around = [*self._around[-1:], frame]
            earlier, later = self._around[0], self._around[-1]
            nearest = earlier if time - earlier.time < later.time - time + TICK else later
            yield Frame(time, nearest.image)


Video = Path | Clip  # a path is a video file, or a folder of numbered images
