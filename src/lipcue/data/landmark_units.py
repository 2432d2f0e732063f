"""Converts landmark times to seconds, and coordinates to MediaPipe's image convention."""

from typing import NoReturn

import numpy as np

from lipcue.core.arrays import Floats, plane
from lipcue.core.errors import UtteranceError, fault
from lipcue.data.image_shape import MEASURED_POINTS, likeliest_size
from lipcue.data.landmark_points import FACE_SIDES, select_face_points
from lipcue.data.streams import LONGEST_RECORDING

DEFAULT_IMAGE_SIZE = (1920, 1080)
_MIN_FPS = 4
# The highest frame rate that is accepted in seconds, milliseconds, microseconds and nanoseconds.
# It is lower for the last three, so that a frame count is not taken for milliseconds.
_MAX_FPS_BY_TICKS_PER_SECOND = {1: 1000, 10**3: 250, 10**6: 250, 10**9: 250}
_MAX_COORDINATE = 10  # a point may lie outside the image, but not by ten widths
_MAX_PERCENTAGE = 100
_MIN_PIXEL_DEPTH_RATIO = 0.01  # of z's range to y's, where z is in pixels too
_MIN_FACE_DEPTH_FACE_WIDTHS = 0.2  # of the lips before the sides of the face; usually 0.6
_MIN_WORLD_FRAME_COUNT = 10
_LIP_MIDPOINTS = (0, 17)  # the top of the upper lip, and the bottom of the lower one


class TimeConverter:
    """Converts one recording's timestamps to seconds, with the unit and origin of its first block.

    Times that start below zero or beyond the longest recording, as Unix times do, are counted from
    the first frame, unless `keep_origin` is set.
    """

    def __init__(
        self, source: object, keep_origin: bool = False, ticks_per_second: int | None = None
    ) -> None:
        self._source = source
        self._ticks_per_second = ticks_per_second  # None until it is inferred
        self._origin = 0.0 if keep_origin else None

    def convert_times(self, timestamps: Floats, line_number: int | None = None) -> Floats:
        """Return increasing `timestamps` in seconds. Errors name `line_number`."""
        if self._ticks_per_second is None:
            self._ticks_per_second = self._infer_ticks_per_second(timestamps, line_number)
        if self._origin is None:
            is_relative = 0 <= timestamps[0] / self._ticks_per_second <= LONGEST_RECORDING
            self._origin = 0.0 if is_relative else float(timestamps[0])
        if self._ticks_per_second == 1 and not self._origin:
            return timestamps
        return ((timestamps - self._origin) / self._ticks_per_second).round(6)

    def _infer_ticks_per_second(self, timestamps: Floats, line_number: int | None) -> int:
        if len(timestamps) <= 2:
            return 1
        period = float(np.median(np.diff(timestamps)))
        for ticks_per_second, max_fps in _MAX_FPS_BY_TICKS_PER_SECOND.items():
            if 1 / max_fps <= round(period / ticks_per_second, 6) <= 1 / _MIN_FPS:
                return ticks_per_second
        message = f"`time` moves by {period:g} a frame, so it is not in seconds or milliseconds"
        hint = "convert it to seconds; in a file, name the column frame_number if it counts frames"
        raise UtteranceError(fault(self._source, line_number, message, hint))


