"""Linear transforms of each stream, and the principal components that are the usual one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError
from lipcue.core.registry import register
from lipcue.data.streams import Features
from lipcue.data.validate import DataLike, as_dataset
from lipcue.features.chain import Transform
from lipcue.features.timing import neighbours


@register("affine")
@dataclass(frozen=True)
class Affine:
    """y = x @ matrix + bias, where x is a frame among `context` neighbours on each side."""

    matrix: Floats
    bias: Floats
    context: int = 0
    step: int = 1  # frames from one neighbour to the next

    def __call__(self, frames: Floats) -> Floats:
        if self.context:
            frames = neighbours(frames, self.context, self.step).reshape(len(frames), -1)
        if frames.shape[1] != len(self.matrix):
            raise LipcueError("the transform was fitted to streams of other widths")
        return np.asarray(frames @ self.matrix + self.bias, np.float32)


@register("projection")
@dataclass(frozen=True)
class Projection(Transform):
    """Streams that it does not name pass unchanged."""

    streams: Mapping[str, Affine]

    def apply(self, features: Features, speaker: str | None = None) -> Features:
        features.layout.require(self.streams)
        projected = {name: affine(features.streams[name]) for name, affine in self.streams.items()}
        pictures = tuple(name for name in features.pictures if name not in projected)
        return replace(features.with_streams({**features.streams, **projected}), pictures=pictures)


class Moments:
    """The mean and covariance of rows that arrive a matrix at a time."""

    def __init__(self) -> None:
        self.count = 0
        self._origin = self._sum = self._products = np.zeros(1)

    def add(self, rows: Floats) -> None:
        if not self.count:  # measuring from near the mean keeps the subtraction below accurate
            self._origin = rows.mean(axis=0, dtype=np.float64)
        centred = rows - self._origin
        self.count += len(rows)
        self._sum = self._sum + centred.sum(axis=0)
        self._products = self._products + centred.T @ centred

    @property
    def mean(self) -> Floats:
        return self._origin + self._sum / self.count

    @property
    def covariance(self) -> Floats:
        drift = self._sum / self.count
        return self._products / self.count - np.outer(drift, drift)


def stream_moments(utterances: Iterable[Features], names: Iterable[str]) -> dict[str, Moments]:
    moments = {name: Moments() for name in names}
    for features in utterances:
        for name in moments:
            moments[name].add(features.streams[name])
    return moments


def fit_pca(data: DataLike, dimensions: Mapping[str, int]) -> Projection:
    """Keeps so many whitened principal components of each stream that is named."""
    dataset = as_dataset(data)
    dataset.layout.require(dimensions)
    return principal_components((features for _, features in dataset.usable_features()), dimensions)


def principal_components(
    utterances: Iterable[Features], dimensions: Mapping[str, int]
) -> Projection:
    moments = stream_moments(utterances, dimensions)
    return Projection({name: _whiten(name, moments[name], dimensions[name]) for name in moments})


def _whiten(name: str, moments: Moments, dimensions: int) -> Affine:
    variances, axes = np.linalg.eigh(moments.covariance)
    if dimensions > len(variances):
        raise LipcueError(f"{name} has {len(variances)} dimensions; ask for at most that many")
    variances, axes = variances[::-1][:dimensions], axes[:, ::-1][:, :dimensions]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(dimensions)])
    # The floor keeps rounding noise along an axis that never moves from becoming a feature.
    matrix = axes / np.sqrt(np.maximum(variances, 1e-8 * variances[0]) + 1e-20)
    return Affine(matrix.astype(np.float32), (-moments.mean @ matrix).astype(np.float32))
