"""The multi-stream HMM: log b(o) is the weighted sum of each stream's log mixture density."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError
from lipcue.core.registry import register
from lipcue.core.storage import require
from lipcue.data.streams import Features, Layout
from lipcue.features.timing import DELTA_WINDOW, with_deltas
from lipcue.hmm.adaptation import adapt_mixtures, recentre
from lipcue.hmm.forward_backward import Statistics
from lipcue.hmm.likelihoods import PackedMixtures, Scores, ScoresOnDemand, in_blocks, score_units
from lipcue.hmm.mixtures import Mixtures
from lipcue.hmm.scorer import Labelled, Scorer
from lipcue.hmm.spool import SLICES, Spool
from lipcue.hmm.topology import Topology
from lipcue.lang.lang import SILENCE_ID, Lang

PAPER_WEIGHTS = {"lips": 0.4, "shape": 0.4, "position": 0.2}
_ADAPTATION_PASSES = 6
_ADAPTATION_BEAM = 300.0


@register("gmm_hmm")
@dataclass(frozen=True)
class GmmHmm(Scorer):
    topology: Topology
    layout: Layout
    deltas: int  # the order of the derivatives that it adds to each stream
    mixtures: tuple[Mixtures, ...]  # for each stream
    stream_weights: tuple[float, ...]
    stay: Floats  # (units,) the probability of each self-loop
    delta_window: int = DELTA_WINDOW

    def validate(self) -> None:
        units = self.topology.unit_count
        shapes = [(len(stream.sizes), stream.means.shape[1]) for stream in self.mixtures]
        require(
            shapes == [(units, width * (self.deltas + 1)) for width in self.layout.widths]
            and len(self.stream_weights) == len(shapes) == len(set(self.layout.names))
            and self.stay.shape == (units,)
            and min(self.deltas, self.delta_window) >= 0
            and not self.topology.is_ctc,
            "its mixtures do not fit its states and streams",
        )

    @cached_property
    def packed(self) -> PackedMixtures:
        return PackedMixtures.of(self.mixtures, self.stream_weights)

    @cached_property
    def transitions(self) -> Floats:
        return np.log(np.column_stack([self.stay, 1 - self.stay]))

    def scores(self, features: Features) -> Floats:
        return score_units(self.packed, in_blocks(self._observed(features)))[: len(features)]

    def scores_on_demand(self, features: Features) -> Scores:
        return ScoresOnDemand.of(self.packed, self._observed(features))

    def _observed(self, features: Features) -> Floats:
        """The compiled code checks no width."""
        if features.layout.widths != self.layout.widths:
            raise LipcueError(f"the model reads {self.layout}, and was given {features.layout}")
        return observations(features, self.deltas, self.delta_window)

    @property
    def lm_weight(self) -> float:
        """Frames and dimensions are far from independent, so more of them count for less each."""
        dimensions = self.packed.weights @ np.diff(self.packed.columns)
        return float(np.sqrt(dimensions) * 0.02 / self.frame_shift)

    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(self.layout.names, self.stream_weights, strict=True))

    def with_weights(self, weights: Mapping[str, float]) -> Self:
        return replace(self, stream_weights=stream_weights(self.layout, weights))

    def statistics(
        self, spool: Spool, beam: float, slices: Iterable[int] = range(SLICES)
    ) -> Statistics:
        return spool.statistics(self.packed, self.stay, beam * sum(self.stream_weights), slices)

    def recentred(self, utterances: Sequence[Features]) -> Self:
        observed = map(self._observed, utterances)
        speech = np.concatenate([m[len(m) // 8 : len(m) - len(m) // 8] for m in observed])
        silence = self.topology.table[SILENCE_ID, SILENCE_ID, SILENCE_ID]
        centres = np.split(speech.mean(axis=0), self.packed.columns[1:-1])
        mixtures = (recentre(m, c, silence) for m, c in zip(self.mixtures, centres, strict=True))
        return replace(self, mixtures=tuple(mixtures))

    def adapted(self, utterances: Labelled, lang: Lang, scratch: Path) -> Self:
        spool = Spool(scratch / "batches")
        observed = ((str(n), self._observed(f), w) for n, (f, w) in enumerate(utterances))
        spool.write(observed, lang, self.topology)
        start = model = self.recentred([features for features, _ in utterances])
        for number in range(1, _ADAPTATION_PASSES + 1):
            sums = model.statistics(spool, _ADAPTATION_BEAM).gaussians
            mixtures = tuple(
                adapt_mixtures(prior, model.packed.unpack(sums, s), number == _ADAPTATION_PASSES)
                for s, prior in enumerate(start.mixtures)
            )
            model = replace(model, mixtures=mixtures)
        return model


def observations(features: Features, deltas: int, window: int = DELTA_WINDOW) -> Floats:
    """Each stream followed by its derivatives, side by side."""
    streams = [with_deltas(stream, deltas, window) for stream in features.streams.values()]
    return np.concatenate(streams, axis=1, dtype=np.float32)


def stream_weights(layout: Layout, given: Mapping[str, float] | None) -> tuple[float, ...]:
    """Unless given, these are the paper's for its three streams, and equal for any others."""
    if not given:
        are_papers = set(layout.names) == set(PAPER_WEIGHTS)
        given = PAPER_WEIGHTS if are_papers else dict.fromkeys(layout.names, 1 / len(layout.names))
    layout.require(given)
    if len(given) < len(layout.names) or not any(given.values()):
        raise LipcueError(f"give a weight to each of {', '.join(layout.names)}, not all zero")
    return tuple(float(given[name]) for name in layout.names)
