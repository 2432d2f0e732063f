"""A back-off n-gram model, as a trie in arrays that the search reads directly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.compiled import inner_kernel, kernel
from lipcue.core.registry import register
from lipcue.core.storage import are_indices, are_offsets, require

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
START_ID, END_ID = 0, 1  # every vocabulary begins with these
ROOT = 0  # the empty n-gram
NEVER = -99.0
_MIXING_PASSES = 50


class Trie(NamedTuple):
    """Its entries are n-grams: ROOT, then those of each order in turn, sorted by their words.

    So the entry of a word alone is its id plus one. The highest order has no children or back-offs.
    """

    first_child: Ints  # entry e is extended by the entries first_child[e] up to first_child[e + 1]
    last_words: Ints
    suffixes: Ints  # the longest entry that each ends with, besides itself
    log_probabilities: Floats  # to base 10, as are the next
    backoffs: Floats


@register("ngrams")
@dataclass(frozen=True, repr=False, eq=False)
class Ngrams:
    words: str  # a line each
    bounds: tuple[int, ...]  # where the entries of each order begin, and the last ones end
    first_child: Ints
    last_words: Ints
    suffixes: Ints
    log_probabilities: Floats
    backoffs: Floats

    @classmethod
    def unscored(cls, vocabulary: Sequence[str], tables: Sequence[Ints]) -> tuple[Self, list[Ints]]:
        """Holds every word, the tables' rows of word ids, and all that those begin with.

        Its probabilities are NaN, to be filled in. Also returns the entry of each row.
        """
        size, order = len(vocabulary), max(table.shape[1] for table in tables)
        entries: list[Ints] = [table[:, 0].astype(np.int64) + 1 for table in tables]
        bounds = [1, size + 1]
        parents, last_words = [np.zeros(size, np.int32)], [np.arange(-1, size)]
        for column in range(1, order):
            longer = [n for n, table in enumerate(tables) if table.shape[1] > column]
            keys = [entries[n] * size + tables[n][:, column] for n in longer]
            distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
            for n, own in zip(longer, np.split(places, np.cumsum([*map(len, keys)])), strict=False):
                entries[n] = bounds[-1] + own
            parents.append((distinct // size).astype(np.int32))
            last_words.append(distinct % size)
            bounds.append(bounds[-1] + len(distinct))
        histories = bounds[-2]
        model = cls(
            "\n".join(vocabulary),
            tuple(bounds),
            1 + np.searchsorted(np.concatenate(parents), np.arange(histories + 1)).astype(np.int32),
            np.concatenate(last_words, dtype=np.int32),
            np.zeros(bounds[-1], np.int32),
            np.full(bounds[-1], np.nan, np.float32),
            np.zeros(histories, np.float32),
        )
        _link_suffixes(model.trie)
        return model, entries

    def validate(self) -> None:
        """The kernels check no index."""
        size, count, histories = self.size, self.bounds[-1], self.bounds[-2]
        scores = (self.log_probabilities, self.backoffs)
        require(
            self.bounds[:2] == (1, size + 1)
            and size > END_ID
            and are_offsets(self.first_child, histories, count)
            and tuple(self.first_child[:2]) == self.bounds[:2]
            and are_indices(self.last_words, -1, size, (count,))
            and are_indices(self.suffixes, 0, count, (count,))
            and all(
                self.suffixes[start:stop].max(initial=ROOT) < start
                for start, stop in pairwise(self.bounds)
            )
            and [part.shape for part in scores] == [(count,), (histories,)]
            and all(part.dtype == np.int32 for part in self.trie[:3])
            and all(part.dtype == np.float32 and np.isfinite(part).all() for part in scores),
            "its n-grams do not fit together",
        )

    @property
    def trie(self) -> Trie:
        return Trie(*(getattr(self, name) for name in Trie._fields))

    @property
    def size(self) -> int:
        """Of its vocabulary."""
        return self.words.count("\n") + 1

    @cached_property
    def vocabulary(self) -> list[str]:
        return self.words.split("\n")

    @property
    def spans(self) -> list[slice]:
        """The entries of each order."""
        return [slice(start, stop) for start, stop in pairwise(self.bounds)]

    def parents(self) -> Ints:
        """For each entry, the one that lacks only its last word."""
        children = np.diff(self.first_child)
        return np.append(ROOT, np.repeat(np.arange(len(children)), children)).astype(np.int32)

    def tables(self) -> list[Ints]:
        """The word ids of each order's entries."""
        parents, shorter = self.parents(), ROOT
        tables: list[Ints] = [np.zeros((1, 0), np.int32)]
        for span in self.spans:
            histories = tables[-1][parents[span] - shorter]
            tables.append(np.column_stack([histories, self.last_words[span]]))
            shorter = span.start
        return tables[1:]

    def ids_of(self, words: Sequence[str]) -> Ints:
        """-1 for a word that it lacks."""
        ids = {word: place for place, word in enumerate(self.vocabulary)}
        return np.array([ids.get(word, -1) for word in words], np.int32)

    def probabilities_of(self, words: Sequence[str]) -> Floats:
        """Of each word after those before it, with END after each sentence. 0 if it is unknown."""
        return _probabilities(self.trie, self.ids_of(words))

    def completed(self) -> Self:
        """An entry that has no probability gets the one that backing off gives."""
        model = replace(self, log_probabilities=self.log_probabilities.copy())
        unigrams = model.log_probabilities[: self.bounds[1]]
        unigrams[np.isnan(unigrams)] = NEVER
        _fill_by_backing_off(model.trie)
        return model


