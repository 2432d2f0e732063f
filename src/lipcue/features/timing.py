"""Moving features in time: interpolation, splicing and derivatives."""

import numpy as np

from lipcue.core.arrays import Bools, Floats, Plane
from lipcue.core.errors import UtteranceError

DELTA_WINDOW = 2  # frames on each side, as in HTK and Kaldi
_LONGEST_SPAN = 24 * 3600  # seconds


def interpolate[Values: (Floats, Plane)](times: Floats, values: Values, wanted: Floats) -> Values:
    """Reads `values`, frames first, at the wanted times. The first and last frames are held."""
    place = np.interp(wanted, times, np.arange(len(times)))
    before = place.astype(np.intp)
    after = np.minimum(before + 1, len(times) - 1)
    share = (place - before).astype(values.dtype).reshape(-1, *[1] * (values.ndim - 1))
    return np.asarray(values[before] + share * (values[after] - values[before]))


def bridge(seen: Floats, wanted: Floats, longest_gap: float) -> tuple[Floats, Bools]:
    """Says when to read the hand for each frame, and whether it counts as seen there.

    A short gap is interpolated. In a long one the nearest sighting is held, since a glide between
    two distant sightings would pass through cues that were never made.
    """
    padded = np.concatenate([[-np.inf], seen, [np.inf]])
    after = np.searchsorted(padded, wanted)
    earlier, later = padded[after - 1], padded[after]
    nearest = np.where(wanted - earlier < later - wanted, earlier, later)
    visible = (later - earlier <= longest_gap) | (np.abs(nearest - wanted) < 1e-4)
    return np.where(visible, wanted, nearest), visible


def frame_times(start: float, end: float, frame_shift: float) -> Floats:
    """The multiples of the frame period from `start` to `end`."""
    if end - start > _LONGEST_SPAN:
        raise UtteranceError("its times span more than a day; check its timestamps")
    first, last = np.ceil(start / frame_shift - 1e-3), np.floor(end / frame_shift + 1e-3)
    return np.asarray(np.arange(first, max(first, last) + 1) * frame_shift)


def drift(clock: Floats, deviation: float, period: float, random: np.random.Generator) -> Floats:
    """Noise that turns once in each period."""
    turns = np.arange(-random.random(), clock[-1] / period + 1) * period
    return np.interp(clock, turns, random.normal(0, deviation, len(turns)))


def neighbours(frames: Floats, context: int, step: int = 1) -> Floats:
    """Returns (frames, 2 * context + 1, width): each frame among its neighbours."""
    index = np.arange(len(frames))[:, None] + step * np.arange(-context, context + 1)
    return frames.take(index, axis=0, mode="clip")


def with_deltas(frames: Floats, order: int, window: int = DELTA_WINDOW) -> Floats:
    """Appends derivatives up to `order`, by regression over `window` frames on each side."""
    slope = np.arange(-window, window + 1, dtype=np.float32)
    slope /= slope @ slope
    parts, taps = [frames], np.ones(1, np.float32)
    for derivative in range(1, order + 1):
        taps = np.convolve(taps, slope)
        parts.append(taps @ neighbours(frames, derivative * window))
    return np.concatenate(parts, axis=1)
