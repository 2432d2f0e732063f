"""The MediaPipe landmarks that lipcue uses, and operations on arrays of them.

A `hand` array has shape (frames, HAND_POINTS, 3), and a `face` array (frames, len(FACE_POINTS), 3).
"""

from collections.abc import Sequence

import numpy as np

from lipcue.core.arrays import Floats

# Indices in MediaPipe's face mesh. Each lip contour starts at the mouth corner on the image's
# left, and runs along the upper lip and back along the lower one.
OUTER_LIP = (61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146)  # fmt: skip  # noqa: E501
INNER_LIP = (78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95)  # fmt: skip  # noqa: E501
LIP_POINTS = (*OUTER_LIP, *INNER_LIP, 319)
FACE_SIDES = (234, 454)
EYE_CORNERS = (33, 133, 362, 263)
NOSE = (168, 1, 2)
FACE_POINTS = (*LIP_POINTS, *FACE_SIDES, 200, 214, 50, *EYE_CORNERS, *NOSE)
MESH_POINT_COUNTS = (468, 478)  # in the whole face mesh, without and with the irises
HAND_POINTS = 21
FINGERTIPS = (4, 8, 12, 16, 20)  # from the thumb


def select_face_points(face: Floats, mesh_indices: Sequence[int]) -> Floats:
    """Return the points of `face` that have these indices in the face mesh."""
    return face[:, [FACE_POINTS.index(point) for point in mesh_indices]]


def mask_placeholders(points: Floats) -> Floats:
    """Return `points` with NaN in each frame whose points all have the same x and y.

    Exporters write a constant, usually 0 or -1, for a hand or face that was not detected.
    """
    is_placeholder = (points[:, 0, :2] == points[:, 1, :2]).all(axis=1)  # a fast first test
    if not is_placeholder.any():
        return points
    xy = points[is_placeholder, :, :2]
    is_placeholder[is_placeholder] = (np.nanmax(xy, axis=1) == np.nanmin(xy, axis=1)).all(axis=1)
    return np.where(is_placeholder[:, None, None], np.nan, points)
