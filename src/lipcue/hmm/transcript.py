"""The graph of one transcript, with its optional silences and alternative pronunciations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lipcue.core.arrays import Bools, Ints
from lipcue.core.compiled import kernel
from lipcue.core.errors import UtteranceError
from lipcue.hmm.graph import END, HUB, Graph
from lipcue.hmm.topology import Topology
from lipcue.lang.lang import SILENCE_ID, Lang

NO_WORD = -1
_Frontier = list[tuple[int, float]]  # the nodes that the next phone may follow, with chances


@dataclass(frozen=True)
class TranscriptGraph:
    """No arc leads backwards, and an arc's label is the state that it enters."""

    graph: Graph
    phones: Ints  # for each state
    places: Ints  # its place in its phone's HMM
    words: Ints  # the place of its word in the transcript, or NO_WORD
    shortest: int  # frames

    def require_frames(self, frames: int) -> None:
        if frames < self.shortest:
            raise UtteranceError(
                f"its transcript needs {self.shortest} frames but it has {frames}; "
                "check that the two belong together"
            )


def transcript_graph(words: Sequence[str], lang: Lang, topology: Topology) -> TranscriptGraph:
    network = _PhoneNetwork(words, lang, topology.is_ctc)
    phones, size = np.array(network.phones), topology.table.shape[-1]
    sources, targets = np.array(network.sources), np.array(network.targets)
    models, joins, depth = _in_context(phones, topology.has_context[phones], sources, targets)
    nodes, lefts, rights = models.T
    units = topology.table[lefts, phones[nodes], rights]
    inner = np.flatnonzero(np.arange(1, units.size + 1) % size) + 1
    entered = np.concatenate([inner + 1, joins[:, 1] * size + 1])
    graph = Graph.from_arcs(
        np.concatenate([[HUB], units.ravel(), [END]]),
        np.concatenate([inner, (joins[:, 0] + 1) * size]),
        entered,
        np.concatenate([np.zeros(len(inner)), np.array(network.weights)[joins[:, 2]]]),
        entered,
    )
    model, place = np.divmod(np.arange(-1, units.size), size)
    node = nodes[model]
    return TranscriptGraph(graph, phones[node], place, np.array(network.words)[node], depth * size)


class _PhoneNetwork:
    """Nodes are phones, between a first and a last node that stand for the utterance's ends."""

    def __init__(self, words: Sequence[str], lang: Lang, ctc: bool) -> None:
        self.phones, self.words = [SILENCE_ID], [NO_WORD]
        self.sources: list[int] = []
        self.targets: list[int] = []
        self.weights: list[float] = []
        at_ends = 0 if ctc else lang.options.silence_at_ends
        between = 0 if ctc else lang.options.silence_between
        frontier: _Frontier = [(0, 1.0)]
        for place, pronunciations in enumerate(lang.in_sentence(words)):
            frontier = self._maybe_silence(frontier, between if place else at_ends)
            ends = []
            for probability, phones in pronunciations:
                chain = [(node, chance * probability) for node, chance in frontier]
                for phone in map(lang.phone_ids.__getitem__, phones):
                    if not (ctc and phone == SILENCE_ID):
                        chain = self._add(self._blank(chain, phone) if ctc else chain, phone, place)
                ends += chain
            frontier = ends
        if ctc:
            frontier = self._blank(frontier, -1)
        else:
            frontier = self._maybe_silence(frontier, at_ends if words else 1)
        self._add(frontier, SILENCE_ID, NO_WORD)

    def _add(self, frontier: _Frontier, phone: int, word: int, factor: float = 1.0) -> _Frontier:
        added = len(self.phones)
        self.phones.append(phone)
        self.words.append(word)
        for node, chance in frontier:
            self.sources.append(node)
            self.targets.append(added)
            self.weights.append(math.log(chance * factor))
        return [(added, 1.0)]

    def _maybe_silence(self, frontier: _Frontier, pause: float) -> _Frontier:
        passed = [(node, chance * (1 - pause)) for node, chance in frontier if pause < 1]
        return passed + (self._add(frontier, SILENCE_ID, NO_WORD, pause) if pause else [])

    def _blank(self, frontier: _Frontier, coming: int) -> _Frontier:
        """CTC may put a blank anywhere, and must put one between a phone and itself."""
        unlike = [(node, chance) for node, chance in frontier if self.phones[node] != coming]
        return unlike + self._add(frontier, SILENCE_ID, NO_WORD)


@kernel
def _in_context(
    phones: Ints, has_context: Bools, sources: Ints, targets: Ints
) -> tuple[Ints, Ints, int]:
    """Gives a node one HMM for each way in and way out, if its neighbours matter.

    Returns each HMM's (node, left phone, right phone); the joins between HMMs as (from, to, arc),
    from -1 for the start to one past the last for the end; and the fewest HMMs on any path.
    """
    ways, way_of = np.zeros((len(phones), 2), np.int64), np.zeros((len(sources), 2), np.int64)
    depths = np.full(len(phones), len(phones))
    depths[0] = 0
    for arc in range(len(sources)):
        depths[targets[arc]] = min(depths[targets[arc]], depths[sources[arc]] + 1)
        for side, node in enumerate((targets[arc], sources[arc])):
            if has_context[node] and 0 < node < len(phones) - 1:
                way_of[arc, side] = ways[node, side]
                ways[node, side] += 1
    ins, outs = np.maximum(ways[:, 0], 1), np.maximum(ways[:, 1], 1)
    # Loops, since a kernel that calls cumsum or sum imports SciPy whenever it loads.
    first, join_count = np.full(len(phones), -1), 0
    for node in range(1, len(phones)):
        first[node] = first[node - 1] + ins[node - 1] * outs[node - 1]
    for arc in range(len(sources)):
        join_count += ins[sources[arc]] * outs[targets[arc]]
    models = np.full((first[-1], 3), SILENCE_ID)
    joins, count = np.empty((join_count, 3), np.int64), 0
    for arc in range(len(sources)):
        source, target = sources[arc], targets[arc]
        for way_in in range(ins[source]):
            before = first[source] + way_in * outs[source] + way_of[arc, 1]
            for way_out in range(outs[target]):
                after = first[target] + way_of[arc, 0] * outs[target] + way_out
                joins[count, 0], joins[count, 1], joins[count, 2] = before, after, arc
                count += 1
                if before >= 0:
                    models[before, 2] = phones[target]
                if after < len(models):
                    models[after, 0], models[after, 1] = target, phones[source]
    return models, joins, depths[-1] - 1
