"""Moves a stream's mixtures towards a new speaker: MLLR of the means and variances, then MAP."""

from dataclasses import replace

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.hmm.mixtures import Mixtures, MixtureStats

_TRANSFORM_PRIOR = 30.0  # frames' worth of belief in the identity transform
_MEAN_PRIOR = 10.0  # frames' worth of belief in each transformed mean


def recentre(mixtures: Mixtures, centre: Floats, silence: Ints) -> Mixtures:
    """Moves all the means alike, so that those of speech average to `centre`."""
    unit_means = mixtures.per_unit(mixtures.weights[:, None] * mixtures.means)
    move = centre - np.delete(unit_means, silence, axis=0).mean(axis=0)
    return replace(mixtures, means=mixtures.means + move)


def adapt_mixtures(prior: Mixtures, stats: MixtureStats, each_gaussian: bool) -> Mixtures:
    """The shared transform moves every Gaussian; `each_gaussian` then moves those seen."""
    counts = stats.counts[:, None]
    standard = (prior.means - prior.means.mean(axis=0)) / np.sqrt(prior.data_variance)
    inputs = np.column_stack([standard, np.ones(len(standard))])
    precision = counts * prior.variances.mean(axis=0) / prior.variances
    ridge = _TRANSFORM_PRIOR * np.eye(inputs.shape[1])
    means = prior.means.copy()
    for dimension, weights in enumerate(precision.T):
        weighted = inputs.T * weights
        error = stats.means[:, dimension] - prior.means[:, dimension]
        means[:, dimension] += inputs @ np.linalg.solve(weighted @ inputs + ridge, weighted @ error)

    squares = (stats.variances + (stats.means - means) ** 2) / prior.variances
    widening = ((counts * squares).sum(axis=0) + _TRANSFORM_PRIOR) / (
        counts.sum() + _TRANSFORM_PRIOR
    )
    if each_gaussian:
        means = (_MEAN_PRIOR * means + counts * stats.means) / (_MEAN_PRIOR + counts)
    return replace(prior, means=means, variances=prior.variances * widening)
