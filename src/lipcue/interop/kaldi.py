"""Kaldi's text forms of a topology, a tree and a model. Kaldi counts phones from 1."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.files import write_lines
from lipcue.hmm.alignment import Alignment
from lipcue.hmm.compile_graph import lexicon_fst
from lipcue.hmm.mixtures import Mixtures
from lipcue.hmm.topology import LEFT, STATES, Topology, Tree
from lipcue.lang.lang import SILENCE_ID, Lang, symbol_table

STOCK_STAY = 0.75


@dataclass(frozen=True)
class TransitionModel:
    """Each (phone, place, unit), in order, has an id for its self-loop and one for its exit."""

    topology: Topology

    @cached_property
    def triples(self) -> Ints:
        return np.array(
            [
                (phone, place, unit)
                for phone, place in np.ndindex(len(self.topology.phones), STATES)
                for unit in np.unique(self.topology.table[:, phone, :, place])
            ]
        )

    def ids(self, alignment: Alignment) -> Ints:
        left, right = alignment.contexts()
        units = self.topology.table[left, alignment.phones, right, alignment.places]
        shape = (len(self.topology.phones), STATES, self.topology.unit_count)
        states = np.searchsorted(
            np.ravel_multi_index(tuple(self.triples.T), shape),
            np.ravel_multi_index((alignment.phones, alignment.places, units), shape),
        )
        ids = np.repeat(1 + 2 * states, alignment.durations)
        ids[np.cumsum(alignment.durations) - 1] += 1
        return ids

    def lines(self, transitions: Floats) -> Iterator[str]:
        yield "<TransitionModel>"
        yield from topology_lines(len(self.topology.phones))
        yield f"<Triples> {len(self.triples)}"
        yield from (f"{phone + 1} {place} {unit}" for phone, place, unit in self.triples.tolist())
        yield "</Triples>"
        yield f"<LogProbs> [ 0 {as_text(transitions[self.triples[:, 2]].ravel())} ] </LogProbs>"
        yield "</TransitionModel>"


def topology_lines(phone_count: int) -> Iterator[str]:
    yield "<Topology>\n<TopologyEntry>"
    yield f"<ForPhones> {as_text(range(1, phone_count + 1))} </ForPhones>"
    for state in range(STATES):
        arcs = f"<Transition> {state} {STOCK_STAY} <Transition> {state + 1} {1 - STOCK_STAY}"
        yield f"<State> {state} <PdfClass> {state} {arcs} </State>"
    yield f"<State> {STATES} </State>"
    yield "</TopologyEntry>\n</Topology>"


def tree_lines(topology: Topology) -> Iterator[str]:
    """An event's keys are its places in the window of phones, and -1 for the state."""
    tree, centre = topology.tree, int(any(topology.has_context))
    assert tree is not None

    def event_map(node: int) -> str:
        if node < 0:
            return f"CE {~node}"
        # Beyond an utterance's ends Kaldi has phone 0, where we have silence.
        questions = np.flatnonzero([tree.questions[node, SILENCE_ID], *tree.questions[node]])
        no, yes = map(event_map, tree.children[node].tolist())
        return (
            f"SE {0 if tree.sides[node] == LEFT else 2} [ {as_text(questions)} ]\n{{ {yes} {no} }}"
        )

    yield f"ContextDependency {2 * centre + 1} {centre} ToPdf"
    yield f"TE {centre} {len(tree.roots) + 1} ( NULL"
    for roots in tree.roots.tolist():
        yield f"TE -1 {STATES} ( {' '.join(map(event_map, roots))} )"
    yield ") EndContextDependency"


def read_tree(path: Path, phone_count: int) -> Tree:
    """Reads a tree that has a root for each state of each phone, and asks about neighbours."""
    tokens = iter(path.read_text().split()[4:])
    sides, questions, children = [], [], []

    def until(end: str) -> Any:
        return iter(tokens.__next__, end)

    def event_map(kind: str) -> Any:
        if kind == "CE":
            return ~int(next(tokens))
        if kind == "TE":
            _key, _size, _bracket = next(tokens), next(tokens), next(tokens)
            return [event_map(entry) for entry in until(")") if entry != "NULL"]
        key, _bracket, *phones, _close = until("{")
        yes, no = map(event_map, until("}"))
        sides.append(int(key) // 2)
        questions.append(np.isin(np.arange(1, phone_count + 1), list(map(int, phones))))
        children.append((no, yes))
        return len(sides) - 1

    roots = np.array(event_map(next(tokens))).reshape(phone_count, STATES)
    if not sides:
        return Tree.without_context(~roots)
    return Tree(roots, np.array(sides), np.array(questions), np.array(children))


def gmm_lines(mixtures: Mixtures) -> Iterator[str]:
    """What follows the transition model in a .mdl file. Kaldi computes the constants itself."""
    yield f"<DIMENSION> {mixtures.means.shape[1]} <NUMPDFS> {len(mixtures.sizes)}"
    for own in map(slice, mixtures.first[:-1], mixtures.first[1:], strict=True):
        precisions = 1 / mixtures.variances[own]
        yield f"<DiagGMM> <WEIGHTS> [ {as_text(mixtures.weights[own])} ] <MEANS_INVVARS> ["
        yield from map(as_text, mixtures.means[own] * precisions)
        yield "] <INV_VARS> ["
        yield from map(as_text, precisions)
        yield "] </DiagGMM>"


def write_lang(directory: Path, lang: Lang) -> None:
    """What Kaldi's programs need of a lang directory, to compile graphs."""
    lexicon, markers = lexicon_fst(lang, with_silence=True)
    if not lexicon.write(str(directory / "L_disambig.fst")):
        raise OSError(f"cannot write in {directory}; is the disk full?")
    names = [f"#{number}" for number in range(len(markers))]
    write_lines(directory / "disambig.int", map(str, markers))
    write_lines(directory / "phones.txt", symbol_table([*lang.phones, *names]))
    write_lines(directory / "words.txt", symbol_table([*lang.words, "#0"]))
    write_lines(directory / "topo", topology_lines(len(lang.phones)))


def as_text(numbers: Iterable[float]) -> str:
    """Nine digits give single precision back exactly."""
    return " ".join(f"{number:.9g}" for number in numbers)