def mixed(models: Sequence[Ngrams], weights: Sequence[float]) -> Ngrams:
    """Their linear interpolation, which is exact for every n-gram that any of them lists."""
    vocabulary = list(dict.fromkeys(word for model in models for word in model.vocabulary))
    ids = {word: place for place, word in enumerate(vocabulary)}
    tables = []
    for model in models:
        renumbered = np.array([ids[word] for word in model.vocabulary], np.int32)
        tables += [renumbered[table] for table in model.tables()]
    mixture, _ = Ngrams.unscored(vocabulary, tables)
    total = np.zeros(mixture.bounds[-1])
    for model, weight in zip(models, weights, strict=True):
        _add_probabilities(mixture.trie, model.trie, model.ids_of(vocabulary), weight, total)
    mixture.log_probabilities[:] = np.log10(np.maximum(total / sum(weights), 10**NEVER))
    _set_backoffs(mixture.trie)
    return mixture


def best_weights(models: Sequence[Ngrams], words: Sequence[str]) -> Floats:
    """Those of the mixture that makes the words likeliest, by expectation-maximisation."""
    probabilities = np.stack([model.probabilities_of(words) for model in models], axis=1)
    probabilities = probabilities[probabilities.any(axis=1)]
    weights = np.full(len(models), 1 / len(models))
    for _ in range(_MIXING_PASSES):
        shares = weights * probabilities
        # Each model is credited with a word more, so that a short text silences none.
        counts = 1 + (shares / shares.sum(axis=1, keepdims=True)).sum(axis=0)
        weights = counts / counts.sum()
    return weights


@inner_kernel
def look_up(trie: Trie, history: int, word: int) -> tuple[float, int]:
    """Returns the word's log probability, and the longest entry that the words so far end with."""
    backoff, entry = 0.0, _child(trie, history, word)
    while entry < 0:
        if history < len(trie.backoffs):
            backoff += trie.backoffs[history]
        history = trie.suffixes[history]
        entry = _child(trie, history, word)
    return backoff + trie.log_probabilities[entry], entry


@inner_kernel
def advance(trie: Trie, history: int, word: int) -> tuple[float, int]:
    """The same, but it backs off at once to a history that matters, so that more paths merge."""
    score, entry = look_up(trie, history, word)
    while entry != ROOT and word != END_ID:
        if entry < len(trie.backoffs):
            if trie.first_child[entry] < trie.first_child[entry + 1]:
                break
            score += trie.backoffs[entry]
        entry = trie.suffixes[entry]
    return score, entry


@inner_kernel
def _child(trie: Trie, history: int, word: int) -> int:
    """-1 if the history is never followed by the word."""
    if history == ROOT:
        return word + 1
    if history >= len(trie.backoffs):
        return -1
    low, stop = trie.first_child[history], trie.first_child[history + 1]
    high = stop
    while low < high:
        middle = (low + high) >> 1
        if trie.last_words[middle] < word:
            low = middle + 1
        else:
            high = middle
    return low if low < stop and trie.last_words[low] == word else -1


@kernel
def _link_suffixes(trie: Trie) -> None:
    for history in range(1, len(trie.backoffs)):
        for entry in range(trie.first_child[history], trie.first_child[history + 1]):
            trie.suffixes[entry] = look_up(trie, trie.suffixes[history], trie.last_words[entry])[1]


@kernel
def _fill_by_backing_off(trie: Trie) -> None:
    for history in range(1, len(trie.backoffs)):
        for entry in range(trie.first_child[history], trie.first_child[history + 1]):
            if np.isnan(trie.log_probabilities[entry]):
                shorter = look_up(trie, trie.suffixes[history], trie.last_words[entry])[0]
                trie.log_probabilities[entry] = trie.backoffs[history] + shorter


@kernel
def _add_probabilities(mixture: Trie, part: Trie, ids: Ints, weight: float, total: Floats) -> None:
    """`ids` are the part's own for the mixture's words."""
    reached = np.full(len(total), ROOT, np.int32)  # the part's entry after each of the mixture's
    for history in range(len(mixture.backoffs)):
        for entry in range(mixture.first_child[history], mixture.first_child[history + 1]):
            word = ids[mixture.last_words[entry]]
            if word >= 0:
                score, reached[entry] = look_up(part, reached[history], word)
                total[entry] += weight * 10**score


@kernel
def _probabilities(trie: Trie, words: Ints) -> Floats:
    probabilities, history = np.zeros(len(words)), START_ID + 1
    for place, word in enumerate(words):
        if word < 0:
            history = ROOT
        else:
            score, entry = look_up(trie, history, word)
            probabilities[place], history = 10**score, START_ID + 1 if word == END_ID else entry
    return probabilities


@kernel
def _set_backoffs(trie: Trie) -> None:
    """So that each history's probabilities sum to one."""
    for history in range(1, len(trie.backoffs)):
        unlisted = unlisted_in_shorter = 1.0
        for entry in range(trie.first_child[history], trie.first_child[history + 1]):
            shorter = look_up(trie, trie.suffixes[history], trie.last_words[entry])[0]
            unlisted -= 10.0 ** trie.log_probabilities[entry]
            unlisted_in_shorter -= 10.0**shorter
        trie.backoffs[history] = np.log10(max(unlisted, 1e-7) / max(unlisted_in_shorter, 1e-7))
