"""Finds the sentences of a text that repeat a held-out one, word for word or nearly.

A sentence does if a third of the words or fewer differ, or if it contains the other with no more
than one change in every six words. A sentence of one or two words must be the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lipcue.core.arrays import Ints
from lipcue.core.compiled import inner_kernel, kernel

NO_REPEAT = -1
_SHORTEST_CONTAINED = 3


@dataclass(frozen=True)
class HeldOut:
    ids: dict[str, int]  # any other word has the next id
    words: Ints
    first_word: Ints
    holders: Ints  # word w is in the sentences holders[first_holder[w]:first_holder[w + 1]]
    first_holder: Ints

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]]) -> Self:
        ids: dict[str, int] = {}
        numbered = [[ids.setdefault(_bare(word), len(ids)) for word in each] for each in sentences]
        pairs = sorted({(word, number) for number, each in enumerate(numbered) for word in each})
        held, holders = np.array(pairs, np.int64).reshape(-1, 2).T
        return cls(
            ids,
            np.array([word for each in numbered for word in each], np.int64),
            np.cumsum([0, *map(len, numbered)]),
            holders.copy(),
            np.searchsorted(held, np.arange(len(ids) + 2)),
        )

    def id_of(self, word: str) -> int:
        return self.ids.get(_bare(word), len(self.ids))

    def repeated(self, words: Ints, first_word: Ints) -> Ints:
        """For each sentence, a held-out one that it repeats, or NO_REPEAT."""
        held_out = (self.words, self.first_word, self.holders, self.first_holder)
        return _repeated(words.astype(np.int64), first_word.astype(np.int64), *held_out)


def _bare(word: str) -> str:
    return word.lstrip("-")


@kernel
def _repeated(
    words: Ints, first: Ints, held: Ints, first_held: Ints, holders: Ints, first_holder: Ints
) -> Ints:
    repeated = np.full(len(first) - 1, NO_REPEAT)
    shared, counted_for = np.zeros(len(first_held), np.int64), np.full(len(first_held), -1)
    row = np.empty(len(held) + 1, np.int64)
    for number in range(len(first) - 1):
        sentence = words[first[number] : first[number + 1]]
        for word in sentence:
            for other in holders[first_holder[word] : first_holder[word + 1]]:
                shared[other] = 1 + (shared[other] if counted_for[other] == number else 0)
                counted_for[other] = number
                length = first_held[other + 1] - first_held[other]
                # Only a sentence that shares two thirds of the other's words can be near it.
                if shared[other] == length - length // 3 and _is_near(
                    sentence, held[first_held[other] : first_held[other + 1]], row
                ):
                    repeated[number] = other
    return repeated


@inner_kernel
def _is_near(sentence: Ints, other: Ints, row: Ints) -> bool:
    if _distance(sentence, other, 1, row) <= max(len(sentence), len(other)) // 3:
        return len(other) >= _SHORTEST_CONTAINED or len(sentence) == len(other)
    return (
        len(other) >= _SHORTEST_CONTAINED and _distance(sentence, other, 0, row) <= len(other) // 6
    )


@inner_kernel
def _distance(sentence: Ints, other: Ints, margin_cost: int, row: Ints) -> int:
    """The edit distance. The sentence's words before and after `other` cost `margin_cost` each."""
    for place in range(len(other) + 1):
        row[place] = place
    for word in sentence:
        diagonal, row[0] = row[0], row[0] + margin_cost
        for place in range(1, len(other) + 1):
            extra_word = row[place] + (margin_cost if place == len(other) else 1)
            swapped = diagonal + (word != other[place - 1])
            diagonal, row[place] = row[place], min(swapped, extra_word, row[place - 1] + 1)
    return int(row[len(other)])
