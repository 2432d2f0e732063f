"""The low frequencies of a picture's discrete cosine transform."""

from collections.abc import Mapping

import numpy as np
from scipy.fft import dct

from lipcue.core.errors import LipcueError
from lipcue.data.streams import Layout
from lipcue.features.projection import Affine, Projection


def fit_dct(layout: Layout, dimensions: Mapping[str, int]) -> Projection:
    sides = {name: layout.picture_side(name) for name in dimensions}
    return Projection({name: _lowest(name, sides[name], kept) for name, kept in dimensions.items()})


def _lowest(name: str, side: int, kept: int) -> Affine:
    """Leaves out the mean, which tells only of the light."""
    if kept >= side**2:
        raise LipcueError(f"{name} is not a square picture of over {kept} pixels; use PCA for it")
    basis = dct(np.eye(side), norm="ortho")
    # Coefficient (row, column) is the lower in frequency, the smaller row + column is.
    order = np.argsort(np.indices((side, side)).sum(axis=0), axis=None, kind="stable")
    matrix = np.kron(basis, basis)[:, order[1 : kept + 1]]
    return Affine(matrix.astype(np.float32), np.zeros(kept, np.float32))
