"""Compiled scoring of multi-stream mixtures, and the statistics that re-estimate them."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numba import types
from numba.extending import overload

from lipcue.core.arrays import Floats, Ints
from lipcue.core.compiled import inner_kernel, kernel
from lipcue.hmm import simd
from lipcue.hmm.mixtures import Mixtures, MixtureStats
from lipcue.hmm.simd import LANES

# Statistics are rounded to this many parts of a frame before they are added. Sums of whole numbers
# are exact in any order, so a model does not depend on how its data were shared among jobs.
PARTS = 2.0**20
_NEGLIGIBLE = 1e-3  # frames


class PackedMixtures(NamedTuple):
    """All streams in one array. A Gaussian is its log constant, then (a, b) for each dimension.

    Its log density is the constant less the sum of z * z, where z = a * x + b. Statistics have the
    same layout: the count, then the sums of (z, z * z).
    """

    values: Floats
    first: Ints  # (streams, units + 1): where each mixture starts in `values`
    columns: Ints  # (streams + 1,): where each stream starts among the features
    weights: Floats  # (streams,)
    largest: int  # the most Gaussians in a mixture

    @classmethod
    def of(cls, streams: Sequence[Mixtures], weights: Sequence[float]) -> Self:
        values, first, start = [], [], 0
        for mixtures in streams:
            count, width = mixtures.means.shape
            rows = np.empty((count, 1 + 2 * width), np.float32)
            scales = 1 / np.sqrt(2 * mixtures.variances)
            rows[:, 0] = np.log(mixtures.weights) + np.log(scales / np.sqrt(np.pi)).sum(axis=1)
            rows[:, 1::2], rows[:, 2::2] = scales, -mixtures.means * scales
            values.append(rows.ravel())
            first.append(start + mixtures.first.astype(np.int64) * rows.shape[1])
            start += rows.size
        columns = np.cumsum([0, *(mixtures.means.shape[1] for mixtures in streams)])
        largest = max(int(mixtures.sizes.max()) for mixtures in streams)
        stream_weights = np.array(weights, np.float32)
        return cls(np.concatenate(values), np.array(first), columns, stream_weights, largest)

    def unpack(self, sums: Floats, stream: int) -> MixtureStats:
        span = slice(self.first[stream, 0], self.first[stream, -1])
        shape = (-1, 1 + 2 * (self.columns[stream + 1] - self.columns[stream]))
        gaussians, rows = self.values[span].reshape(shape), sums[span].reshape(shape)
        scales, shifts = gaussians[:, 1::2], gaussians[:, 2::2]
        averages = rows[:, 1:] / np.maximum(rows[:, :1], 1)
        z, squares = averages[:, 0::2], averages[:, 1::2]
        variances = np.maximum(squares - z * z, 0) / scales / scales
        return MixtureStats(rows[:, 0] / PARTS, (z - shifts) / scales, variances)


class ScoresOnDemand(NamedTuple):
    """An utterance whose units are scored only in the blocks in which the search reaches them."""

    packed: PackedMixtures
    blocks: Floats
    frames: int
    latest: Floats  # (units, LANES): each one's scores in the block that `scored_block` names
    scored_block: Ints
    shares: Floats

    @classmethod
    def of(cls, packed: PackedMixtures, observations: Floats) -> Self:
        units = packed.first.shape[1] - 1
        latest, shares = (np.empty((rows, LANES), np.float32) for rows in (units, packed.largest))
        unscored = np.full(units, -1, np.int32)
        return cls(packed, in_blocks(observations), len(observations), latest, unscored, shares)

    @property
    def shape(self) -> tuple[int, int]:
        return self.frames, len(self.latest)


Scores = Floats | ScoresOnDemand  # of (frames, units)


def score_at(scores: Scores, frame: np.uint32, unit: np.uint32) -> np.float64:
    """For kernels, which get the form below that suits the scores."""
    raise NotImplementedError


@overload(score_at, jit_options={"_nrt": False, "error_model": "numpy"})
def _score_at(scores, frame, unit):  # type: ignore[no-untyped-def]
    def on_demand(scores, frame, unit):  # type: ignore[no-untyped-def]
        block = frame // LANES
        if scores.scored_block[unit] != block:
            _score_block(scores, block, unit)
        return scores.latest[unit, frame % LANES]

    if isinstance(scores, types.Array):
        return lambda scores, frame, unit: scores[frame, unit]
    return on_demand


@inner_kernel
def _score_block(scores: ScoresOnDemand, block: int, unit: int) -> None:
    own = score_unit(scores.packed, scores.blocks[block], unit, scores.shares)
    simd.store(scores.latest, unit, own)
    scores.scored_block[unit] = block


def in_blocks(frames: Floats) -> Floats:
    """Returns (blocks, dimensions, LANES). The last frame fills the last block."""
    index = np.arange(-(-len(frames) // LANES) * LANES).reshape(-1, LANES)
    blocks = frames.take(index, axis=0, mode="clip").transpose(0, 2, 1)
    return np.ascontiguousarray(blocks, np.float32)


@kernel
def score_units(packed: PackedMixtures, blocks: Floats) -> Floats:
    """Returns (blocks * LANES, units) weighted log-likelihoods."""
    units = packed.first.shape[1] - 1
    scores = np.empty((len(blocks) * LANES, units), np.float32)
    shares = np.empty((packed.largest, LANES), np.float32)
    tile = np.empty((16, LANES), np.float32)  # turned over a cache line at a time
    for index in range(len(blocks)):
        for start in range(0, units, len(tile)):
            count = min(len(tile), units - start)
            for row in range(count):
                simd.store(tile, row, score_unit(packed, blocks[index], start + row, shares))
            for lane in range(LANES):
                frame = scores[index * LANES + lane, start:]
                for row in range(count):
                    frame[row] = tile[row, lane]
    return scores


@inner_kernel
def score_unit(packed: PackedMixtures, block: Floats, unit: int, shares: Floats) -> Any:
    score = simd.splat(0.0)
    for stream in range(len(packed.weights)):
        if packed.weights[stream] > 0:
            peak, mass = _score_mixture(packed, block, stream, unit, shares)
            score = score + packed.weights[stream] * (peak + simd.log(mass))
    return score


@inner_kernel
def accumulate_unit(
    packed: PackedMixtures, block: Floats, unit: int, occupancy: Any, shares: Floats, sums: Floats
) -> None:
    """Adds a block's frames, each weighted by the unit's occupancy, to the unit's statistics."""
    for stream in range(len(packed.weights)):
        _, mass = _score_mixture(packed, block, stream, unit, shares)
        scale = occupancy / mass
        column, width = packed.columns[stream], packed.columns[stream + 1] - packed.columns[stream]
        starts = range(packed.first[stream, unit], packed.first[stream, unit + 1], 1 + 2 * width)
        for index, start in enumerate(starts):
            posterior = scale * simd.load(shares, index)
            count = simd.total(posterior)
            if count < _NEGLIGIBLE:
                continue
            gaussian, own = packed.values[start:], sums[start:]
            own[0] += np.rint(count * PARTS)
            for d in range(width):
                z = simd.load(block, column + d) * gaussian[1 + 2 * d] + gaussian[2 + 2 * d]
                weighted = posterior * z
                own[1 + 2 * d] += np.rint(simd.total(weighted) * PARTS)
                own[2 + 2 * d] += np.rint(simd.total(weighted * z) * PARTS)


@inner_kernel
def _score_mixture(
    packed: PackedMixtures, block: Floats, stream: int, unit: int, shares: Floats
) -> tuple[Any, Any]:
    """Returns the best Gaussian's log score, and the sum of all relative to it.

    Leaves each Gaussian's term of that sum in `shares`.
    """
    column, width = packed.columns[stream], packed.columns[stream + 1] - packed.columns[stream]
    start, stop = packed.first[stream, unit], packed.first[stream, unit + 1]
    peak, count = simd.splat(-np.inf), 0
    while start < stop:
        gaussian = packed.values[start:]
        score = simd.splat(gaussian[0])
        for d in range(width):
            z = simd.load(block, column + d) * gaussian[1 + 2 * d] + gaussian[2 + 2 * d]
            score = score - z * z
        simd.store(shares, count, score)
        peak = simd.maximum(peak, score)
        start, count = start + 1 + 2 * width, count + 1
    mass = simd.splat(0.0)
    for index in range(count):
        share = simd.exp(simd.load(shares, index) - peak)
        simd.store(shares, index, share)
        mass = mass + share
    return peak, mass
