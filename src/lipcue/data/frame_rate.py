"""Checks an assumed frame rate against the speed at which the cueing hand moves."""

import logging
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from lipcue.core.arrays import Floats, Plane, plane
from lipcue.core.errors import UtteranceError, fault
from lipcue.data.landmark_points import FACE_SIDES, FINGERTIPS, select_face_points

_ANALYSIS_FPS = 30
_VELOCITY_LAG_FRAMES = 2
_MAX_CORRELATION_LAG_FRAMES = 25
_CORRELATION_THRESHOLD = 0.15
_SPEED_PERCENTILE = 90
_PALM_POINTS = (0, 5, 9, 17)
_MAX_REACH_FACE_WIDTHS = 1.2  # from the centre of the face to the nearest cueing fingertip
_MIN_SPREAD_FACE_WIDTHS = 0.1  # of the fingertips; a hand that moves less is not cueing
_MIN_CUEING_FRAME_COUNT = 20
# A linear regression of log2(true rate / assumed rate) on the logarithms of the fingertips' and
# the palm's correlation times, and of the palm's speed relative to its spread. It was fitted on
# CSF22's training sentences, resampled to 15, 30 and 60 fps.
_REGRESSION_WEIGHTS = (0.82, 0.47, -0.32)
_REGRESSION_INTERCEPT = -1.79
_TOLERANCE_OCTAVES = 0.53
_SHORT_CUEING_FRAME_COUNT = 60  # below it, the estimate is noisier and the tolerance grows
_CONCLUSIVE_FRAME_COUNT = 150

log = logging.getLogger(__name__)


class FrameRateError(UtteranceError):
    """The movement in a recording contradicts the frame rate that was assumed for it."""


class RateEstimate(NamedTuple):
    octaves: float  # log2(true rate / assumed rate)
    cueing_frame_count: int  # at `_ANALYSIS_FPS`

    @property
    def is_mismatch(self) -> bool:
        shortfall = max(1, _SHORT_CUEING_FRAME_COUNT / self.cueing_frame_count)
        return bool(abs(self.octaves) > _TOLERANCE_OCTAVES * shortfall**0.5)

    @property
    def is_conclusive(self) -> bool:
        return self.cueing_frame_count >= _CONCLUSIVE_FRAME_COUNT


class AssumedRate(NamedTuple):
    """A frame rate that neither the recording nor the user specified."""

    fps: float
    option: Literal["--source-fps", "--image-fps"]  # with which the user can specify it


@cache
def warn_assumed_rate(rate: AssumedRate) -> None:
    """Log, once in a process, that recordings without times are read at `rate`."""
    is_images = rate.option == "--image-fps"
    log.warning(
        "%s are assumed to be at %g fps; specify their frame rate with %s",
        "directories of images" if is_images else "landmark files without a time column",
        *rate,
    )


def validate_assumed_rate(source: object, rate: AssumedRate, estimate: RateEstimate) -> None:
    """Raise `FrameRateError` if `estimate` contradicts `rate`."""
    if estimate.is_mismatch:
        estimated_fps = 5 * round(rate.fps * 2**estimate.octaves / 5)
        message = (
            f"no timestamps, and the hand moves too {'slowly' if estimate.octaves > 0 else 'fast'} "
            f"for the assumed {rate.fps:g} fps (its speed suggests about {estimated_fps} fps)"
        )
        hint = f"specify the true frame rate with {rate.option}, even if it is {rate.fps:g}"
        raise FrameRateError(fault(source, None, message, hint))


def estimate_rate_error(
    times: Floats, size: tuple[int, int], hand: Floats, face: Floats
) -> RateEstimate | None:
    """Estimate how far `times` are from real time. Returns None if there is too little cueing."""
    left, right = plane(select_face_points(face, FACE_SIDES)[..., :2] * size).T
    widths = np.abs(right - left)
    if not (widths > 0).any():
        return None
    points = plane(hand[:, FINGERTIPS + _PALM_POINTS, :2] * size) - (left + right)[:, None] / 2
    points /= np.median(widths[widths > 0])
    points[~(np.abs(points[:, : len(FINGERTIPS)]).min(axis=1) < _MAX_REACH_FACE_WIDTHS)] = np.nan
    points = _resample_points(times, points)
    is_cueing = np.isfinite(points).all(axis=1)
    tips = points[:, : len(FINGERTIPS)]
    palm = points[:, len(FINGERTIPS) :].mean(axis=1, keepdims=True)
    tip_velocities, palm_velocities = (
        track[_VELOCITY_LAG_FRAMES:] - track[:-_VELOCITY_LAG_FRAMES] for track in (tips, palm)
    )
    speeds = np.abs(palm_velocities[np.isfinite(palm_velocities)])
    if (
        len(speeds) < _MIN_CUEING_FRAME_COUNT
        or tips[is_cueing].std(axis=0).mean() < _MIN_SPREAD_FACE_WIDTHS
        or not (speed := np.percentile(speeds, _SPEED_PERCENTILE))
    ):
        return None
    measures = [
        *map(_compute_correlation_time, (tip_velocities, palm_velocities)),
        speed / palm[is_cueing].std(),
    ]
    octaves = np.log(measures) @ _REGRESSION_WEIGHTS + _REGRESSION_INTERCEPT
    return RateEstimate(float(octaves), int(is_cueing.sum()))


def _resample_points(times: Floats, points: Plane) -> Plane:
    """Interpolate `points` at `_ANALYSIS_FPS`, with long gaps in `times` shortened to 1 s."""
    elapsed = np.cumsum(np.minimum(np.diff(times, prepend=times[0]), 1))
    query_times = np.arange(0, elapsed[-1], 1 / _ANALYSIS_FPS)
    positions = np.interp(query_times, elapsed, np.arange(len(times))).round(6)
    before, after = np.floor(positions).astype(int), np.ceil(positions).astype(int)
    weights = (positions - before)[:, None]
    return np.asarray(points[before] * (1 - weights) + points[after] * weights)


def _compute_correlation_time(velocities: Plane) -> float:
    """Return the lag, in frames, at which the autocorrelation of `velocities` has decayed.

    Speeds are compressed by a square root, so that one fast stroke does not dominate.
    """
    velocities = np.where(np.isfinite(velocities), velocities, 0)
    velocities /= np.sqrt(np.linalg.norm(velocities, axis=1, keepdims=True) + 1e-9)
    lags = range(min(_MAX_CORRELATION_LAG_FRAMES, len(velocities)))
    correlations = np.array(
        [np.vdot(velocities[lag:], velocities[: len(velocities) - lag]).real for lag in lags]
    )
    envelope = np.minimum.accumulate(correlations / correlations[0])
    return float(np.interp(-_CORRELATION_THRESHOLD, -envelope, lags))
