"""Follows the head by its look, and the hand by the paper's background model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, repeat, tee

import numpy as np

from lipcue.core.arrays import Plane, plane
from lipcue.data.frames import Frame
from lipcue.data.landmarks import FACE_SIDES, OUTER_LIP, Landmarks
from lipcue.features.hand_loss import measure_lip_shapes
from lipcue.features.sightings import Sightings
from lipcue.video.background import BackgroundTracker, Patch, fingertip
from lipcue.video.face import level
from lipcue.video.head import HeadTracker, head_by_colour
from lipcue.video.reader import reduced
from lipcue.video.settings import BackgroundTracking, HeadTracking
from lipcue.video.square import Square

_MOST_ROWS = 480  # of the frames that it works on, since it holds a few seconds of them
_SAMPLES = 28  # of those seconds; with fewer, a hand that lingers can pass for background
_ON_THE_HAND = 0.5  # face widths from the nearest of its landmarks
_VOUCHED = 1.0  # seconds for which a patch is believed after the hand model last saw a hand
_NO_PATCH = Patch(np.empty(0, complex))
_Seen = tuple[Frame, Landmarks | None]


@dataclass(frozen=True)
class BackgroundFollower:
    head: HeadTracking
    hand: BackgroundTracking
    landmarks_of: Callable[[Iterator[Frame]], Iterator[Landmarks]] | None  # else it goes by colour
    with_hand: bool = True

    def follow(self, frames: Iterator[Frame], survey: float) -> Iterator[Sightings]:
        """It first surveys so many seconds, since a first frame may be dark or hold the hand."""
        if not (first := next(frames, None)):
            return
        factor = -(-min(first.size) // _MOST_ROWS)
        small: Iterator[Frame] = (reduced(frame, factor) for frame in chain([first], frames))
        if self.landmarks_of:
            small, twin = tee(small)
        landmarks: Iterator[Landmarks | None] = repeat(None)
        seen = zip(small, self.landmarks_of(twin) if self.landmarks_of else landmarks, strict=False)
        for sighting in self._after_a_survey(seen, survey):
            places = ("mouths", "acrosses", "tips", "hands")
            yield replace(sighting, **{name: getattr(sighting, name) * factor for name in places})

    def _after_a_survey(self, seen: Iterator[_Seen], survey: float) -> Iterator[Sightings]:
        for first in seen:
            if head := self._head_in(first):
                break
            yield self._sighting(first, None, _NO_PATCH)
        else:
            return
        surveyed = [first]
        while surveyed[-1][0].time - first[0].time < survey and (later := next(seen, None)):
            surveyed.append(later)
        sampled = surveyed[1 :: 1 + len(surveyed) // _SAMPLES]
        found = ((each[0].image, self._head_in(each)) for each in sampled)
        samples = [(first[0].image, head), *((image, own) for image, own in found if own)]
        follow_head = HeadTracker(samples, self.head)
        follow_hand = BackgroundTracker(follow_head.samples, self.hand) if self.with_hand else None
        vouched = -np.inf
        for each in chain((surveyed.pop(0) for _ in range(len(surveyed))), seen):
            frame, landmarks = each
            head = follow_head(frame.image, partial(self._head_in, each))
            patch = follow_hand(frame, head) if head and follow_hand else _NO_PATCH
            vouched = frame.time if landmarks is None or landmarks.hand_seen.all() else vouched
            yield self._sighting(
                each, head, patch if frame.time - vouched <= _VOUCHED else _NO_PATCH
            )

    def _head_in(self, seen: _Seen) -> Square | None:
        frame, landmarks = seen
        if landmarks is None:
            return head_by_colour(frame.image, self.head)
        if not landmarks.face_seen.all():
            return None
        left, right, *lips = plane(
            landmarks.face_points(FACE_SIDES + OUTER_LIP)[0, :, :2] * frame.size
        )
        return Square(complex(np.mean(lips)), complex(level(right - left)))

    def _sighting(self, seen: _Seen, head: Square | None, patch: Patch) -> Sightings:
        """The hand's side is known only later, so the fingertip is found for both."""
        (frame, landmarks), (pixels, is_doubted) = seen, patch
        tips, middle = np.full(2, np.nan, complex), complex(np.nan)
        if head and len(pixels):
            length = self.hand.fingertip_length
            ends = fingertip(pixels, length), -fingertip(-pixels.conj(), length).conjugate()
            tips = head.centre + np.array(ends) * head.across
            middle = head.part(complex(pixels.mean()), 1).centre
            if landmarks and _is_elsewhere(landmarks, tips, head):
                tips, middle, is_doubted = tips * np.nan, complex(np.nan), True
        head = head or Square(complex(np.nan), complex(np.nan))
        row = (frame.time, complex(head.centre), complex(head.across), tips, middle, is_doubted)
        lip_shape = measure_lip_shapes(landmarks)[0] if landmarks else complex(np.nan)
        return Sightings(*(np.array([value]) for value in (*row, lip_shape)))


def _is_elsewhere(landmarks: Landmarks, tips: Plane, head: Square) -> bool:
    """Whether the hand model sees the hand, and not at the tip of the patch."""
    points = plane(landmarks.hand[0, :, :2] * landmarks.size)
    on_right = head.offset_of(complex(points[0])).real > 0
    return bool(np.abs(points - tips[int(on_right)]).min() > _ON_THE_HAND * abs(head.across))
