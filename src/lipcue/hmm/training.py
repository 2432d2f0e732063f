"""Training a multi-stream HMM: a first model, then passes of accumulate, sum and update."""

import logging
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Annotated

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError
from lipcue.core.options import POSITIVE
from lipcue.data.streams import Layout
from lipcue.features.projection import Moments
from lipcue.features.timing import DELTA_WINDOW
from lipcue.hmm.alignment import Alignment
from lipcue.hmm.forward_backward import Statistics
from lipcue.hmm.gmm import GmmHmm, stream_weights
from lipcue.hmm.mixtures import Mixtures, floored_variance, share_gaussians
from lipcue.hmm.spool import SLICES
from lipcue.hmm.topology import STATES, Topology, Tree
from lipcue.hmm.tying import ContextStats, grow_tree, question_sets
from lipcue.lang.lang import SILENCE_ID, Lang

log = logging.getLogger(__name__)
SMALLEST_SAMPLE = 700  # utterances
_GAUSSIANS_PER_UTTERANCE = 3
_FIRST_STAY = 0.7
_STAY_RANGE = (0.01, 0.99)
# The hand holds a consonant's shape through the next vowel. At full weight from a flat start,
# it draws most of each vowel into the consonant, so the lips place the boundaries first.
_HAND_WARM_UP = {"shape": 0.125, "position": 0.5}


