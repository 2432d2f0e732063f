"""The cueing hand, apart from whose it is and where the camera stood."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lipcue.core.arrays import Floats, Plane, plane
from lipcue.data.landmarks import Landmarks
from lipcue.data.recordings import Side
from lipcue.features.cues import CueOptions, upright
from lipcue.features.portable import on_palm, places_of
from lipcue.features.timing import interpolate

FPS = 50.0
TIP, KNUCKLES = 0, 1  # among the places
_INDEX_KNUCKLE, _LITTLE_KNUCKLE = 5, 17


@dataclass(frozen=True)
class Hand:
    """Points are x + iy with y down, as if the hand were on the image's left."""

    times: Floats
    fingers: Plane  # (frames, 21): along and across the palm, in palm lengths from the wrist
    places: Plane  # (frames, 3): fingertip, knuckles and wrist, in face widths from the mouth
    visible: Floats
    quality_warning: str = ""  # from the front end, if the face was often lost

    @classmethod
    def of(cls, landmarks: Landmarks, side: Side = "auto") -> Self:
        found = upright(landmarks, CueOptions(FPS, hand_side=side))
        points = plane(found.hand) - plane(np.median(found.lips, axis=0)).mean()
        visible = found.visible.astype(float)
        return cls(found.times, on_palm(points), places_of(points), visible, found.doubt)

    def at(self, times: Floats) -> Self:
        fingers, places = (interpolate(self.times, p, times) for p in (self.fingers, self.places))
        return type(self)(times, fingers, places, interpolate(self.times, self.visible, times))


def fingers_in_photograph(points: Plane) -> Plane:
    """With no face to tell left from right, the hand is mirrored by the order of its knuckles."""
    fingers = on_palm(points)
    is_mirrored = (fingers[:, _INDEX_KNUCKLE] - fingers[:, _LITTLE_KNUCKLE]).imag > 0
    return np.where(is_mirrored[:, None], fingers.conj(), fingers)
