"""The graph of a large vocabulary: a prefix tree of its pronunciations, with no language model.

The search applies the n-grams when it meets a word's label, at the word's end. Until then a path
carries the best unigram score of the words that it may still become, which the label takes back.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.hmm.graph import END, HUB, Graph
from lipcue.hmm.topology import BLANK, STATES, Topology
from lipcue.hmm.word_scores import WordScores
from lipcue.lang.lang import SILENCE_ID, Lang
from lipcue.lang.lexicon import Onset

_LAST_NODE = 0  # it stands for the end of the utterance
# There is a junction before the words of each Onset, one before any word, and one at the start.
_BEFORE_ANY, _OPENING = len(Onset), len(Onset) + 1


class _Arcs(NamedTuple):
    sources: Ints
    targets: Ints
    weights: Floats
    labels: Ints

    @classmethod
    def of(
        cls,
        sources: Ints | int,
        targets: Ints | int,
        weights: Floats | np.floating | float = 0,
        labels: Ints | int = 0,
    ) -> _Arcs:
        columns = np.broadcast_arrays(*map(np.atleast_1d, (sources, targets, weights, labels)))
        return cls._make(
            map(np.asarray, columns, (np.int32, np.int32, np.float32, np.int32), strict=True)
        )

    @classmethod
    def joined(cls, parts: Sequence[_Arcs]) -> _Arcs:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def leaving(self, sources: Ints) -> tuple[Ints, _Arcs]:
        """Each arc that leaves any of them, with the place of its source among them."""
        order = np.argsort(self.sources, kind="stable")
        starts, stops = (np.searchsorted(self.sources[order], sources + n) for n in (0, 1))
        places = np.repeat(np.arange(len(sources)), stops - starts)
        # An arc's rank among those of its source is how far it lies past that source's first.
        ranks = np.arange(len(places)) - np.searchsorted(places, places)
        chosen = order[starts[places] + ranks]
        return places, _Arcs._make(column[chosen] for column in self)


@dataclass(frozen=True)
class _PhoneTree:
    """Each node is a phone. Words end at junctions, from which the next words begin."""

    phones: Ints
    steps: _Arcs  # from node to node
    exits: _Arcs  # from node to junction, with the word's label
    entries: _Arcs  # from junction to node


def lexicon_graph(lang: Lang, topology: Topology, scores: WordScores) -> Graph:
    expanded = _with_blanks if topology.is_ctc else _with_hmms
    units, arcs = expanded(_phone_tree(lang, scores, with_silence=not topology.is_ctc), topology)
    return Graph.from_arcs(units, *arcs)


def _phone_tree(lang: Lang, scores: WordScores, with_silence: bool) -> _PhoneTree:
    lexicon = lang.lexicon
    labels = np.repeat(np.arange(1, len(lexicon) + 1), np.diff(lexicon.first_variant))
    # The first nodes are _LAST_NODE, a root for each Onset, and the silences.
    roots = 1 + np.arange(len(Onset))
    silences = roots[-1] + 1 + np.arange(_OPENING + 3)
    phones, parents, levels, last_nodes = _prefixes(
        lang, roots[lexicon.onsets[labels - 1]], silences[-1] + 1, with_silence
    )

    is_possible = (last_nodes > silences[-1]) & np.isfinite(scores.shares[labels])
    # A variant that is said alike before any word needs one exit, and not one for each Onset.
    chances = lexicon.probabilities * is_possible[:, None]
    is_alike = (chances == chances[:, :1]).all(axis=1, keepdims=True)
    chances = np.hstack([chances * ~is_alike, chances[:, :1] * is_alike])
    variants, junctions = np.nonzero(chances)
    ends, labels = last_nodes[variants], labels[variants]
    weights = np.log(chances[variants, junctions]) + scores.shares[labels]
    outlook = np.full(len(phones), -np.inf, np.float32)
    np.maximum.at(outlook, ends, (weights + scores.alone()[labels]).astype(np.float32))
    for level in reversed(levels):
        np.maximum.at(outlook, parents[level], outlook[level])

    inner = np.flatnonzero(np.isfinite(outlook) & (parents > roots[-1]))
    steps = [_Arcs.of(parents[inner], inner, outlook[inner] - outlook[parents[inner]])]
    entries = []

    def join(junction: int, silence: int, pause: float, nodes: Ints, weights: Floats) -> None:
        pause = pause if with_silence else 0
        if pause < 1:
            entries.append(_Arcs.of(junction, nodes, weights + math.log(1 - pause)))
        if pause > 0 and len(nodes):
            entries.append(_Arcs.of(junction, silence, math.log(pause) + weights.max()))
            steps.append(_Arcs.of(silence, nodes, weights - weights.max()))

    *between, opening, closing, only = silences
    firsts = [np.flatnonzero(np.isfinite(outlook) & (parents == root)) for root in roots]
    any_first, end = np.concatenate(firsts), (np.array([_LAST_NODE]), np.zeros(1))
    for junction, nodes in enumerate([*firsts, any_first]):
        join(junction, between[junction], lang.options.silence_between, nodes, outlook[nodes])
    join(_OPENING, opening, lang.options.silence_at_ends, any_first, outlook[any_first])
    for junction in (Onset.OTHER, _BEFORE_ANY):
        join(junction, closing, lang.options.silence_at_ends, *end)
    join(_OPENING, only, 1, *end)
    exits = _Arcs.of(ends, junctions, weights - outlook[ends], labels)
    return _PhoneTree(phones, _Arcs.joined(steps), exits, _Arcs.joined(entries))


def _prefixes(
    lang: Lang, roots: Ints, reserved: int, with_silence: bool
) -> tuple[Ints, Ints, list[slice], Ints]:
    """Returns each node's phone and parent, the nodes at each depth, and each variant's last."""
    lexicon, size = lang.lexicon, len(lang.phones)
    phone_ids = np.array([lang.phone_ids[symbol] for symbol in lexicon.symbols], np.uint8)
    said, first_phone = phone_ids[lexicon.phones], lexicon.first_phone
    if not with_silence:
        first_phone = first_phone - np.searchsorted(np.flatnonzero(said == SILENCE_ID), first_phone)
        said = said[said != SILENCE_ID]
    lengths, reached, levels = np.diff(first_phone), roots.copy(), [slice(0, reserved)]
    nodes = [np.full(reserved, SILENCE_ID)]  # a node is its parent and its phone, in one number
    for depth in range(lengths.max()):
        going_on = np.flatnonzero(lengths > depth)
        extended = reached[going_on] * size + said[first_phone[going_on] + depth]
        distinct, places = np.unique(extended, return_inverse=True)
        reached[going_on] = levels[-1].stop + places
        levels.append(slice(levels[-1].stop, levels[-1].stop + len(distinct)))
        nodes.append(distinct)
    parents, phones = np.divmod(np.concatenate(nodes), size)
    return phones.astype(np.int32), parents.astype(np.int32), levels[1:], reached


class _States:
    """Numbers the graph's states as they are added, from the start."""

    def __init__(self) -> None:
        self.units: list[Ints] = [np.array([HUB])]

    def add(self, units: Ints | int, count: int | None = None) -> Ints:
        first = sum(map(len, self.units))
        self.units.append(np.asarray(units) if count is None else np.full(count, units))
        return np.arange(first, first + len(self.units[-1]), dtype=np.int32)


