"""Builds decoding graphs with kaldifst, as Kaldi's HCLG, for a scorer's own topology."""

import itertools
import math
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import kaldifst
import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import LipcueError
from lipcue.hmm.graph import END, HUB, Graph
from lipcue.hmm.topology import BLANK, Topology
from lipcue.lang import grammar, ngram
from lipcue.lang.lang import SILENCE_ID, Lang
from lipcue.lang.lexicon import Onset
from lipcue.lang.ngram import START_ID, Ngrams

Fst = Any
_Arc = tuple[int, int, int, int, float]  # source, target, input, output, cost
# The binary form of OpenFst's ConstFst, after its header.
_STORED_STATE = np.dtype([("final", "f4"), ("first", "u4"), ("arcs", "u4"), ("epsilons", "u4", 2)])
_STORED_ARC = np.dtype([("input", "i4"), ("output", "i4"), ("cost", "f4"), ("target", "i4")])


def free_loop(lang: Lang) -> Fst:
    """Any word may follow any other, all equally likely."""
    labels = [label for label, word in enumerate(lang.words, 1) if not lang.is_silent(word)]
    return _compile([(0, 0, label, label, math.log(len(labels))) for label in labels], finals=[0])


def from_grammar(path: Path, lang: Lang) -> Fst:
    labels: dict[str | None, int] = {word: label for label, word in enumerate(lang.words, 1)}
    labels[None] = 0
    arcs = grammar.read_grammar(path, lang.lexicon)
    fst = _compile([(a, b, labels[w], labels[w], 0) for a, b, w in arcs], [grammar.FINAL_STATE])
    _simplify(fst)
    return fst


def from_ngrams(model: Ngrams, lang: Lang) -> Fst:
    """Kaldi's G: a state for each history, which backs off on the label after the last word.

    N-grams with a word that the lexicon lacks are left out.
    """
    labels = {word: label for label, word in enumerate(lang.words, 1)}
    costs, backoff_costs = (-math.log(10) * scores for scores in model.trie[-2:])
    histories, final = len(model.backoffs), model.bounds[-1] + 1

    def state(entry: int) -> int:
        """0 is the start. An n-gram of the highest order is forgotten but for its suffix."""
        return 1 + (entry if entry < histories else int(model.suffixes[entry]))

    arcs: list[_Arc] = [(0, state(START_ID + 1), 0, 0, 0)]
    for entry, cost in list(enumerate(backoff_costs.tolist()))[1:]:
        arcs.append((state(entry), state(model.suffixes[entry]), len(labels) + 1, 0, cost))
    for entry, history in list(enumerate(model.parents().tolist()))[1:]:
        word, cost = model.vocabulary[model.last_words[entry]], float(costs[entry])
        if word == ngram.END:
            arcs.append((state(history), final, 0, 0, cost))
        elif word in labels:
            arcs.append((state(history), state(entry), labels[word], labels[word], cost))
    fst = _compile(arcs, finals=[final])
    kaldifst.rmepsilon(fst)
    return fst


