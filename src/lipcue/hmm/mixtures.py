"""Diagonal Gaussian mixtures for one stream: one mixture for each unit."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.registry import register
from lipcue.core.storage import are_indices, require

_SPLIT_DISTANCE = 0.2  # standard deviations, as in HTK
_LEAST_COUNT = 0.01  # frames; a Gaussian with fewer stays as it is
_LEAST_WEIGHT = 1e-5


@dataclass(frozen=True)
class MixtureStats:
    """For each Gaussian: its share of the frames, and their mean and variance."""

    counts: Floats
    means: Floats
    variances: Floats


@register("mixtures")
@dataclass(frozen=True)
class Mixtures:
    first: Ints  # unit u has the Gaussians first[u] up to first[u + 1]
    weights: Floats  # (gaussians,)
    means: Floats  # (gaussians, dimensions)
    variances: Floats
    data_variance: Floats  # (dimensions,) of the training data; floors are set by it

    def validate(self) -> None:
        count, width = self.means.shape
        require(
            are_indices(self.first, 0, count + 1, (len(self.first),))
            and (self.first[0], self.first[-1]) == (0, count)
            and (self.sizes > 0).all()
            and (self.weights.shape, self.variances.shape) == ((count,), (count, width)),
            "its mixtures name Gaussians that it lacks",
        )
        numbers = (self.weights, self.means, self.variances)
        are_finite = all(np.isfinite(values).all() for values in numbers)
        require(are_finite and (self.variances > 0).all(), "its Gaussians are no numbers")

    @classmethod
    def single(cls, means: Floats, variances: Floats, data_variance: Floats) -> Self:
        return cls(np.arange(len(means) + 1), np.ones(len(means)), means, variances, data_variance)

    @property
    def sizes(self) -> Ints:
        return np.diff(self.first)

    def per_unit(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.first[:-1])

    def updated(self, stats: MixtureStats, floor: float, smoothing: float) -> Self:
        """Maximum likelihood, but for `smoothing` frames' worth of the average variance."""
        counts = stats.counts[:, None]
        average = (counts * stats.variances).sum(axis=0) / counts.sum()
        seen = counts > _LEAST_COUNT
        variances = (counts * stats.variances + smoothing * average) / (counts + smoothing + ~seen)
        unit_counts = np.repeat(self.per_unit(stats.counts), self.sizes)
        shares = stats.counts / np.maximum(unit_counts, _LEAST_COUNT)
        weights = np.where(
            unit_counts > _LEAST_COUNT, np.maximum(shares, _LEAST_WEIGHT), self.weights
        )
        return replace(
            self,
            weights=weights / np.repeat(self.per_unit(weights), self.sizes),
            means=np.where(seen, stats.means, self.means),
            variances=np.where(
                seen, np.maximum(variances, floor * self.data_variance), self.variances
            ),
        )

    def split(self, sizes: Ints) -> Self:
        """Splits each unit's heaviest Gaussians until it has as many as `sizes` asks."""
        mixtures = self
        while (wanted := np.clip(sizes - mixtures.sizes, 0, mixtures.sizes)).any():
            mixtures = mixtures._split_heaviest(wanted)
        return mixtures

    def _split_heaviest(self, wanted: Ints) -> Self:
        unit = np.repeat(np.arange(len(wanted)), self.sizes)
        rank = np.empty_like(unit)
        rank[np.lexsort((-self.weights, unit))] = np.arange(len(unit)) - self.first[unit]
        copies = 1 + (rank < wanted[unit])
        source = np.repeat(np.arange(len(unit)), copies)
        is_second = np.diff(source, prepend=-1) == 0
        direction = np.where(is_second, -1, copies[source] - 1)[:, None]
        deviations = np.sqrt(self.variances[source])
        return replace(
            self,
            first=np.concatenate([[0], np.cumsum(self.sizes + wanted)]),
            weights=(self.weights / copies)[source],
            means=self.means[source] + _SPLIT_DISTANCE * direction * deviations,
            variances=self.variances[source],
        )


def share_gaussians(sizes: Ints, counts: Floats, total: int, least_frames: float) -> Ints:
    """Grows `sizes` to `total`, shared by the fifth root of the counts as in Kaldi.

    No unit gets so many that each would have under `least_frames`.
    """
    most, claims = np.maximum(counts // max(least_frames, 1), sizes), counts**0.2

    def shares(rate: float) -> Ints:
        return np.asarray(np.clip(claims * rate, sizes, most), np.intp)

    low, high = 0.0, float(total)
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if shares(middle).sum() <= total else (low, middle)
    return shares(low)


def floored_variance(mean: Floats, variance: Floats) -> Floats:
    """A constant feature gets a variance of 1, so that it scores alike in every unit."""
    return np.where(variance > 1e-12 * mean**2 + 1e-24, variance, 1.0)