def _with_blanks(tree: _PhoneTree, topology: Topology) -> tuple[Ints, _Arcs]:
    """CTC may put a blank anywhere, and must put one between a phone and itself."""
    phones, steps, exits, entries = tree.phones, tree.steps, tree.exits, tree.entries
    size, states = len(topology.phones), _States()
    of_node = states.add(phones)
    goes_on, blank_of_step = np.unique(steps.sources, return_inverse=True)
    blank_after = states.add(BLANK, len(goes_on))
    # A junction has a blank, and a hub for each phone that a word may end in.
    junctions, last_phones = np.divmod(np.arange((_OPENING + 1) * size), size)
    hubs, blank_at = states.add(HUB, len(junctions)), states.add(BLANK, _OPENING + 1)
    [of_node[_LAST_NODE]] = states.add(END, 1)

    differ = phones[steps.sources] != phones[steps.targets]
    direct = _Arcs._make(column[differ] for column in steps)
    hub, next_words = entries.leaving(junctions)
    follows = (last_phones[hub] != phones[next_words.targets]) | (last_phones[hub] == BLANK)
    after_exit = hubs[exits.targets * size + phones[exits.sources]]
    arcs = [
        _Arcs.of(0, hubs[_OPENING * size + BLANK]),
        _Arcs.of(of_node[goes_on], blank_after),
        _Arcs.of(blank_after[blank_of_step], of_node[steps.targets], steps.weights),
        _Arcs.of(of_node[direct.sources], of_node[direct.targets], direct.weights),
        _Arcs.of(of_node[exits.sources], after_exit, exits.weights, exits.labels),
        _Arcs.of(hubs, blank_at[junctions]),
        _Arcs.of(
            hubs[hub[follows]], of_node[next_words.targets[follows]], next_words.weights[follows]
        ),
        _Arcs.of(blank_at[entries.sources], of_node[entries.targets], entries.weights),
    ]
    return np.concatenate(states.units, dtype=np.int32), _Arcs.joined(arcs)


