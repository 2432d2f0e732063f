"""Hand tracks, and selecting the cueing hand among them by its movement.

Distances are in face widths.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lipcue.core.arrays import Floats, Plane, plane
from lipcue.data.landmarks import FINGERTIPS
from lipcue.video.square import Square

MAX_CUEING_DISTANCE_FACE_WIDTHS = 2.6  # from the face to the palm
_MIN_MOVEMENT_FACE_WIDTHS = 0.35  # above landmark jitter and the sway of a resting hand
_MAX_MOVEMENT_FACE_WIDTHS = 0.6  # limits what one frame with wrong landmarks contributes
_MAX_MOVEMENT_COUNT = 256  # covers the lookahead and several decay times of fluent cueing
_MIN_CUEING_PATH_FACE_WIDTHS = 1.0
_ACTIVITY_DECAY_SECONDS = 3.0
_MAX_RESTING_ACTIVITY_FACE_WIDTHS = 1.0
_MIN_RESTING_SECONDS = 1.0
_RESTING_PATH_RATIO = 0.5  # of the other hand's path length
_DISTANCE_PENALTY = 0.2  # activity per face width from the face
_HYSTERESIS_FACTOR = 1.5


@dataclass(eq=False)
class HandTrack:
    """One hand, from its detection until it is lost, or detected again in the same pose."""

    start_time: float
    last_seen_time: float
    points: Floats  # the latest 21 landmarks, in pixels
    is_lost: bool = False
    last_movement_time: float = -math.inf
    path_length: float = 0.0  # the sum of all its movements
    other_hand: HandTrack | None = None  # the most mobile track that was visible at the same time
    _movements: deque[tuple[float, float]] = field(
        default_factory=lambda: deque(maxlen=_MAX_MOVEMENT_COUNT)
    )
    _reference: tuple[Plane, Square] | None = None  # fingertips and face at the last movement

    @property
    def has_cued(self) -> bool:
        return self.path_length >= _MIN_CUEING_PATH_FACE_WIDTHS

    def add_landmarks(self, time: float, points: Floats, face: Square, distance: float) -> None:
        """Record `points`, whose palm is at `distance` from `face`.

        A movement is a displacement of the fingertips relative to both the image and the face, so
        a hand that rests on a table or supports the chin has none. Its weight falls to 0 at
        `MAX_CUEING_DISTANCE_FACE_WIDTHS`.
        """
        self.points, self.last_seen_time, self.is_lost = points, time, False
        fingertips = plane(points[list(FINGERTIPS)])
        self._reference = self._reference or (fingertips, face)
        reference_fingertips, reference_face = self._reference
        displacements = fingertips - reference_fingertips
        displacement = min(
            float(np.abs(displacements - origin_shift).mean()) / abs(face.across)
            for origin_shift in (0, face.centre - reference_face.centre)
        )
        if displacement < _MIN_MOVEMENT_FACE_WIDTHS:
            return
        weight = min(max(MAX_CUEING_DISTANCE_FACE_WIDTHS - distance, 0), 1)
        length = weight * min(displacement, _MAX_MOVEMENT_FACE_WIDTHS)
        self._movements.append((time, length))
        self.path_length += length
        self.last_movement_time, self._reference = time, (fingertips, face)

    def compute_activity(self, time: float) -> float:
        """Sum the movements before and after `time`, weighted by exponential decay."""
        return sum(
            length * math.exp(-abs(movement_time - time) / _ACTIVITY_DECAY_SECONDS)
            for movement_time, length in self._movements
        )


class HandObservation(NamedTuple):
    """One track in one frame."""

    track: HandTrack
    points: Floats
    distance: float  # from the face to the palm


def select_cueing_hand(
    observations: Sequence[HandObservation],
    time: float,
    previous_track: HandTrack | None,
    distance_hysteresis: float,
) -> HandObservation | None:
    """Return the most active of the hands observed at `time`.

    Return None if all are resting hands, or if several are near the face and none has moved.
    Among equally active hands the nearest to the face is selected; `previous_track` is kept
    unless another is nearer by `distance_hysteresis`. If the tracks have since been updated with
    later frames, those count too.
    """
    candidates = [
        observation for observation in observations if not _is_resting_hand(observation, time)
    ]
    if len(candidates) < 2:
        return next(iter(candidates), None)
    if all(
        not candidate.track.path_length and candidate.distance < MAX_CUEING_DISTANCE_FACE_WIDTHS
        for candidate in candidates
    ):
        return None  # a wrong guess would later look like a movement from one hand to the other

    def compute_score(observation: HandObservation) -> float:
        activity, distance = observation.track.compute_activity(time), observation.distance
        if observation.track is previous_track:
            activity, distance = activity * _HYSTERESIS_FACTOR, distance - distance_hysteresis
        return activity - _DISTANCE_PENALTY * distance

    return max(candidates, key=compute_score)


def _is_resting_hand(observation: HandObservation, time: float) -> bool:
    """Return whether the hand is within cueing distance, but is not the one that cues.

    It must not replace the cueing hand while that is out of view. A more distant hand needs no
    test, since the front ends treat it as lowered.
    """
    track = observation.track
    if observation.distance >= MAX_CUEING_DISTANCE_FACE_WIDTHS:
        return False
    if not track.path_length and track.last_seen_time - track.start_time >= _MIN_RESTING_SECONDS:
        return True
    return (
        track.other_hand is not None
        and track.path_length < _RESTING_PATH_RATIO * track.other_hand.path_length
        and track.compute_activity(time) < _MAX_RESTING_ACTIVITY_FACE_WIDTHS
    )
