"""Decoding: a scorer, a graph built for it, and the values that balance the two."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, NamedTuple, Self

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError
from lipcue.core.options import POSITIVE, SIGNED
from lipcue.core.registry import register
from lipcue.core.storage import require
from lipcue.data.streams import Features
from lipcue.hmm.confidence import Calibration
from lipcue.hmm.graph import Graph
from lipcue.hmm.lexicon_tree import lexicon_graph
from lipcue.hmm.likelihoods import Scores
from lipcue.hmm.scorer import Rescorer, Scorer
from lipcue.hmm.search import Path, Running, Search
from lipcue.hmm.topology import Topology
from lipcue.hmm.word_scores import WordScores
from lipcue.lang.lang import Lang

_LANGUAGE_FACTOR = 2.4
# A network is far too sure that a hurried cue was no cue, and a word cannot do without its phones.
_LANGUAGE_BLANK_PENALTY = 3.0


@register("decoding_graph")
@dataclass(frozen=True)
class DecodingGraph:
    """Either a graph that holds its language model, or the word scores for the lexicon's tree."""

    graph: Graph | None
    lang: Lang
    topology: Topology
    word_scores: WordScores | None = None

    def validate(self) -> None:
        require(self.lang.phones == self.topology.phones, "its lexicon is for other phones")
        if self.graph:
            self.graph.require_sound(self.topology.unit_count, len(self.lang.lexicon))
        labels = len(self.word_scores.ids) if self.word_scores else 0
        require(labels == len(self.lang.lexicon) + 1 or (self.graph and not labels), "no words")

    def lm_weight_for(self, scorer: Scorer) -> float:
        """Until one is tuned. A language's n-grams say far more than those of phones do."""
        return scorer.lm_weight * (_LANGUAGE_FACTOR if self.is_language else 1)

    @property
    def is_language(self) -> bool:
        return bool(self.word_scores and self.lang.language)

    def scorer_for(self, scorer: Scorer, options: SearchOptions) -> Scorer:
        """As the search reads it."""
        usual = _LANGUAGE_BLANK_PENALTY if self.is_language else 0.0
        penalty = usual if options.blank_penalty is None else options.blank_penalty
        scorer = scorer.with_weights(options.stream_weights) if options.stream_weights else scorer
        return scorer.with_blank_penalty(penalty) if penalty else scorer

    def with_tree(self) -> Self:
        """For several decoders to share. One alone needs the tree only while it starts."""
        if self.graph or not self.word_scores:
            return self
        return replace(self, graph=lexicon_graph(self.lang, self.topology, self.word_scores))


@dataclass(frozen=True)
class SearchOptions:
    """What is not given comes from tuning, if the graph was tuned, and otherwise from the model."""

    lm_weight: Annotated[float | None, "what the model's scores are divided by", POSITIVE] = None
    insertion_penalty: Annotated[
        float | None, "cost of each word; as in Kaldi, more gives fewer insertions", SIGNED
    ] = None
    stream_weights: Annotated[Mapping[str, float] | None, "in place of the model's own"] = None
    beam: Annotated[float, "pruning beam; a heavy LM weight narrows it", POSITIVE] = 13.0
    max_active: Annotated[int, "most states kept in a frame", POSITIVE] = 7000
    blank_penalty: Annotated[
        float | None, "cost of a CTC network's blank; more gives fewer deletions", SIGNED
    ] = None
    calibration: Calibration | None = None  # of the confidences, which comes from tuning alone

    def filled_from(self, tuned: Self) -> Self:
        unset = {name: vars(tuned)[name] for name, value in vars(self).items() if value is None}
        return replace(self, **unset)


class Hypothesis(NamedTuple):
    words: list[str]
    score: float


class Decoder:
    def __init__(self, scorer: Scorer, graph: DecodingGraph, options: SearchOptions) -> None:
        if not graph.topology.same_as(scorer.topology):
            raise LipcueError("the graph was built for another model; run steps/mkgraph.sh again")
        self.scorer = graph.scorer_for(scorer, options)
        self.lang, self.options, self.is_language = graph.lang, options, graph.is_language
        usual_weight = graph.lm_weight_for(self.scorer)
        self.lm_weight = options.lm_weight or usual_weight
        # A heavy LM weight flattens the frames' scores, so the same beam would keep far more paths.
        self._beam = options.beam * min(1, usual_weight / self.lm_weight) ** 0.5
        penalty = options.insertion_penalty or 0.0
        searched = graph.with_tree().graph
        assert searched
        self._search = Search(
            searched, self.scorer.transitions, 1 / self.lm_weight, penalty, graph.word_scores
        )

    def decode(self, features: Features, count: int = 1) -> list[Hypothesis]:
        """Up to `count` hypotheses, best first."""
        if self.scorer.candidates > 1:
            return self.search(*self.scorer.for_search(features, self.lang), count)
        rescore = self.scorer.rescorer(features, self.lang)
        return self.search(self.scorer.scores_on_demand(features), rescore, count)

    def search(self, scores: Scores, rescore: Rescorer | None, count: int = 1) -> list[Hypothesis]:
        wanted = self.scorer.candidates if rescore else count
        hypotheses = []
        for path in self._search.paths(scores, self._beam, self.options.max_active, wanted):
            words = self.words_of(path)
            score = path.graph_score + rescore(words) / self.lm_weight if rescore else path.score
            hypotheses.append(Hypothesis(words, score))
        return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score)[:count]

    def start(self) -> Decoding:
        return Decoding(self, self._search.start(self._beam, self.options.max_active))

    def words_of(self, path: Path) -> list[str]:
        words = (self.lang.words[label - 1] for label in path.labels.tolist())
        return [word for word in words if not self.lang.is_silent(word)]


@dataclass(frozen=True)
class Decoding:
    """One utterance, whose scores come a few frames at a time."""

    decoder: Decoder
    running: Running

    def accept(self, scores: Floats) -> None:
        self.running.accept(scores)

    def partial(self) -> list[str]:
        """The best words so far. Later frames may change them."""
        path = self.running.partial()
        return self.decoder.words_of(path) if path else []

    def finish(self, most_cost: float = math.inf) -> list[str]:
        """If the frames stop within a word, it gives those before.

        They are taken to, if ending the sentence there costs its score more than `most_cost`.
        """
        so_far, paths = self.running.partial(), self.running.finish()
        if so_far and paths and so_far.score - paths[0].score <= most_cost:
            return self.decoder.words_of(paths[0])
        return self.decoder.words_of(so_far) if so_far else []