def _with_hmms(tree: _PhoneTree, topology: Topology) -> tuple[Ints, _Arcs]:
    """A phone's HMM depends on the next phone, so it lies on the way into the next node.

    So a hub stands for a node whose phone is still to come, and for the phone before that.
    """
    phones, steps, exits, entries = tree.phones, tree.steps, tree.exits, tree.entries
    size, states = len(topology.phones), _States()
    as_context = np.arange(size) * topology.has_context.any()

    def key(nodes: Ints, lefts: Ints | int) -> Ints:
        return np.asarray(nodes.astype(np.int64) * size + as_context[lefts])

    entered = key(np.unique(entries.targets)[:, None], np.arange(size)).ravel()
    keys = np.unique(np.append(key(steps.targets, phones[steps.sources]), entered))
    nodes, lefts = np.divmod(keys, size)
    hubs = states.add(HUB, len(keys))

    # At a word's end, the node is forgotten but for its phone.
    at_exit, exits = exits.leaving(nodes)
    waiting = (exits.targets * size + phones[exits.sources]) * size + lefts[at_exit]
    waiting, junction_of_exit = np.unique(waiting, return_inverse=True)
    junctions, last_phones, last_lefts = np.unravel_index(waiting, (_OPENING, size, size))
    junction_hubs = states.add(HUB, len(waiting))
    _, openings = entries.leaving(np.array([_OPENING]))
    opened = hubs[np.searchsorted(keys, key(openings.targets, SILENCE_ID))]
    arcs = [
        _Arcs.of(0, opened, openings.weights),
        _Arcs.of(hubs[at_exit], junction_hubs[junction_of_exit], exits.weights, exits.labels),
    ]

    for sources, before, own, (place, onward) in (
        (hubs, lefts, phones[nodes], steps.leaving(nodes)),
        (junction_hubs, last_lefts, last_phones, entries.leaving(junctions)),
    ):
        units = topology.table[before[place], own[place], phones[onward.targets]]
        targets = hubs[np.searchsorted(keys, key(onward.targets, own[place]))]
        arcs += _shared_paths(_Arcs.of(sources[place], targets, onward.weights), units, states)
    arcs.append(_Arcs.of(hubs[nodes == _LAST_NODE], states.add(END, 1)))
    return np.concatenate(states.units, dtype=np.int32), _Arcs.joined(arcs)


def _shared_paths(ways: _Arcs, units: Ints, states: _States) -> list[_Arcs]:
    """Puts an HMM on each way. Those from one source share states for as long as they agree."""
    sources, weights, arcs, size = ways.sources, ways.weights, [], units.max(initial=0) + 1
    for place in range(STATES):
        keys = sources.astype(np.int64) * size + units[:, place]
        distinct, shared = np.unique(keys, return_inverse=True)
        best = np.full(len(distinct), -np.inf, np.float32)
        np.maximum.at(best, shared, weights)
        added = states.add(distinct % size)
        arcs.append(_Arcs.of(distinct // size, added, best))
        sources, weights = added[shared], weights - best[shared]
    return [*arcs, _Arcs.of(sources, ways.targets, weights)]
