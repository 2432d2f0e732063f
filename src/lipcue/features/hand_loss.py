"""Detects the spans in which the lips go on while the hand, or the whole person, is not tracked.

A missing hand usually means a pause, since cuers lower it out of view between sentences. It is a
tracking loss if the lips keep moving. If the lips are not visible either, it is one if cueing was
under way at both edges of the dropout. The thresholds were chosen on CSF22's train and on a second
cuer, whose lips move about half as much.
"""

import cmath
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lipcue.core.arrays import Bools, Floats, Plane, plane
from lipcue.data.landmarks import FACE_SIDES, FINGERTIPS, Landmarks
from lipcue.data.unobserved_spans import TrackingLoss, UnobservedSpan

# Face mesh points: the mouth's left corner, right corner, upper lip and lower lip.
_MOUTH_POINT_GROUPS = (
    (61, 78, 185, 146),
    (291, 308, 409, 375),
    (37, 0, 267, 82, 13, 312),
    (84, 17, 314, 87, 14, 317),
)
_MIN_LIP_STEP_FACE_WIDTHS = 0.01
_LIP_SMOOTHING_SECONDS = 0.05
_NOISE_SMOOTHING_SECONDS = 1.0
# A lip movement must also exceed this multiple of the frame-to-frame noise in the face's width.
_MIN_LIP_STEP_TO_NOISE_RATIO = 2.0
# The highest fingertip is lower than this, from the middle of the face, when the hand is leaving.
_MAX_CUEING_DEPTH_FACE_WIDTHS = 1.05
# Shorter dropouts are interpolated with no harm.
_MAX_BRIDGED_SECONDS = 0.26
_MIN_LOST_SECONDS = 0.4
# The lips open before the hand is raised, and close after it is lowered.
_LOWERED_HAND_GRACE_SECONDS = 0.35
_RAISED_HAND_GRACE_SECONDS = 0.25
_MAX_LIP_PAUSE_SECONDS = 0.8
_MIN_LIP_MOVEMENT_COUNT = 4
_MIN_SPEECH_SECONDS = 0.25
# Away from any cueing, a shorter run is a smile, a swallow or a mutter. A sentence has 20 or more.
_MIN_ISOLATED_MOVEMENT_COUNT = 18
# A hand that vanishes at the face and is back there within this time was never lowered.
_MAX_INTERRUPTION_SECONDS = 1.5
_CENTRAL_SECONDS = 0.6
# The tracking must hold for this long to end a dropout.
_RECOVERY_SECONDS = 0.3


class Articulation(NamedTuple):
    """What the detector reads of each frame. Each array has the shape (frames,)."""

    times: Floats  # seconds
    is_tracked: Bools  # the hand, or for lipreading the face
    is_at_face: Bools  # the hand is tracked at a height at which cues are made
    lip_shapes: Plane  # the mouth's width + 1j * its height, in face widths; NaN if unknown
    face_widths: Floats  # pixels


