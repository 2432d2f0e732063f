"""Viterbi beam search, for the best path or the N best label sequences."""

from typing import NamedTuple

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.hmm import token_passing
from lipcue.hmm.graph import Graph
from lipcue.hmm.likelihoods import Scores, ScoresOnDemand
from lipcue.hmm.token_passing import Beam, Pruning
from lipcue.hmm.word_scores import WordScores

_WIDENINGS = (1, 2, 4, 16)
_HISTORIES = 16  # kept in one state of the graph, when n-grams tell them apart
_MISFIT = "the graph has units that the model does not score; copy the model again"


class Path(NamedTuple):
    labels: Ints
    frames: Ints  # where each label was met
    score: float  # the scaled acoustic score plus graph_score
    graph_score: float  # the graph's weights and the words' scores, less the penalties


class Search:
    """Maximises scale * (frame and transition scores) + graph weights - penalty * labels.

    Given `word_scores`, it adds those of each label as it is met.
    """

    def __init__(
        self,
        graph: Graph,
        transitions: Floats,
        scale: float = 1.0,
        penalty: float = 0.0,
        word_scores: WordScores | None = None,
    ) -> None:
        """`transitions` is (units, 2): the log probabilities of staying and of leaving."""
        self.first, self.scale, self.units = graph.first, float(scale), graph.units.max() + 1
        if transitions.shape[1:] != (2,) or len(transitions) < self.units:
            raise LipcueError(_MISFIT)
        self.ngrams = word_scores.for_kernels() if word_scores else None
        self.arcs = token_passing.weigh_arcs(
            graph.units, graph.first, graph.targets, graph.weights, graph.labels,
            (scale * transitions).astype(np.float32), float(penalty),
        )  # fmt: skip

    def start(self, beam: float, max_active: int, count: int = 1) -> Running:
        return Running(self, Pruning(float(beam), int(max_active), count > 1), count)

    def paths(self, scores: Scores, beam: float, max_active: int, count: int = 1) -> list[Path]:
        """The best paths with different labels, best first. Tries wider if none reaches the end."""
        if not scores.shape[0]:
            raise UtteranceError("the model gives it no scores")
        for widening in _WIDENINGS:
            running = self.start(beam * widening, max_active * widening, count)
            running.accept(scores)
            if paths := running.finish():
                return paths
        raise UtteranceError(
            f"no path through the graph fits its {scores.shape[0]} frames, even with a beam of "
            f"{beam * _WIDENINGS[-1]:g}; check the recording against its transcript or grammar"
        )


class Running:
    """The search of one utterance. However its frames are divided, the result is the same."""

    def __init__(self, search: Search, pruning: Pruning, count: int) -> None:
        self._search, self._pruning, self._count = search, pruning, count
        width = max(count, _HISTORIES) if search.ngrams else count
        self._beam = Beam.at_start(len(search.first) - 1, width)
        self._scores: Scores = np.zeros((0, search.units), np.float32)

    def accept(self, scores: Scores) -> None:
        """Takes the next frames."""
        if not isinstance(scores, ScoresOnDemand):
            scores = np.ascontiguousarray(scores, np.float32)
            if not scores.max(initial=0) < np.inf:
                raise UtteranceError("the model gives it scores that are no numbers")
        if len(scores.shape) != 2 or scores.shape[1] < self._search.units:
            raise LipcueError(_MISFIT)
        self._scores = scores
        self._pass_tokens(scores.shape[0], finishing=False)

    def partial(self) -> Path | None:
        """The best path so far, wherever it ends. None if no path fits the frames."""
        return next(iter(self._best_paths(1)), None)

    def finish(self) -> list[Path]:
        """The paths that reach the graph's end, best first. It takes no frames after this."""
        self._pass_tokens(1, finishing=True)
        return self._best_paths(self._count)

    def _pass_tokens(self, frames: int, finishing: bool) -> None:
        search, done = self._search, 0
        inputs = (search.first, search.arcs, search.ngrams, self._scores, search.scale)
        while True:
            done = token_passing.advance(
                *inputs, done, frames, self._pruning, finishing, self._beam
            )
            if done == frames:
                return
            self._beam = self._beam.with_room()

    def _best_paths(self, count: int) -> list[Path]:
        return [
            Path(*self._beam.trace(token), float(token["score"]), float(token["graph"]))
            for token in self._beam.best_tokens()[:count]
        ]
