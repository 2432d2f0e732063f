"""Counts recognition errors by aligning hypotheses with references."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import kaldialign
import numpy as np

from lipcue.core.arrays import Ints
from lipcue.core.errors import LipcueError
from lipcue.data.tables import LONGEST_TRANSCRIPT
from lipcue.data.transcripts import Transcripts

Costs = Literal["kaldi", "hresults", "sclite"]
Pair = tuple[str, str]  # reference and hypothesis; one may be GAP
GAP = ""
REFERENCE, HYPOTHESIS = 0, 1  # the sides of a pair
# The costs of a substitution and of a gap, and the order in which steps win a tie.
_RULES = {"kaldi": (1, 1, "IDS"), "hresults": (10, 7, "SDI"), "sclite": (4, 3, "SID")}
_WHOLE_TABLE = 2**20  # cells; kaldialign is quicker, but keeps them all
_ROWS_KEPT = 64


@dataclass(frozen=True)
class Counts:
    hits: int
    substitutions: int
    deletions: int
    insertions: int

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> Self:
        kinds = Counter(map(operation, pairs))
        return cls(kinds["C"], kinds["S"], kinds["D"], kinds["I"])

    @property
    def size(self) -> int:
        return self.hits + self.substitutions + self.deletions

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def correctness(self) -> float:
        return 100 * self.hits / self.size

    @property
    def accuracy(self) -> float:
        return 100 * (self.hits - self.insertions) / self.size


@dataclass(frozen=True, repr=False)
class Score:
    alignments: Mapping[str, Sequence[Pair]]
    missing: tuple[str, ...]  # utterances without a hypothesis, which count as all deletions
    costs: Costs

    @classmethod
    def of(cls, references: Transcripts, hypotheses: Transcripts, costs: Costs = "kaldi") -> Self:
        if strangers := sorted(hypotheses.keys() - references.keys()):
            raise LipcueError(
                f"{len(strangers)} hypotheses have no reference, such as {strangers[0]}; "
                "check that both files are of the same set"
            )
        if not any(references.values()):
            raise LipcueError("the references hold no words; write `ID WORD WORD...` lines")
        for key, words in [*references.items(), *hypotheses.items()]:
            if len(words) > LONGEST_TRANSCRIPT:
                raise LipcueError(f"{key} has over {LONGEST_TRANSCRIPT:,} symbols; cut it up")
        alignments = {
            key: align(counted(references[key]), counted(hypotheses.get(key, ())), costs)
            for key in sorted(references)
        }
        return cls(alignments, tuple(key for key in alignments if key not in hypotheses), costs)

    def __repr__(self) -> str:
        total = self.total
        return f"Corr {total.correctness:.2f}, Acc {total.accuracy:.2f} of {total.size} symbols"

    @cached_property
    def by_utterance(self) -> dict[str, Counts]:
        return {key: Counts.of(pairs) for key, pairs in self.alignments.items()}

    @cached_property
    def total(self) -> Counts:
        columns = zip(
            *(vars(counts).values() for counts in self.by_utterance.values()), strict=True
        )
        return Counts(*map(sum, columns))

    @cached_property
    def confusions(self) -> Counter[Pair]:
        return Counter(pair for pairs in self.alignments.values() for pair in pairs)

    def side(self, side: int) -> dict[str, list[str]]:
        """The transcripts of REFERENCE or HYPOTHESIS."""
        return {
            key: [pair[side] for pair in pairs if pair[side] != GAP]
            for key, pairs in self.alignments.items()
        }

    def column(self, name: Literal["size", "hits", "errors"]) -> Ints:
        return np.array([getattr(counts, name) for counts in self.by_utterance.values()])


def operation(pair: Pair) -> str:
    said, heard = pair
    return "C" if said == heard else "I" if said == GAP else "D" if heard == GAP else "S"


def align(
    reference: Sequence[str], hypothesis: Sequence[str], costs: Costs = "kaldi"
) -> list[Pair]:
    if costs == "kaldi" and len(reference) * len(hypothesis) <= _WHOLE_TABLE:
        return list(kaldialign.align(reference, hypothesis, GAP))
    return _Aligner(reference, hypothesis, *_RULES[costs]).pairs()


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    return sum(said != heard for said, heard in align(counted(reference), counted(hypothesis)))


def counted(words: Sequence[str]) -> list[str]:
    """The hyphen that joins a word to the last, as in est -ce, is punctuation."""
    return [word[1:] if word[:1] == "-" and word[1:2].isalpha() else word for word in words]


class _Aligner:
    """Edit distance in linear memory. Row i of the table has the costs of i reference symbols.

    It keeps a few rows, spread evenly, and works out those between two of them again when the way
    back gets there. So ties fall exactly as they would with the whole table.
    """

    def __init__(
        self, reference: Sequence[str], hypothesis: Sequence[str], swap: int, gap: int, ties: str
    ) -> None:
        self.reference, self.hypothesis = reference, hypothesis
        self.swap, self.gap, self.ties = np.int32(swap), gap, ties
        self.numbers = {word: number for number, word in enumerate(dict.fromkeys(hypothesis))}
        self.heard = np.array([self.numbers[word] for word in hypothesis], np.int32)
        self.insertions = gap * np.arange(len(hypothesis) + 1, dtype=np.int32)

    def pairs(self) -> list[Pair]:
        backwards: list[Pair] = []
        column = self._trace(self.insertions, 0, len(self.reference), backwards)
        return [(GAP, word) for word in self.hypothesis[:column]] + backwards[::-1]

    def _trace(self, row: Ints, first: int, last: int, backwards: list[Pair]) -> int:
        """Given row `first`, goes back to it from the end of row `last`. Returns the column."""
        column, stride = len(row) - 1, math.ceil((last - first) / _ROWS_KEPT)
        kept = {first: row}
        for index in range(first + 1, last + 1):
            row = self._next_row(row, self.reference[index - 1])
            if (index - first) % stride == 0 or index == last:
                kept[index] = row
        for start, stop in reversed(list(pairwise(kept))):
            if stop - start > 1:
                column = self._trace(kept[start][: column + 1], start, stop, backwards)
            else:
                column = self._cross(kept[start], kept[stop], start, column, backwards)
        return column

    def _next_row(self, above: Ints, word: str) -> Ints:
        differs = self.heard[: len(above) - 1] != self.numbers.get(word, -1)
        row, insertions = above + self.gap, self.insertions[: len(above)]
        np.minimum(row[1:], above[:-1] + self.swap * differs, out=row[1:])
        return np.asarray(np.minimum.accumulate(row - insertions) + insertions)

    def _cross(self, above: Ints, row: Ints, index: int, column: int, backwards: list[Pair]) -> int:
        """Goes back along a row until a step leads to the one above."""
        said = self.reference[index]
        while True:
            heard = self.hypothesis[column - 1] if column else GAP
            fits = {
                "S": column and row[column] == above[column - 1] + self.swap * (said != heard),
                "D": row[column] == above[column] + self.gap,
                "I": column and row[column] == row[column - 1] + self.gap,
            }
            step = next(step for step in self.ties if fits[step])
            backwards.append((GAP if step == "I" else said, GAP if step == "D" else heard))
            if step != "D":
                column -= 1
            if step != "I":
                return column