def decoding_graph(words: Fst, lang: Lang, topology: Topology) -> Graph:
    """Expands an acceptor of words, with back-off on the label after the last word."""
    lexicon, markers = lexicon_fst(lang, with_silence=not topology.is_ctc)
    phones = _compose(lexicon, words)
    _simplify(phones)
    if not phones.num_states:
        raise LipcueError("the language model or grammar allows no sentence")
    if topology.is_ctc:
        units = _compose(_ctc(len(lang.phones), markers), phones)
    else:
        width = 3 if topology.has_context.any() else 1
        in_context, meanings = kaldifst.compose_context(markers, width, width // 2, phones)
        units = _compose(_hmms(meanings, topology), in_context)
        _simplify(units)
    return _to_graph(units, topology.unit_count)


def lexicon_fst(lang: Lang, with_silence: bool) -> tuple[Fst, list[int]]:
    """Returns L, from phones to words, and its markers: back-off, then those for homophones."""
    lexicon, new_states = lang.lexicon.entries(), itertools.count(2)
    # Between two words, the states know the Onset of the second.
    onsets = sorted({Onset.OTHER, *(entry.onset for entry in lexicon.values())})
    before_word, after_word = ({onset: next(new_states) for onset in onsets} for _ in range(2))
    start, end = 0, 1
    silence, backoff, word_backoff = SILENCE_ID + 1, len(lang.phones) + 1, len(lang.words) + 1
    at_ends = lang.options.silence_at_ends if with_silence else 0
    between = lang.options.silence_between if with_silence else 0
    arcs: list[_Arc] = [
        (source, target, label, 0, -math.log(chance))
        for source, target, pause in (
            *((start, before_word[onset], at_ends) for onset in onsets),
            *((after_word[onset], before_word[onset], between) for onset in onsets),
            (after_word[Onset.OTHER], end, at_ends),
        )
        for label, chance in ((silence, pause), (0, 1 - pause))
        if chance > 0
    ]
    arcs += [(start, end, silence if with_silence else 0, 0, 0)]
    arcs += [(state, state, backoff, word_backoff, 0) for state in (*before_word.values(), end)]

    variants = [
        (label, entry.onset, chances, tuple(lang.phone_ids[phone] + 1 for phone in phones))
        for label, entry in enumerate(lexicon.values(), 1)
        for phones, chances in entry.variants.items()
    ]
    if not with_silence:
        variants = [(w, o, c, tuple(p for p in said if p != silence)) for w, o, c, said in variants]
    spellings = Counter(phones for *_, phones in variants)
    prefixes = {phones[:length] for phones in spellings for length in range(len(phones))}
    marked = Counter[tuple[int, ...]]()
    for label, own_onset, chances, phones in variants:
        inputs = phones
        if spellings[phones] > 1 or phones in prefixes or silence in phones:
            marked[phones] += 1
            inputs = (*phones, backoff + marked[phones])
            if phones[:1] == (silence,):  # tells this word's silence from an optional one
                inputs = (inputs[-1], *inputs)
        for onset in filter(chances.__getitem__, onsets):
            ends, cost = (before_word[own_onset], after_word[onset]), -math.log(chances[onset])
            arcs += _path(*ends, inputs, label, cost, new_states)
    markers = list(range(backoff, backoff + max(marked.values(), default=0) + 1))
    return _compile(arcs, finals=[end]), markers


def _hmms(meanings: list[list[int]], topology: Topology) -> Fst:
    """Returns H, from units to phones in context. A marker keeps a label above every unit's."""
    phones = {label: window for label, window in enumerate(meanings) if sum(window) > 0}
    # A monophone's window has one label, which then stands for both its neighbours too.
    windows = np.array([window * (3 // len(window)) for window in phones.values()])
    left, centre, right = np.maximum(windows - 1, SILENCE_ID).T
    markers = [label for label in range(1, len(meanings)) if label not in phones]
    first_marker = topology.unit_count + 1
    arcs: list[_Arc] = [(0, 0, first_marker + n, label, 0) for n, label in enumerate(markers)]
    # Triphones with the same units share all states but the first, which keeps H small.
    tails: dict[tuple[int, ...], int] = {(): 0}
    for label, units in zip(
        phones, (topology.table[left, centre, right] + 1).tolist(), strict=True
    ):
        for place in range(len(units) - 1, 0, -1):
            if (tail := tuple(units[place:])) not in tails:
                tails[tail] = len(tails)
                arcs.append((tails[tail], tails[tail[1:]], tail[0], 0, 0))
        arcs.append((0, tails[tuple(units[1:])], units[0], label, 0))
    return _compile(arcs, finals=[0])


def _ctc(phone_count: int, markers: list[int]) -> Fst:
    """Returns T, from units to phones. State n > 0 follows a frame of the unit with label n."""
    labels, blank = range(1, phone_count + 1), BLANK + 1
    arcs: list[_Arc] = [
        (state, label, label, 0 if label == blank else label, 0)
        for state in (0, *labels)
        for label in labels
        if label != state
    ]
    arcs += [(state, state, marker, marker, 0) for state in (0, *labels) for marker in markers]
    return _compile(arcs, finals=labels)


def _to_graph(fst: Fst, unit_count: int) -> Graph:
    """Moves units from the FST's arcs onto the graph's nodes.

    An entrance is a state of the FST together with the unit of an arc into it. A state with one
    entrance takes that unit. Any other becomes a hub, and each of its entrances that has a unit
    gets a node of its own, which leads on to the hub.

    The nodes are: 0, a start that nothing enters; the FST's states, each moved up by one; the
    entrances' own nodes; and the end.
    """
    final_costs, sources, arcs = _arrays(fst)
    state_count = len(final_costs)
    arc_units = np.where(arcs["input"] > unit_count, HUB, arcs["input"] - 1)  # markers have none

    # One more arc leads from our start to the FST's.
    targets, arc_units = np.append(arcs["target"], fst.start), np.append(arc_units, HUB)
    # A state and a unit are packed in one number for np.unique. HUB is -1, so units count from it.
    packed = targets.astype(np.int64) * (unit_count + 1) + (arc_units - HUB)
    entrances, entrance_of_arc = np.unique(packed, return_inverse=True)
    states, units = np.divmod(entrances, unit_count + 1)
    units += HUB

    is_only_entrance = np.bincount(states)[states] == 1
    needs_node = ~is_only_entrance & (units != HUB)
    state_units = np.full(state_count, HUB)
    state_units[states[is_only_entrance]] = units[is_only_entrance]
    own_nodes = 1 + state_count + np.arange(needs_node.sum())
    node_of_entrance = states + 1
    node_of_entrance[needs_node] = own_nodes

    final_states = np.flatnonzero(np.isfinite(final_costs))
    end = np.full_like(final_states, 1 + state_count + len(own_nodes))
    # In order: the FST's arcs, the one from our start, those on to hubs, and those to the end.
    free = np.zeros(1 + len(own_nodes), np.int32)
    return Graph.from_arcs(
        np.concatenate([[HUB], state_units, units[needs_node], [END]]),
        np.concatenate([sources + 1, [0], own_nodes, final_states + 1]),
        np.concatenate([node_of_entrance[entrance_of_arc], states[needs_node] + 1, end]),
        np.concatenate([-arcs["cost"], free, -final_costs[final_states]]),
        np.concatenate([arcs["output"], free, np.zeros_like(final_states)]),
    )


def _arrays(fst: Fst) -> tuple[Floats, Ints, Any]:
    """Returns the final costs, and each arc's source and fields, with no Python loop over arcs."""
    with tempfile.NamedTemporaryFile() as file:
        if not kaldifst.StdConstFst(fst).write(file.name):
            raise OSError(f"cannot write {file.name}; is the disk full?")
        content = Path(file.name).read_bytes()
    # The magic number, two counted strings, version, flags, properties, start, states and arcs.
    header = 4 + (4 + len("const")) + (4 + len("standard")) + 4 + 4 + 8 + 8 + 8 + 8
    states = np.frombuffer(content, _STORED_STATE, fst.num_states, header)
    arcs = np.frombuffer(content, _STORED_ARC, offset=header + states.nbytes)
    return states["final"], np.repeat(np.arange(len(states)), states["arcs"]), arcs


def _path(
    source: int, target: int, inputs: tuple[int, ...], output: int, cost: float, new: Iterator[int]
) -> Iterator[_Arc]:
    for label in inputs[:-1]:
        yield source, (source := next(new)), label, output, cost
        output, cost = 0, 0
    yield source, target, inputs[-1], output, cost


def _compile(arcs: Iterable[_Arc], finals: Iterable[int]) -> Fst:
    lines = ["%d %d %d %d %r\n" % arc for arc in arcs]  # noqa: UP031
    fst = kaldifst.compile(
        "".join([*lines, *(f"{s}\n" for s in finals)]), keep_state_numbering=True
    )
    fst.start = 0
    return fst


def _compose(left: Fst, right: Fst) -> Fst:
    kaldifst.arcsort(left, "olabel")
    kaldifst.arcsort(right, "ilabel")
    return kaldifst.compose(left, right)


def _simplify(fst: Fst) -> None:
    kaldifst.determinize_star(fst, delta=1e-5)
    kaldifst.minimize_encoded(fst, delta=1e-5)