def measure_lip_shapes(landmarks: Landmarks) -> Plane:
    """Return the mouth's width + 1j * its height in face widths, for each frame, or NaN."""
    left_side, right_side = _get_face_sides(landmarks)
    left, right, upper, lower = (
        plane(landmarks.face_points(group)[..., :2].mean(axis=1) * landmarks.size)
        for group in _MOUTH_POINT_GROUPS
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(
            (abs(right - left) + 1j * abs(lower - upper)) / abs(right_side - left_side)
        )


def is_at_cueing_height(fingertips: Plane) -> Bools:
    """Take (frames, fingertips) in face widths from the middle of the face; return (frames,)."""
    return np.asarray(fingertips.imag.min(axis=1) < _MAX_CUEING_DEPTH_FACE_WIDTHS)


def measure_articulation(landmarks: Landmarks, uses_hand: bool = True) -> Articulation:
    """Return the detector's input. Without `uses_hand`, only a lost face is a tracking loss."""
    left, right = _get_face_sides(landmarks)
    is_tracked, is_at_face = landmarks.face_seen, np.zeros(len(landmarks), bool)
    if uses_hand:
        fingertips = plane(landmarks.hand[:, FINGERTIPS, :2] * landmarks.size)
        with np.errstate(divide="ignore", invalid="ignore"):
            offsets = (fingertips - (left + right)[:, None] / 2) / (right - left)[:, None]
        is_tracked, is_at_face = landmarks.hand_seen, is_at_cueing_height(offsets)
    lip_shapes = measure_lip_shapes(landmarks)
    return Articulation(landmarks.times, is_tracked, is_at_face, lip_shapes, abs(right - left))


def find_unobserved_spans(landmarks: Landmarks) -> list[UnobservedSpan]:
    """Return the spans of a whole recording in which cueing went on unobserved."""
    return detect_tracking_losses([measure_articulation(landmarks)])


def detect_tracking_losses(blocks: Iterable[Articulation]) -> list[UnobservedSpan]:
    """Return the unobserved spans of a whole recording, given as consecutive blocks of frames."""
    detector = TrackingLossDetector()
    return [span for block in blocks for span in detector.accept(block)] + detector.finish()


def _get_face_sides(landmarks: Landmarks) -> Plane:
    """Return (2, frames), in pixels."""
    return plane(landmarks.face_points(FACE_SIDES)[..., :2] * landmarks.size).T


class _LipMovementDetector:
    """Reports a movement whenever the smoothed lip shape is one step away from the last one."""

    def __init__(self) -> None:
        self._time = -math.inf
        self._shape = self._reference_shape = 0j
        self._face_width = self._noise = self._noise_seconds = 0.0

    def has_moved(self, time: float, shape: complex, face_width: float) -> bool:
        elapsed_seconds, self._time = time - self._time, time
        previous_width, self._face_width = self._face_width, face_width
        if elapsed_seconds > _MAX_BRIDGED_SECONDS:
            self._shape = self._reference_shape = shape
            return False
        width_change = abs(face_width - previous_width) / face_width
        self._noise_seconds = min(self._noise_seconds + elapsed_seconds, _NOISE_SMOOTHING_SECONDS)
        self._noise += elapsed_seconds / self._noise_seconds * (width_change - self._noise)
        self._shape -= math.expm1(-elapsed_seconds / _LIP_SMOOTHING_SECONDS) * (shape - self._shape)
        min_step = max(_MIN_LIP_STEP_FACE_WIDTHS, _MIN_LIP_STEP_TO_NOISE_RATIO * self._noise)
        if abs(self._shape - self._reference_shape) < min_step:
            return False
        self._reference_shape = self._shape
        return True


@dataclass
class _Edge:
    """The tracked frame on one side of a dropout."""

    time: float
    is_at_face: bool
    is_speaking: bool = False  # the lips moved within `_RECOVERY_SECONDS`, on the tracked side

    @property
    def grace_seconds(self) -> float:
        return _RAISED_HAND_GRACE_SECONDS if self.is_at_face else _LOWERED_HAND_GRACE_SECONDS


@dataclass
class _Dropout:
    """Untracked frames. It has no `before` or `after` edge where it does not touch a sentence."""

    start: float
    before: _Edge | None
    after: _Edge | None = None
    lost_seconds: float = 0.0
    recorded_seconds: float = 0.0  # of those, the time that has frames
    face_seconds: float = 0.0  # and the time in which the lips are visible
    movement_times: list[float] = field(default_factory=list)  # of the lips

    def classify(self, time: float) -> list[UnobservedSpan]:
        """Return the span that was lost, if any. `time` is that of the latest frame."""
        end = self.after.time if self.after else time
        if self.lost_seconds < _MIN_LOST_SECONDS:
            return []
        edges = [edge for edge in (self.before, self.after) if edge]
        is_cueing = bool(edges) and all(edge.is_at_face or edge.is_speaking for edge in edges)
        if self.face_seconds < _MAX_BRIDGED_SECONDS and is_cueing:
            has_frames = self.recorded_seconds > self.lost_seconds / 2
            cause = TrackingLoss.FACE if has_frames else TrackingLoss.FRAMES
            return [UnobservedSpan(self.start, end, cause)]
        is_at_face = all(edge.is_at_face for edge in edges)
        is_interruption = len(edges) == 2 and end - self.start < _MAX_INTERRUPTION_SECONDS
        if is_interruption and is_at_face and self._has_central_movement(end):
            return [UnobservedSpan(self.start, end, TrackingLoss.HAND)]
        if not self._has_speech():
            return []
        first, last = self.movement_times[0], self.movement_times[-1]
        start = self.start if self.before and first - self.start < _MAX_LIP_PAUSE_SECONDS else first
        return [UnobservedSpan(start, end if self.after else last, TrackingLoss.HAND)]

    def _has_central_movement(self, end: float) -> bool:
        """Return whether the lips move around the middle, where those of a pause are at rest."""
        middle = (self.start + end) / 2
        return any(abs(time - middle) < _CENTRAL_SECONDS / 2 for time in self.movement_times)

    def _has_speech(self) -> bool:
        start = self.before.time + self.before.grace_seconds if self.before else -math.inf
        end = self.after.time - self.after.grace_seconds if self.after else math.inf
        times = [time for time in self.movement_times if start < time < end]
        is_isolated = not (self.before or self.after)
        min_count = _MIN_ISOLATED_MOVEMENT_COUNT if is_isolated else _MIN_LIP_MOVEMENT_COUNT
        return len(times) >= min_count and times[-1] - times[0] >= _MIN_SPEECH_SECONDS


class TrackingLossDetector:
    """Finds unobserved spans incrementally. The result does not depend on the blocks' sizes."""

    def __init__(self) -> None:
        self._lips = _LipMovementDetector()
        self._time: float | None = None
        self._lip_movement_time = -math.inf
        self._last_tracked: _Edge | None = None
        self._untracked: _Dropout | None = None  # the frames since `_last_tracked`
        self._recovering: _Dropout | None = None  # a dropout that has only just ended

    def accept(self, articulation: Articulation) -> list[UnobservedSpan]:
        """Take the next frames, and return the spans that are now complete."""
        frames = zip(*(column.tolist() for column in articulation), strict=True)
        return [span for frame in frames for span in self._accept_frame(*frame)]

    def finish(self) -> list[UnobservedSpan]:
        """Return the spans that the end of the recording completes."""
        dropout = self._recovering or self._untracked
        return dropout.classify(self._time) if dropout and self._time is not None else []

    def _accept_frame(
        self, time: float, is_tracked: bool, is_at_face: bool, lips: complex, face_width: float
    ) -> list[UnobservedSpan]:
        previous_time, self._time = time if self._time is None else self._time, time
        elapsed_seconds, has_lips = time - previous_time, cmath.isfinite(lips)
        has_moved = has_lips and self._lips.has_moved(time, lips, face_width)
        if has_moved:
            self._lip_movement_time = time
        is_jump = elapsed_seconds > _MAX_BRIDGED_SECONDS
        if is_jump or not is_tracked:
            dropout = self._untracked = self._untracked or _Dropout(
                previous_time, self._last_tracked
            )
            dropout.lost_seconds += elapsed_seconds
            dropout.recorded_seconds += 0 if is_jump else elapsed_seconds
            dropout.face_seconds += elapsed_seconds if has_lips and not is_jump else 0
            dropout.movement_times += [time] * has_moved
            self._resume_recovering_dropout(dropout)
        is_speaking = time - self._lip_movement_time < _RECOVERY_SECONDS
        if is_tracked:
            self._last_tracked = _Edge(time, is_at_face, is_speaking)
            if self._untracked and self._untracked.lost_seconds > _MAX_BRIDGED_SECONDS:
                self._recovering = self._untracked
                self._recovering.after = _Edge(time, is_at_face)
            self._untracked = None
        if self._recovering and (edge := self._recovering.after):
            edge.is_speaking |= has_moved
            if is_tracked and time - edge.time >= _RECOVERY_SECONDS:
                finished, self._recovering = self._recovering, None
                return finished.classify(time)
        elif self._untracked and has_lips and self._is_silent(self._untracked, time):
            finished, self._untracked = self._untracked, _Dropout(time, None)
            return finished.classify(time)
        return []

    def _resume_recovering_dropout(self, dropout: _Dropout) -> None:
        """Join `dropout` to the one before it, if the tracking did not hold between them."""
        if (earlier := self._recovering) and dropout.lost_seconds > _MAX_BRIDGED_SECONDS:
            dropout.start, dropout.before = earlier.start, earlier.before
            dropout.lost_seconds += earlier.lost_seconds
            dropout.recorded_seconds += earlier.recorded_seconds
            dropout.face_seconds += earlier.face_seconds
            dropout.movement_times[:0] = earlier.movement_times
            self._recovering = None

    def _is_silent(self, dropout: _Dropout, time: float) -> bool:
        still_seconds = min(time - self._lip_movement_time, dropout.face_seconds)
        return still_seconds > _MAX_LIP_PAUSE_SECONDS
