"""The shape of the image that landmarks came from, by the proportions of the face in it."""

import numpy as np

from lipcue.core.arrays import Floats

MEASURED_POINTS = (234, 454, 50, 200)  # the two sides of the face, a cheek and the chin
# Each is about a third wider than the next, which is far more than faces differ by.
_USUAL_SIZES = ((1920, 1080), (1440, 1080), (1080, 1080), (1080, 1440), (1080, 1920))
_CHEEK_TO_CHIN = 0.57  # face widths, in three dimensions, with the mouth nearly shut


def likeliest_size(points: Floats) -> tuple[int, int] | None:
    """Takes (frames, MEASURED_POINTS, 3). None if no frame has them all."""
    points = points[np.isfinite(points).all(axis=(1, 2))]
    points = points[(points[:, 0] != points[:, 1]).any(axis=1)]
    if not len(points):
        return None
    left, right, cheek, chin = points.swapaxes(0, 1)
    squared_scales = np.array([(1, (height / width) ** 2, 1) for width, height in _USUAL_SIZES]).T
    lengths = np.sqrt((cheek - chin) ** 2 @ squared_scales / ((right - left) ** 2 @ squared_scales))
    return _USUAL_SIZES[np.abs(np.percentile(lengths, 20, axis=0) - _CHEEK_TO_CHIN).argmin()]
