"""Splicing, linear discriminant analysis and MLLT, as one linear transform of each stream."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import scipy.linalg

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import LipcueError
from lipcue.core.options import POSITIVE
from lipcue.data.streams import Features, Layout, in_frames
from lipcue.features.projection import Affine, Moments, Projection
from lipcue.features.timing import neighbours

Classified = Iterable[tuple[Features, Ints]]  # an utterance, and the class of each frame
_RIDGE = 1e-6  # spliced frames are collinear where they were interpolated or never move
_PRIOR_FRAMES = 10  # of the pooled covariance in each class's, so that rare ones are invertible
_MLLT_PASSES = 30


@dataclass(frozen=True)
class LdaOptions:
    context: Annotated[float, "milliseconds spliced on each side of a frame"] = 80.0
    spacing: Annotated[float, "milliseconds between the spliced frames", POSITIVE] = 20.0
    mllt: Annotated[bool, "also rotate the result to suit diagonal Gaussians"] = True


def discriminant_projection(
    utterances: Callable[[], Classified],
    layout: Layout,
    classes: int,
    dimensions: Mapping[str, int],
    options: LdaOptions,
) -> Projection:
    """`utterances` is called for each pass over the data: one for LDA and one for MLLT."""
    step = max(1, round(in_frames(options.spacing, layout.frame_shift)))
    context = int(in_frames(options.context, layout.frame_shift) // step)
    widths = {
        name: width * (2 * context + 1)
        for name, width in zip(layout.names, layout.widths, strict=True)
        if name in dimensions
    }
    for name, width in widths.items():
        if dimensions[name] > width:
            raise LipcueError(f"{name} has {width} spliced dimensions; ask for at most that many")

    counts, totals = np.zeros(classes), {name: Moments() for name in widths}
    sums = {name: np.zeros((classes, width)) for name, width in widths.items()}
    for features, labels in utterances():
        np.add.at(counts, labels, 1)
        for name in widths:
            spliced = neighbours(features.streams[name], context, step).reshape(len(labels), -1)
            totals[name].add(spliced)
            _add_by_class(sums[name], labels, spliced)
    if not counts.any():
        raise LipcueError("no utterance has both features and an alignment")

    streams = {}
    for name, total in totals.items():
        axes = discriminants(counts, sums[name], total)[:, : dimensions[name]]
        streams[name] = Affine(axes, -total.mean @ axes, context, step)
    if options.mllt:
        streams = _with_mllt(streams, utterances(), counts)
    return Projection({name: _single(affine) for name, affine in streams.items()})


def discriminants(counts: Floats, sums: Floats, total: Moments) -> Floats:
    """Columns that part the classes, best first, scaled to unit variance within a class."""
    offsets = sums / np.maximum(counts, 1)[:, None] - total.mean
    between = offsets.T * counts @ offsets / counts.sum()
    variances = np.diag(total.covariance)
    ridge = _RIDGE * (variances + _RIDGE * variances.max()) + 1e-20
    axes = scipy.linalg.eigh(between, total.covariance - between + np.diag(ridge))[1]
    return np.asarray(axes[:, ::-1])


def mllt(counts: Floats, covariances: Floats) -> Floats:
    """The rows under which the classes lose least likelihood by being diagonal (Gales, 1999)."""
    rows, shares = np.eye(covariances.shape[1]), counts / counts.sum()
    for _ in range(_MLLT_PASSES):
        for index, row in enumerate(rows):
            weighted = np.tensordot(shares / (covariances @ row @ row), covariances, 1)
            cofactors = np.linalg.inv(rows)[:, index]
            direction = np.linalg.solve(weighted, cofactors)
            rows[index] = direction / np.sqrt(direction @ cofactors)
    return rows


def _with_mllt(
    streams: Mapping[str, Affine], utterances: Classified, counts: Floats
) -> dict[str, Affine]:
    sums = {name: np.zeros((len(counts), len(affine.bias))) for name, affine in streams.items()}
    products = {name: np.zeros((*total.shape, total.shape[1])) for name, total in sums.items()}
    for features, labels in utterances:
        for name, affine in streams.items():
            frames = affine(features.streams[name])
            _add_by_class(sums[name], labels, frames)
            _add_by_class(products[name], labels, frames[:, :, None] * frames[:, None])
    rotated, sizes = {}, np.maximum(counts, 1)[:, None, None]
    for name, affine in streams.items():
        scatter = products[name] - sums[name][:, :, None] * sums[name][:, None] / sizes
        prior = _PRIOR_FRAMES * np.eye(len(affine.bias))
        rotation = mllt(counts, (scatter + prior) / (sizes + _PRIOR_FRAMES)).T
        rotated[name] = replace(
            affine, matrix=affine.matrix @ rotation, bias=affine.bias @ rotation
        )
    return rotated


def _add_by_class(totals: Floats, labels: Ints, rows: Floats) -> None:
    present, places = np.unique(labels, return_inverse=True)
    one_hot = np.eye(len(present), dtype=rows.dtype)[places].T
    totals[present] += np.tensordot(one_hot, rows, 1)


def _single(affine: Affine) -> Affine:
    return replace(
        affine, matrix=affine.matrix.astype(np.float32), bias=affine.bias.astype(np.float32)
    )
