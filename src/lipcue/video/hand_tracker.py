"""Tracking one person's hands from frame to frame. Distances are in face widths."""

import math
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from lipcue.core.arrays import Floats, plane
from lipcue.data.frames import Frame
from lipcue.data.recordings import Side
from lipcue.video.detectors import detect_hands
from lipcue.video.hand import WRIST_INDEX, compute_hand_roi, predict_hand_landmarks
from lipcue.video.hand_selection import (
    MAX_CUEING_DISTANCE_FACE_WIDTHS,
    HandObservation,
    HandTrack,
    select_cueing_hand,
)
from lipcue.video.settings import LandmarkTracking
from lipcue.video.square import Square

_MAX_TRACK_COUNT = 4  # two hands, and lost tracks that may be detected again
_MAX_HOLD_SECONDS = 1.0  # a hand that is still for longer may not be the cueing one
_SAME_POSE_FACE_WIDTHS = 0.2  # mean distance between corresponding landmarks
_SAME_HAND_FACE_WIDTHS = 0.35  # the same, within one frame; also between ROI centres


class HandTracker:
    """Tracks the selected hand, and other hands only while it is lost, still or far from the face.

    The handedness output of MediaPipe's model is not used.
    """

    def __init__(self, side: Side, settings: LandmarkTracking) -> None:
        self._side, self._settings = side, settings
        self._tracks: list[HandTrack] = []
        self._selected_track: HandTrack | None = None
        self._last_detection_time = -math.inf

    def track_frame(
        self, frame: Frame, face: Square, other_faces: Sequence[Square], is_bystander: bool
    ) -> tuple[list[HandObservation], HandObservation | None]:
        """Return the hands in `frame`, and the one that is cueing according to the frames so far.

        If `is_bystander`, the palm detector runs less often.
        """
        observations: list[HandObservation] = []
        if self._selected_track:
            self._follow_track(self._selected_track, frame, face, other_faces, observations)
        selected = next(iter(observations), None)
        interval = self._get_detection_interval(selected, frame.time)
        if interval is not None:
            for track in self._tracks:
                if track is not self._selected_track:
                    self._follow_track(track, frame, face, other_faces, observations)
            if is_bystander or (selected and len(observations) > 1):
                interval = self._settings.look_around
            if frame.time - self._last_detection_time > interval:
                self._detect_tracks(frame, face, other_faces, observations)
        for track, other in permutations((observation.track for observation in observations), 2):
            if not track.other_hand or other.path_length >= track.other_hand.path_length:
                track.other_hand = other
        selected = select_cueing_hand(
            observations, frame.time, self._selected_track, self._settings.closer_by
        )
        if selected:
            self._selected_track = selected.track
        return observations, selected

    def _get_detection_interval(
        self, selected: HandObservation | None, time: float
    ) -> float | None:
        """Return the seconds between runs of the palm detector, or None if `selected` is cueing."""
        settings = self._settings
        if selected is None:
            track = self._selected_track
            return 0 if track and time - track.last_seen_time < settings.memory else settings.watch
        if selected.distance > settings.cueing_reach:
            return settings.second_look
        if time - selected.track.last_movement_time <= _MAX_HOLD_SECONDS:
            return None
        return settings.second_look if selected.track.has_cued else settings.watch

    def _follow_track(
        self,
        track: HandTrack,
        frame: Frame,
        face: Square,
        other_faces: Sequence[Square],
        observations: list[HandObservation],
    ) -> None:
        """Run the landmark model on the last ROI of `track`, and add a result to `observations`."""
        is_recent = frame.time - track.last_seen_time < self._settings.memory
        if not is_recent and (track.is_lost or track is self._selected_track):
            track.is_lost = True
            return
        roi = compute_hand_roi(track.points, self._settings)
        points = self._predict_landmarks(frame, roi, face, other_faces)
        track.is_lost = True
        if points is None or _is_duplicate(points, observations, face):
            return
        # Where two hands cross, the ROI of one may drift onto the other.
        same_pose_track = self._find_track_by_pose(points, face)
        if same_pose_track in (None, track) or same_pose_track.is_lost:
            observations.append(self._update_track(track, frame.time, points, face))

    def _detect_tracks(
        self,
        frame: Frame,
        face: Square,
        other_faces: Sequence[Square],
        observations: list[HandObservation],
    ) -> None:
        """Add to `observations` each new hand within cueing distance, or nearer than all others."""
        settings, self._last_detection_time = self._settings, frame.time
        image_roi = Square.whole(frame.image).part(0, face.across / abs(face.across))
        search_roi = min(image_roi, face.part(1j, settings.searched), key=lambda s: abs(s.across))
        rois = detect_hands(frame.image, search_roi, settings)
        for roi in sorted(rois, key=lambda roi: _compute_distance(roi, face)):
            nearest = min((observation.distance for observation in observations), default=math.inf)
            max_distance = max(nearest - settings.closer_by, MAX_CUEING_DISTANCE_FACE_WIDTHS)
            is_tracked = any(
                abs(compute_hand_roi(observation.points, settings).centre - roi.centre)
                < _SAME_HAND_FACE_WIDTHS * abs(face.across)
                for observation in observations
            )
            if is_tracked or _compute_distance(roi, face) >= max_distance:
                continue
            points = self._predict_landmarks(frame, roi, face, other_faces)
            if points is None or _is_duplicate(points, observations, face):
                continue
            track = self._find_track_by_pose(points, face) or self._add_track(frame.time, points)
            observations.append(self._update_track(track, frame.time, points, face))

    def _add_track(self, time: float, points: Floats) -> HandTrack:
        """Start a track. Beyond `_MAX_TRACK_COUNT`, remove the least recently seen."""
        self._tracks.sort(key=lambda track: (not track.is_lost, track.last_seen_time))
        self._tracks = [*self._tracks, HandTrack(time, time, points)][-_MAX_TRACK_COUNT:]
        return self._tracks[-1]

    def _find_track_by_pose(self, points: Floats, face: Square) -> HandTrack | None:
        """Return the track whose last landmarks are nearest to `points`, if in the same pose."""
        distances = {
            track: _compute_pose_distance(points, track.points, face) for track in self._tracks
        }
        track = min(distances, key=distances.__getitem__, default=None)
        return track if track and distances[track] < _SAME_POSE_FACE_WIDTHS else None

    def _update_track(
        self, track: HandTrack, time: float, points: Floats, face: Square
    ) -> HandObservation:
        distance = _compute_distance(compute_hand_roi(points, self._settings), face)
        track.add_landmarks(time, points, face, distance)
        return HandObservation(track, points, distance)

    def _predict_landmarks(
        self, frame: Frame, roi: Square, face: Square, other_faces: Sequence[Square]
    ) -> Floats | None:
        """Return the hand in `roi`, unless it is another person's or on the excluded side."""
        settings, distance = self._settings, _compute_distance(roi, face)
        is_nearer_another = any(_compute_distance(roi, other) < distance for other in other_faces)
        if is_nearer_another and distance > settings.cueing_reach:
            return None
        points, presence = predict_hand_landmarks(frame.image, roi)
        if presence < settings.hand_presence:
            return None
        if self._side != "auto":
            rightward = face.offset_of(complex(plane(points[WRIST_INDEX]))).real
            if (rightward if self._side == "left" else -rightward) > settings.past_the_middle:
                return None
        return points


def _is_duplicate(points: Floats, observations: Sequence[HandObservation], face: Square) -> bool:
    return any(
        _compute_pose_distance(points, observation.points, face) < _SAME_HAND_FACE_WIDTHS
        for observation in observations
    )


def _compute_pose_distance(points: Floats, other_points: Floats, face: Square) -> float:
    return float(np.abs(plane(points - other_points)).mean()) / abs(face.across)


def _compute_distance(hand_roi: Square, face: Square) -> float:
    return abs(face.offset_of(hand_roi.centre))
