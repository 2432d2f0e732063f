"""Interpolated modified Kneser-Ney estimation, in memory that does not grow with the text.

An n-gram, its shorter forms and their rivals after the same history all share their last word but
one. So the text's n-grams are dealt by that word into files, and each file is counted alone.
"""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipcue.core.arrays import Floats, Ints
from lipcue.lang.ngram import END_ID, NEVER, ROOT, START_ID, Ngrams

_PILES = 64
_ROWS_AT_ONCE = 2**21
_HIGHEST_RANK = 2**20  # nothing above it is ever pruned


class _Counted(NamedTuple):
    """N-grams of one order."""

    rows: Ints
    counts: Ints  # below the highest order, of the different words that came before
    totals: Ints  # of those counts, after the same history
    ranks: Ints  # the lowest are pruned first


def estimate(
    text: Iterable[Ints],
    vocabulary: Sequence[str],
    order: int,
    most_ngrams: float = np.inf,
    prior: Floats | None = None,
    scratch: Path | None = None,
) -> Ngrams:
    """`text` is blocks of word ids, with END_ID after each sentence.

    What the unigrams leave over goes to all words, evenly or in proportion to `prior`. Past
    `most_ngrams` the rarest n-grams are dropped, the longest first, and their mass backs off.
    """
    counter = _Counter(len(vocabulary), order, most_ngrams)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        for pile in _dealt(text, order, Path(folder)):
            counter.add(*_counted_rows(pile, order))
    return counter.model(vocabulary, np.ones(len(vocabulary)) if prior is None else prior)


def _dealt(text: Iterable[Ints], order: int, folder: Path) -> list[Path]:
    for block in text:
        rows = _windows(block, order)
        piles = (rows[:, -min(order, 2)] % _PILES).astype(np.uint8)
        ends = np.cumsum(np.bincount(piles, minlength=_PILES))
        for number, pile in enumerate(np.split(rows[np.argsort(piles, kind="stable")], ends[:-1])):
            if len(pile):
                with (folder / str(number)).open("ab") as file:
                    file.write(pile.data)
    return sorted(folder.iterdir())


def _windows(block: Ints, order: int) -> Ints:
    """A row for each word, with its history. START_ID fills the places before its sentence."""
    starts = np.append(0, np.flatnonzero(block == END_ID)[:-1] + 1)
    padded = np.insert(block.astype(np.int32), np.repeat(starts, order - 1), START_ID)
    windows = sliding_window_view(padded, order)
    return np.asarray(windows[windows[:, -1] != START_ID])


def _counted_rows(pile: Path, order: int) -> tuple[Ints, Ints]:
    rows: Ints = np.zeros((0, order), np.int32)
    counts: Ints = np.zeros(0, np.int64)
    with pile.open("rb") as file:
        while content := file.read(4 * order * _ROWS_AT_ONCE):
            new = np.frombuffer(content, np.int32).reshape(-1, order)
            rows, places = _distinct(np.concatenate([rows, new]))
            counts = _sums(places, np.append(counts, np.ones(len(new), np.int64)))
    return rows, counts


def _distinct(rows: Ints) -> tuple[Ints, Ints]:
    """The different rows, sorted, and the place of each given row among them."""
    keys, base = np.zeros(len(rows), np.int64), int(rows.max(initial=0)) + 1
    for column in rows.T:
        if (int(keys.max(initial=0)) + 1) * base > 2**63:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * base + column
    distinct, places = np.unique(keys, return_inverse=True)
    examples = np.empty(len(distinct), np.intp)
    examples[places] = np.arange(len(rows))
    return rows[examples], places


def _sums(groups: Ints, values: Ints) -> Ints:
    return np.bincount(groups, values).astype(np.int64)