class CoordinateConverter:
    """Converts one recording's points to fractions of the image, with y down and z away.

    It infers the unit from the first block that has any point, and the directions of the axes from
    the first that has a face. Points that follow the convention are returned unchanged.
    """

    def __init__(self, source: object, size: tuple[int, int] | None) -> None:
        self.size = size  # of the image; None until it is given or inferred
        self._source = source
        self._divisors: Floats | None = None
        self._is_flipped: list[bool] | None = None  # for each axis
        self._hand_frame_count = 0
        self._world_frame_count = 0

    def convert_points(self, hand: Floats, face: Floats) -> tuple[Floats, Floats]:
        """Return `hand` and `face` converted, or raise `UtteranceError` with the cause."""
        if self._divisors is None:
            self._divisors = self._infer_divisors(hand, face)
        if self._divisors is not None and (self._divisors != 1).any():
            hand, face = hand / self._divisors, face / self._divisors
        if self._is_flipped is None:
            if np.isnan(face[..., 2]).all() and np.isfinite(face).any():
                self._raise_error("the face's z coordinates are all empty", "export z as well")
            self._is_flipped = _infer_flipped_axes(face)
        if self._is_flipped and any(self._is_flipped):
            hand, face = (np.where(self._is_flipped, (1, 1, 0) - p, p) for p in (hand, face))
        for points in (hand, face):
            if (magnitude := _compute_max_magnitude(points)) > _MAX_COORDINATE:
                self._raise_error(
                    f"a coordinate of {magnitude:g} image widths lies far outside the image",
                    "give all points as fractions of the image, or all in pixels",
                )
        self._validate_hand(hand)
        if self.size is None and self._is_flipped is not None:
            self.size = likeliest_size(select_face_points(face, MEASURED_POINTS))
            if self.size is None:
                self._raise_error(
                    "no image size, and no face points 50 and 200 to infer it from",
                    "add columns width and height, or give --source-width and --source-height",
                )
        return hand, face

    def _infer_divisors(self, hand: Floats, face: Floats) -> Floats | None:
        """Return what to divide x, y and z by, or None if there is no point to infer it from."""
        first_frames = [  # of the hand and of the face, where there is one
            points[index]
            for points in (hand, face)
            for index in np.flatnonzero(np.isfinite(points[:, 0]).all(axis=1))[:1]
        ]
        if not first_frames:
            return None
        if any(np.abs(frame[0, :2]).max() <= _MAX_COORDINATE for frame in first_frames):
            return np.ones(3)
        if max(map(_compute_max_magnitude, (hand, face))) <= _MAX_PERCENTAGE:
            self._raise_error(
                f"all coordinates are below {_MAX_PERCENTAGE}, too small a range for pixels",
                "give them as fractions of the image, from 0 to 1",
            )
        frame = first_frames[0]
        _, height_range, depth_range = np.nanmax(frame, axis=0) - np.nanmin(frame, axis=0)
        is_depth_in_pixels = depth_range > _MIN_PIXEL_DEPTH_RATIO * height_range
        if not (self.size or is_depth_in_pixels):
            self._raise_error(
                "x and y are in pixels and z is not, so the image size is needed",
                "add columns width and height, or give --source-width and --source-height",
            )
        width, height = self.size = self.size or DEFAULT_IMAGE_SIZE  # pixels have the true aspect
        return np.array([width, height, width if is_depth_in_pixels else 1], float)

    def _validate_hand(self, hand: Floats) -> None:
        """Refuse a hand that has no depth, or whose origin is not the image's corner."""
        hand = hand[np.isfinite(hand[:, 0, 0])]
        if not len(hand):
            return
        if np.isfinite(hand[..., :2]).all() and not (np.abs(hand[..., 2]) > 0).any():
            self._raise_error("the hand's z coordinates are all zero or empty", "export z as well")
        x, y = hand[..., 0], hand[..., 1]
        is_world = (y.min(axis=1) <= 0) & ((x.min(axis=1) <= 0) | (y.max(axis=1) <= 0))
        self._hand_frame_count += len(hand)
        self._world_frame_count += int(is_world.sum())
        if self._world_frame_count >= max(_MIN_WORLD_FRAME_COUNT, self._hand_frame_count / 2):
            self._raise_error(
                "the hand's coordinates are relative to the hand or the body, as MediaPipe's world "
                "landmarks are, so its position in the image is unknown",
                "export the image landmarks (hand_landmarks, not hand_world_landmarks)",
            )

    def _raise_error(self, message: str, hint: str) -> NoReturn:
        raise UtteranceError(fault(self._source, None, message, hint))


def _compute_max_magnitude(points: Floats) -> float:
    return float(np.fmax.reduce(np.abs(points), axis=None, initial=0))


def _infer_flipped_axes(face: Floats) -> list[bool] | None:
    """Return whether x, y and z are reversed, or None if no frame has a face.

    MediaPipe names a face's points by their side in the image, even in a mirror image. A face of
    the opposite chirality therefore had an axis reversed after tracking.
    """
    points = select_face_points(face, FACE_SIDES + _LIP_MIDPOINTS)
    points = points[np.isfinite(points).all(axis=(1, 2))]
    if not len(points):
        return None
    left, right, top, bottom = plane(points[..., :2]).T
    across, down = (right - left).mean(), (bottom - top).mean()
    is_reflected = bool((down * across.conjugate()).imag < 0)
    lip_depth = (points[:, :2, 2] - points[:, 2:, 2]).mean()
    return [
        is_reflected and bool(across.real < 0),
        is_reflected and bool(across.real >= 0),
        bool(lip_depth < -_MIN_FACE_DEPTH_FACE_WIDTHS * abs(across)),
    ]
