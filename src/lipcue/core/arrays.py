"""Names for the array types in signatures, and points as complex numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Image = NDArray[np.uint8]
Plane = NDArray[np.complexfloating[Any, Any]]  # points, as x + iy
Weights = Mapping[str, Floats]  # a network's, by their names


def plane(points: Floats) -> Plane:
    return points[..., 0] + 1j * points[..., 1]
