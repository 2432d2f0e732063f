"""Scorers: what turns an utterance's streams into log scores for each frame and unit."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.streams import Features, Layout
from lipcue.hmm.alignment import Aligned, Alignment
from lipcue.hmm.likelihoods import Scores
from lipcue.hmm.search import Search
from lipcue.hmm.topology import Topology
from lipcue.hmm.transcript import NO_WORD, transcript_graph
from lipcue.lang.lang import Lang

ALIGNMENT_BEAM = 30.0  # in the graph's units, as every beam of the search is
Labelled = Sequence[tuple[Features, Sequence[str]]]
Rescorer = Callable[[Sequence[str]], float]


class Scorer(ABC):
    """A subclass is a registered, frozen dataclass with at least these two fields."""

    topology: Topology
    layout: Layout  # of the features that it reads

    @abstractmethod
    def scores(self, features: Features) -> Floats:
        """Returns (frames, units), one frame every `frame_shift`."""

    def scores_on_demand(self, features: Features) -> Scores:
        """For one search, which may be spared the units that its beam never reaches."""
        return self.scores(features)

    @property
    def frame_shift(self) -> float:
        return self.layout.frame_shift

    @property
    def transitions(self) -> Floats:
        """(units, 2): the log probabilities of staying in a state and of leaving it."""
        return np.zeros((self.topology.unit_count, 2))

    @property
    def lm_weight(self) -> float:
        """What its scores are divided by, until a better value is tuned."""
        return 1.0

    @property
    def weights(self) -> dict[str, float]:
        """Its stream weights, if it has any."""
        return {}

    def with_weights(self, weights: Mapping[str, float]) -> Self:
        raise LipcueError("this model has no stream weights to set")

    @property
    def candidates(self) -> int:
        """How many hypotheses the search should hand to `rescorer`."""
        return 1

    def rescorer(self, features: Features, lang: Lang) -> Rescorer | None:
        """A function from words to an acoustic score that replaces the search's own."""
        return None

    def for_search(self, features: Features, lang: Lang) -> tuple[Floats, Rescorer | None]:
        """Its scores and its rescorer, for which some can share the work."""
        return self.scores(features), self.rescorer(features, lang)

    def with_blank_penalty(self, penalty: float) -> Self:
        """A CTC network's copy whose blank scores less by so much. Others have no blank."""
        return self

    def phone_posteriors(self, features: Features) -> Floats:
        """Returns (frames, phones). Each frame is judged alone, with all phones equally likely."""
        return self.posteriors_from(self.scores(features))

    def posteriors_from(self, scores: Floats) -> Floats:
        if not self.topology.is_ctc:
            units = self.topology.units_of_phones
            scores = np.column_stack([scores[:, own].max(axis=1) for own in units]) / self.lm_weight
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def recentred(self, utterances: Sequence[Features]) -> Self:
        """A first step towards a new speaker that needs no alignment, and so no lead times."""
        return self

    def adapted(self, utterances: Labelled, lang: Lang, scratch: Path) -> Self:
        """A copy fitted to a few utterances of a new speaker."""
        raise LipcueError("this kind of model cannot be adapted")

    def members(self) -> list[Self]:
        """An ensemble's parts, which can be adapted side by side."""
        return [self]

    def joined(self, others: Sequence[Self]) -> Self:
        """The ensemble of this member and those."""
        return self

    def align(
        self,
        features: Features,
        words: Sequence[str],
        lang: Lang,
        beam: float = ALIGNMENT_BEAM,
        scores: Floats | None = None,
    ) -> Aligned:
        """Give it the features' `scores` if they are at hand."""
        transcript = transcript_graph(words, lang, self.topology)
        searched = self.scores_on_demand(features) if scores is None else scores
        transcript.require_frames(searched.shape[0])
        search = Search(transcript.graph, self.transitions, 1 / self.lm_weight)
        [path] = search.paths(searched, beam, max_active=len(transcript.graph.units))

        states, durations = path.labels[:-1], np.diff(path.frames)
        alignment = Alignment(transcript.phones[states], transcript.places[states], durations)
        times = alignment.boundaries(features.offset, self.frame_shift).tolist()
        spans: dict[int, tuple[float, float]] = {}
        for word, start, end in zip(
            transcript.words[states].tolist(), times, times[1:], strict=False
        ):
            spans[word] = (spans[word][0] if word in spans else start, end)
        return Aligned(
            alignment,
            alignment.segments(lang.phones, features.offset, self.frame_shift),
            [Segment(words[word], *span) for word, span in spans.items() if word != NO_WORD],
            path.score,
        )