class _Counter:
    def __init__(self, size: int, order: int, most_ngrams: float) -> None:
        self.order, self.most_ngrams = order, most_ngrams
        self.unigrams = np.zeros(size, np.int64)
        self.kept: list[_Counted] = []
        self.how_many_with_count = np.zeros((order + 1, 6), np.int64)  # for each length
        self.how_many_with_rank = np.zeros(_HIGHEST_RANK + 1, np.int64)
        self.lowest_rank = 0

    def add(self, rows: Ints, times_seen: Ints) -> None:
        counts = times_seen
        while rows.shape[1] > 1:
            is_whole = rows[:, 1] != START_ID  # the others are shorter, and padded
            self._keep(rows[is_whole], counts[is_whole], times_seen[is_whole])
            rows, places = _distinct(rows[:, 1:])
            times_seen = _sums(places, times_seen)
            counts = np.where(rows[:, 0] == START_ID, times_seen, np.bincount(places))
        self.unigrams[rows[:, 0]] += counts
        if sum(len(part.rows) for part in self.kept) > self.most_ngrams:
            self._prune()

    def _keep(self, rows: Ints, counts: Ints, times_seen: Ints) -> None:
        length = rows.shape[1]
        is_new_history = np.diff(rows[:, :-1], axis=0, prepend=-1).any(axis=1)
        histories = np.cumsum(is_new_history) - 1
        # No n-gram outranks its own parts, so those stay for as long as it does.
        ranks = np.minimum(times_seen * self.order - length, _HIGHEST_RANK).astype(np.int32)
        self.how_many_with_count[length] += np.bincount(np.minimum(counts, 5), minlength=6)
        np.add.at(self.how_many_with_rank, ranks, 1)
        counted = _Counted(rows, counts, _sums(histories, counts)[histories], ranks)
        self.kept.append(self._pruned(counted))

    def _prune(self) -> None:
        at_or_above = np.cumsum(self.how_many_with_rank[::-1])[::-1]
        self.lowest_rank = min(int((at_or_above > self.most_ngrams).sum()), _HIGHEST_RANK)
        self.kept = list(map(self._pruned, self.kept))

    def _pruned(self, counted: _Counted) -> _Counted:
        stays = counted.ranks >= self.lowest_rank
        return counted if stays.all() else _Counted(*(column[stays] for column in counted))

    def model(self, vocabulary: Sequence[str], prior: Floats) -> Ngrams:
        words = np.arange(len(vocabulary))
        self.how_many_with_count[1] = np.bincount(np.minimum(self.unigrams, 5), minlength=6)
        totals = np.full_like(words, self.unigrams.sum())
        parts = [_Counted(words[:, None], self.unigrams, totals, words), *self.kept]
        model, entries = Ngrams.unscored(vocabulary, [part.rows for part in parts])
        probabilities = np.zeros(model.bounds[-1])
        for part, own in zip(parts, entries, strict=True):
            discounts = _discounts(self.how_many_with_count[part.rows.shape[1]])
            probabilities[own] = (part.counts - discounts[np.minimum(part.counts, 3)]) / part.totals
        parents = model.parents()
        left_over = 1 - np.bincount(parents, probabilities, len(model.backoffs))
        unigrams, *longer = model.spans
        probabilities[unigrams][END_ID:] += left_over[ROOT] * prior[END_ID:] / prior[END_ID:].sum()
        for span in longer:
            probabilities[span] += left_over[parents[span]] * probabilities[model.suffixes[span]]
        model.log_probabilities[:] = np.log10(np.maximum(probabilities, 10**NEVER))
        model.backoffs[:] = np.log10(left_over)
        return model


def _discounts(seen: Ints) -> Floats:
    """For counts of 0, 1, 2, and 3 or more. Small alphabets can leave too few rare n-grams."""
    if seen[1:5].all():
        ratio = seen[1] / (seen[1] + 2 * seen[2])
        discounts = [c - (c + 1) * ratio * seen[c + 1] / seen[c] for c in (1, 2, 3)]
        if min(discounts) > 0:
            return np.array([0, *discounts])
    return np.array([0, 0.5, 1, 1.5])
