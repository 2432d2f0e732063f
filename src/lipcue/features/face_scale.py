"""Changes of the face's scale within a sentence, as after a zoom or a change of video size."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipcue.core.arrays import Floats

_HALF_WINDOW_FRAME_COUNT = 25  # half a second at the default feature rate
_MAX_IGNORED_SCALE_RATIO = 1.12  # above the variation of a cuer who sits in front of a fixed camera


def estimate_face_scales(sides: Floats) -> Floats:
    """Return each frame's face size relative to the median, with shape (frames, 1).

    `sides` is (frames, 2, 3): the face's two sides, whose distance in depth compensates for a turn
    of the head. A running median removes tracking errors and preserves steps. The result is
    exactly 1 wherever it is within `_MAX_IGNORED_SCALE_RATIO` of that.
    """
    widths = np.linalg.norm(sides[:, 1] - sides[:, 0], axis=-1)
    log_scales = np.log(widths / np.median(widths))
    threshold = np.log(_MAX_IGNORED_SCALE_RATIO)
    if np.abs(log_scales).max() > threshold:
        padded = np.pad(log_scales, _HALF_WINDOW_FRAME_COUNT, mode="reflect")
        log_scales = np.median(sliding_window_view(padded, 2 * _HALF_WINDOW_FRAME_COUNT + 1), -1)
    return np.where(np.abs(log_scales) > threshold, np.exp(log_scales), 1.0)[:, None]
