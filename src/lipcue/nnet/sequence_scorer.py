"""An ensemble of one or more sequence networks, as a scorer."""

import logging
import math
import zlib
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from lipcue.core.arrays import Floats, Weights
from lipcue.core.errors import LipcueError
from lipcue.core.registry import register
from lipcue.data.streams import Features, Layout
from lipcue.features.projection import stream_moments
from lipcue.hmm.ctc import log_likelihood
from lipcue.hmm.pronounced import Pronounced
from lipcue.hmm.scorer import Labelled, Rescorer, Scorer
from lipcue.hmm.topology import BLANK, Topology
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Phones
from lipcue.nnet.architecture import Architecture, Ensemble
from lipcue.nnet.options import SequenceOptions
from lipcue.nnet.sentences import Sentence

if TYPE_CHECKING:
    from lipcue.nnet.sequence import SequenceNetwork

_CANDIDATES = 24
_LONGEST_RESCORED = 30.0  # seconds; the cost is quadratic, and the candidates cover ever less
_PASSES, _FEWEST_SEEN = 15, 300  # in adaptation: over the sentences, and sentences seen in all
_CORPUS, _CORPUS_PASSES = 200, 7  # a corpus repeats its rarer cuers, and more passes overfit those


@register("sequence_ensemble")
@dataclass(frozen=True)
class SequenceScorer(Scorer):
    """The search reads the mean of the frames; rescoring then lets each network keep its timing."""

    topology: Topology
    layout: Layout
    architecture: Architecture
    ensemble: tuple[Weights, ...]
    blank_penalty: float = 0.0

    @cached_property
    def _logits(self) -> Ensemble:
        return self.architecture.ensemble(
            self.layout.widths, self.topology.unit_count, self.ensemble
        )

    @property
    def frame_shift(self) -> float:
        return self.architecture.period / 1000

    @property
    def lm_weight(self) -> float:
        return 0.5

    @property
    def candidates(self) -> int:
        return _CANDIDATES

    def _each(self, features: Features) -> Floats:
        """Returns (networks, frames, units)."""
        if features.layout.widths != self.layout.widths:
            raise LipcueError(f"the model reads {self.layout}, and was given {features.layout}")
        each = self.architecture.log_probabilities(self._logits, features)
        each[..., BLANK] -= self.blank_penalty
        return each

    def with_blank_penalty(self, penalty: float) -> Self:
        penalised = replace(self, blank_penalty=penalty)
        vars(penalised)["_logits"] = self._logits
        return penalised

    def members(self) -> list[Self]:
        return [replace(self, ensemble=(weights,)) for weights in self.ensemble]

    def joined(self, others: Sequence[Self]) -> Self:
        return replace(self, ensemble=sum((each.ensemble for each in others), self.ensemble))

    def scores(self, features: Features) -> Floats:
        return np.asarray(self._each(features).mean(axis=0))

    def rescorer(self, features: Features, lang: Lang) -> Rescorer | None:
        return self.for_search(features, lang)[1]

    def for_search(self, features: Features, lang: Lang) -> tuple[Floats, Rescorer | None]:
        """It rescores by the networks' mean log probability, each summed over all alignments."""
        each = self._each(features)
        mean = each.mean(axis=0)
        if len(features) * features.frame_shift > _LONGEST_RESCORED:
            return mean, None
        probabilities = np.exp(each, dtype=np.float64)

        @cache
        def score_words(words: tuple[str, ...]) -> float:
            return score_phones(Pronounced(words, lang).shown_by(mean / self.lm_weight))

        @cache
        def score_phones(phones: Phones) -> float:
            labels = np.array([lang.phone_ids[phone] for phone in phones], np.int64)
            return sum(log_likelihood(own, labels) for own in probabilities) / len(each)

        return mean, lambda words: score_words(tuple(words))

    def recentred(self, utterances: Sequence[Features]) -> Self:
        from lipcue.nnet.weights import weights_of

        return replace(self, ensemble=tuple(map(weights_of, self._recentred(utterances))))

    def _recentred(self, utterances: Sequence[Features]) -> list[SequenceNetwork]:
        from lipcue.nnet.weights import with_weights

        shape, networks = (self.layout.widths, self.topology.unit_count), []
        moments = stream_moments(utterances, self.layout.names)
        for weights in self.ensemble:
            networks.append(with_weights(self.architecture.network(*shape), deepcopy(weights)))
            for whitening, stream in zip(networks[-1].whitenings, moments.values(), strict=True):
                whitening.mean.numpy()[:] = stream.mean
        return networks

    def adapted(self, utterances: Labelled, lang: Lang, scratch: Path) -> Self:
        from lipcue.nnet.sequence_training import SequenceTraining
        from lipcue.nnet.weights import weights_of

        recordings = [features for features, _ in utterances]
        sentences = [
            Sentence(n, len(features), tuple(words))
            for n, (features, words) in enumerate(utterances)
        ]
        options, ensemble = _adaptation_options(len(sentences)), []
        for weights, network in zip(self.ensemble, self._recentred(recordings), strict=True):
            seed = zlib.crc32(weights[max(weights)].tobytes())  # its own, whichever job it is in
            own = replace(options, seed=seed)
            training = SequenceTraining(
                sentences, recordings.__getitem__, self.layout, lang, own, logging.DEBUG
            )
            trained = training.run(partial(deepcopy, network), scratch / str(seed))
            ensemble.append(weights_of(trained))
        return replace(self, ensemble=tuple(ensemble))


def _adaptation_options(sentences: int) -> SequenceOptions:
    """More sentences bear larger batches and bolder steps."""
    batch_size, is_corpus = min(max(sentences // 10, 4), 12), sentences > _CORPUS
    return SequenceOptions(
        epochs=_CORPUS_PASSES if is_corpus else max(_PASSES, math.ceil(_FEWEST_SEEN / sentences)),
        muon_rate=0.002 * math.sqrt(batch_size * min(sentences / 40, 1)),
        adam_rate=0.002,
        weight_decay=0.1 if is_corpus else 0,
        batch_size=batch_size,
        auxiliary_weight=0,
    )
