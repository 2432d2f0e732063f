"""Cuts a recording into sentences as its frames come, and leaves out the pauses between them."""

import cmath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lipcue.core.arrays import Plane
from lipcue.data.tracks import Track

LONGEST_SENTENCE = 30.0  # seconds; a longer one is cut where it is stillest
_FEWEST_MOVEMENTS = 3  # a tracker's glitch makes two: away and back


@dataclass(frozen=True)
class Pauses:
    """In seconds."""

    absence: float = 0.6  # so long with the hand away ends a sentence
    hold: float = 1.5  # as does so long with no movement
    margin: float = 0.7  # kept before the first movement, and after the last before a hold


class SentenceCutter[AnyTrack: Track]:
    """However the frames are divided into blocks, the sentences are the same.

    `poses` gives (frames, points), scaled so that a point that goes further than 1 has moved. A
    frame in which nobody could be cueing is NaN.
    """

    def __init__(self, poses: Callable[[AnyTrack], Plane], pauses: Pauses) -> None:
        self._poses, self._pauses = poses, pauses
        self._held: list[AnyTrack] = []  # the frames since the last cut that may still be needed
        self._movements: list[float] = []  # when each of this sentence's was made
        self._rest: list[complex] = []  # the pose after the last movement
        self._has_strayed = False  # in the last frame
        self._present = self._now = -np.inf

    def cut(self, blocks: Iterable[AnyTrack]) -> Iterator[AnyTrack]:
        for block in blocks:
            yield from self.take(block)
        yield from self.finish()

    def take(self, block: AnyTrack) -> list[AnyTrack]:
        """Returns the sentences that end within these frames."""
        self._held.append(block)
        poses, sentences = self._poses(block), []
        for time, pose in zip(block.times.tolist(), poses.tolist(), strict=True):
            if self._movements and time - self._now >= self._pauses.absence:  # frames are missing
                sentences += self._cut_at(self._now)
            self._now = time
            if cmath.isfinite(sum(pose)):
                self._note(pose)
            if (end := self._end()) is not None:
                sentences += self._cut_at(end)
        while len(self._held) > 1 and self._held[0].times[-1] < self.start:
            del self._held[0]
        return sentences

    def finish(self) -> list[AnyTrack]:
        return self._cut_at(np.inf) if self._held else []

    @property
    def start(self) -> float:
        """No sentence to come has a frame before this time."""
        return (self._movements[0] if self._movements else self._now) - self._pauses.margin

    def so_far(self) -> AnyTrack | None:
        """The sentence that is under way."""
        return self._until(np.inf)[0] if len(self._movements) >= _FEWEST_MOVEMENTS else None

    def _note(self, pose: list[complex]) -> None:
        """One frame alone makes no movement, since trackers jitter."""
        self._present, self._rest = self._now, self._rest or pose
        strays = any(abs(point - rest) > 1 for point, rest in zip(pose, self._rest, strict=True))
        if strays and self._has_strayed:
            self._movements.append(self._now)
            self._rest, strays = pose, False
        self._has_strayed = strays

    def _end(self) -> float | None:
        """Where the sentence under way ends, once that is known."""
        movements, pauses = self._movements, self._pauses
        if not movements:
            return None
        if self._now - self._present >= pauses.absence:
            return self._now
        if self._now - movements[-1] >= pauses.hold:
            return movements[-1] + pauses.margin
        if self._now - self.start < LONGEST_SENTENCE:
            return None
        late = [time for time in movements if time > self._now - LONGEST_SENTENCE / 3]
        return sum(max(pairwise(late), key=lambda times: times[1] - times[0])) / 2

    def _cut_at(self, end: float) -> list[AnyTrack]:
        sentence, rest = self._until(end)
        later = [time for time in self._movements if time > end]
        is_sentence = len(self._movements) - len(later) >= _FEWEST_MOVEMENTS
        self._held, self._movements = [rest] if len(rest.times) else [], later
        return [sentence] if is_sentence else []

    def _until(self, end: float) -> tuple[AnyTrack, AnyTrack]:
        """This sentence's frames up to a time, and those after it."""
        held = self._held[0] if len(self._held) == 1 else self._held[0].join(self._held)
        first, stop = np.searchsorted(held.times, (self.start, end), "right")
        self._held = [held]
        return held[first:stop], held[stop:]
