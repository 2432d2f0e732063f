"""Where the mouth and the pointing fingertip are in each frame, for the paper's front end."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lipcue.core.arrays import Bools, Floats, Plane, plane
from lipcue.data.landmarks import FACE_SIDES, Landmarks
from lipcue.data.recordings import Side
from lipcue.features.cues import WRIST, pointing_fingertip
from lipcue.features.hand_loss import measure_lip_shapes
from lipcue.video.face import level

_NOSE_BASE, _NOSE_TO_MOUTH = 2, 0.19  # face widths; unlike the lips, the nose holds still
_FURTHEST_ACROSS, _LONGEST_HAND = 1.0, 2.0  # face widths: past the mouth, and from wrist to tip


@dataclass(frozen=True)
class Sightings:
    """Each has a row for each frame, in pixels, with NaN where nothing was found."""

    times: Floats
    mouths: Plane
    acrosses: Plane  # from one side of the face to the other
    tips: Plane  # (frames, 2): the fingertip if the hand is on the image's left, and on its right
    hands: Plane  # a point well behind the fingertip, which tells that side
    doubted: Bools  # something was followed, but it is not believable as the hand
    lip_shapes: Plane  # from `measure_lip_shapes`, in face widths; NaN without landmarks

    def __getitem__(self, frames: slice) -> Self:
        return type(self)(*(column[frames] for column in vars(self).values()))

    @classmethod
    def join(cls, blocks: Iterable[Self]) -> Self:
        columns = zip(*(vars(block).values() for block in blocks), strict=True)
        return cls(*map(np.concatenate, columns))

    @classmethod
    def of_landmarks(cls, landmarks: Landmarks) -> Self:
        scale = (*landmarks.size, landmarks.size[0])
        left, right, nose = plane(landmarks.face_points((*FACE_SIDES, _NOSE_BASE)) * scale).T
        hand, mouths = landmarks.hand * scale, nose + 1j * _NOSE_TO_MOUTH * (right - left)
        tips = plane(pointing_fingertip(hand))[:, None].repeat(2, axis=1)
        doubted = np.zeros(len(landmarks), bool)
        acrosses, wrists = level(right - left), plane(hand[:, WRIST])
        lip_shapes = measure_lip_shapes(landmarks)
        return cls(landmarks.times, mouths, acrosses, tips, wrists, doubted, lip_shapes)

    @property
    def face_seen(self) -> Bools:
        return np.isfinite(self.mouths)

    @property
    def hand_seen(self) -> Bools:
        return np.isfinite(self.tips[:, 0])

    def on_face(self, points: Plane) -> Plane:
        """In face widths from the mouth. Where the face is lost, from where it was nearby."""
        seen = self.face_seen
        if not seen.any():
            return np.full_like(points, np.nan)
        mouths, acrosses = (
            np.interp(self.times, self.times[seen], each[seen])
            for each in (self.mouths, self.acrosses)
        )
        return np.asarray(((points.T - mouths) / acrosses).T)

    def is_on_right(self, side: Side) -> bool:
        if side != "auto" or not self.hand_seen.any():
            return side == "right"
        return bool(np.nanmean(np.clip(self.on_face(self.hands).real, -1, 1)) > 0)

    def without_the_other_arm(self, side: Side) -> Self:
        """Both its columns of tips are then the cueing hand's."""
        on_right = self.is_on_right(side)
        tips = self.tips[:, [int(on_right)] * 2]
        is_other = self.on_face(tips[:, 0]).real * (-1 if on_right else 1) > _FURTHEST_ACROSS
        tips[is_other] = np.nan
        return replace(self, tips=tips, hands=np.where(is_other, np.nan, self.hands))


def as_marked(blocks: Iterable[Sightings], marked: Mapping[int, complex]) -> Iterator[Sightings]:
    """With these fingertips, by frame number from 1, in place of the tracker's."""
    first = 1
    for block in blocks:
        tips = np.array([marked.get(first + n, np.nan) for n in range(len(block.times))], complex)
        is_same_hand = np.abs(block.hands - tips) < _LONGEST_HAND * np.abs(block.acrosses)
        hands = np.where(is_same_hand, block.hands, tips)
        doubted = np.zeros_like(block.doubted)
        yield replace(block, tips=np.column_stack([tips, tips]), hands=hands, doubted=doubted)
        first += len(tips)