@dataclass(frozen=True)
class TrainOptions:
    passes: Annotated[int, "passes of Baum-Welch", POSITIVE] = 10
    stream_weights: Annotated[
        Mapping[str, float] | None,
        "(default: lips=0.4,shape=0.4,position=0.2; equal for other streams)",
    ] = None
    deltas: Annotated[int, "order of the derivatives added to each stream"] = 1
    delta_window: Annotated[int, "frames on each side of a derivative", POSITIVE] = DELTA_WINDOW
    beam: Annotated[float, "pruning beam, for stream weights that sum to 1", POSITIVE] = 100.0
    variance_floor: Annotated[float, "least variance, as a share of the data's", POSITIVE] = 0.01
    variance_smoothing: Annotated[
        float, "frames' worth of the average variance in each Gaussian; 0 gives exact EM"
    ] = 20.0
    frames_per_gaussian: Annotated[float, "fewest frames for which a Gaussian is added"] = 12.0
    sample: Annotated[bool, "on a large corpus, let all passes but the last take a sample"] = True
    utterances_per_job: Annotated[
        int, "on a cluster, the least work that is worth a job of its own in every pass", POSITIVE
    ] = 10_000

    @property
    def growing(self) -> range:
        """The passes after which Gaussians are added: the middle half."""
        return range(self.passes // 4 + 1, 3 * self.passes // 4 + 1) or range(1, 2)

    def slices(self, model: GmmHmm, number: int, utterances: int) -> list[int]:
        """The part of the corpus for this pass: enough for the model, and another each time."""
        enough = max(SMALLEST_SAMPLE, len(model.mixtures[0].weights) / _GAUSSIANS_PER_UTTERANCE)
        share = enough / utterances if self.sample and number < self.passes else 1
        count = min(math.ceil(SLICES * share), SLICES)
        return [(number * count + index) % SLICES for index in range(count)]

    def for_pass(self, model: GmmHmm, number: int) -> GmmHmm:
        """The model as this pass weighs its streams."""
        return model


@dataclass(frozen=True)
class MonophoneOptions(TrainOptions):
    passes: Annotated[int, "passes of Baum-Welch", POSITIVE] = 16
    long_silences: Annotated[bool, "expect long silences at first, as in untrimmed clips"] = False
    warm_up: Annotated[
        Mapping[str, float], "factors on stream weights while Gaussians are being added", POSITIVE
    ] = field(default_factory=_HAND_WARM_UP.copy)

    def for_pass(self, model: GmmHmm, number: int) -> GmmHmm:
        if number >= self.growing.stop:
            return model
        return model.with_weights({s: w * self.warm_up.get(s, 1) for s, w in model.weights.items()})


@dataclass(frozen=True)
class TriphoneOptions(TrainOptions):
    frames_per_leaf: Annotated[float, "fewest frames in a leaf of the tree"] = 25.0


def flat_start(
    observations: Iterable[Floats], layout: Layout, topology: Topology, options: TrainOptions
) -> GmmHmm:
    """Every state starts as the Gaussian of all the data."""
    moments = Moments()
    for matrix in observations:
        moments.add(matrix)
    if not moments.count:
        raise LipcueError("no utterance can be trained on")
    data_variance = floored_variance(moments.mean, np.diag(moments.covariance))
    means, variances = (
        np.tile(row, (topology.unit_count, 1)) for row in (moments.mean, data_variance)
    )
    model = _single_gaussians(layout, topology, means, variances, data_variance, options)
    if isinstance(options, MonophoneOptions) and options.long_silences:
        # Otherwise the first and last phones take a share of the silence, and never give it back.
        model.stay[topology.table[SILENCE_ID, SILENCE_ID, SILENCE_ID]] = _STAY_RANGE[1]
    return model


def tied_start(
    aligned: Iterable[tuple[Floats, Alignment]],
    layout: Layout,
    lang: Lang,
    leaves: int,
    options: TriphoneOptions,
) -> GmmHmm:
    """Grows a tree from alignments, and gives each leaf the Gaussian of its frames."""
    stats, columns = ContextStats.gather(aligned), _columns(layout, options)
    if not len(stats.sums):
        raise LipcueError("no utterance has both features and an alignment")
    everything = stats.sums.sum(axis=0, keepdims=True)
    [mean], [variance] = stats.moments(everything)
    data_variance = floored_variance(mean, variance)
    widths = [stream.stop - stream.start for stream in columns]
    weights = np.repeat(stream_weights(layout, options.stream_weights), widths)
    tree = Tree.monophones(len(lang.phones))
    if leaves > len(lang.phones) * STATES:
        questions = question_sets(lang, stats, columns)
        floors = options.variance_floor * data_variance
        tree = grow_tree(stats, questions, leaves, weights, floors, options.frames_per_leaf)

    left, right, phones, places = stats.contexts.T
    units = tree.units(left, phones, right)[np.arange(len(places)), places]
    sums = stats.pooled(units, tree.unit_count)
    means, variances = stats.moments(sums + everything / everything[0, 0])  # covers unseen phones
    variances = np.maximum(variances, options.variance_floor * data_variance)
    return _single_gaussians(
        layout, Topology(lang.phones, tree), means, variances, data_variance, options
    )


def after_pass(
    model: GmmHmm, statistics: Statistics, number: int, gaussians: int, options: TrainOptions
) -> GmmHmm:
    """Re-estimates the model, and grows it towards `gaussians` a stream."""
    log.debug(
        "pass %d: %d Gaussians a stream, log-likelihood %.4f a frame over %d frames",
        number,
        len(model.mixtures[0].weights),
        statistics.average_log_likelihood,
        statistics.frames,
    )
    streams = [model.packed.unpack(statistics.gaussians, s) for s in range(len(model.mixtures))]
    mixtures = [
        stream.updated(stats, options.variance_floor, options.variance_smoothing)
        for stream, stats in zip(model.mixtures, streams, strict=True)
    ]
    if number in options.growing:
        units, share = len(model.stay), (options.growing.index(number) + 1) / len(options.growing)
        total = round(units * max(gaussians / units, 1) ** share)
        sizes = share_gaussians(
            mixtures[0].sizes, statistics.occupancy, total, options.frames_per_gaussian
        )
        mixtures = [stream.split(sizes) for stream in mixtures]
    stays, frames = statistics.transitions.T
    stay = np.where(statistics.occupancy > 1, stays / np.maximum(frames, 1), model.stay)
    return replace(model, mixtures=tuple(mixtures), stay=np.clip(stay, *_STAY_RANGE))


def _columns(layout: Layout, options: TrainOptions) -> list[slice]:
    bounds = np.cumsum([0, *layout.widths]) * (options.deltas + 1)
    return [slice(start, stop) for start, stop in pairwise(bounds)]


def _single_gaussians(
    layout: Layout,
    topology: Topology,
    means: Floats,
    variances: Floats,
    data_variance: Floats,
    options: TrainOptions,
) -> GmmHmm:
    mixtures = tuple(
        Mixtures.single(means[:, stream], variances[:, stream], data_variance[stream])
        for stream in _columns(layout, options)
    )
    weights = stream_weights(layout, options.stream_weights)
    stay = np.full(len(means), _FIRST_STAY)
    return GmmHmm(topology, layout, options.deltas, mixtures, weights, stay, options.delta_window)
