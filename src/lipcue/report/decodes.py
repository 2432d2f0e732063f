"""The scored decodes of a work directory, and the tables that are drawn from them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lipcue.core.files import read_json
from lipcue.evaluate.scoring import GAP, Pair, Score
from lipcue.evaluate.summary import read_scored

_WIDEST_MATRIX = 60  # symbols
_COMMONEST = 12
_WORST = 4


@dataclass(frozen=True)
class Decode:
    path: Path
    numbers: dict[str, Any]

    @property
    def system(self) -> str:
        return self.path.parent.name

    @property
    def subset(self) -> str:
        return self.path.name.removeprefix("decode").lstrip("_")

    @property
    def is_chosen(self) -> bool:
        """Whether its system is the copy that steps/choose_best.sh made."""
        return (self.path.parent / "chosen").exists()

    @cached_property
    def score(self) -> Score:
        return read_scored(self.path)

    def symbols(self, order: Sequence[str]) -> list[str]:
        """The rows of its confusion matrix; none for a large vocabulary."""
        seen = {symbol for pair in self.score.confusions for symbol in pair} - {GAP}
        listed = [symbol for symbol in order if symbol in seen] + sorted(seen.difference(order))
        return listed if len(listed) <= _WIDEST_MATRIX else []

    def matrix_row(self, said: str, heard: Sequence[str]) -> list[tuple[int, float]]:
        """Each count, and how dark to draw it."""
        counts = [self.score.confusions[said, symbol] for symbol in heard]
        return [(count, (count / max(sum(counts), 1)) ** 0.5) for count in counts]

    def commonest_errors(self) -> list[tuple[Pair, int]]:
        errors = {pair: n for pair, n in self.score.confusions.items() if pair[0] != pair[1]}
        return Counter(errors).most_common(_COMMONEST)

    def worst(self) -> list[str]:
        """The utterances with the highest error rates, among those that were decoded."""
        counts = self.score.by_utterance
        wrong = [k for k, c in counts.items() if c.errors and c.deletions < c.size]
        return sorted(wrong, key=lambda key: -counts[key].errors / counts[key].size)[:_WORST]


def read_decodes(scores: Sequence[Path]) -> dict[str, list[Decode]]:
    """By set, dev first. In each, systems that share a reference are together, the best last."""
    decodes = [Decode(file.parent, read_json(file)) for file in scores]
    on_dev = {d.system: d.numbers["acc"] for d in decodes if d.subset == "dev"}
    decodes.sort(
        key=lambda d: (
            d.subset,
            d.numbers["N"],
            on_dev.get(d.system, d.numbers["acc"]),
            d.is_chosen,
        )
    )
    sets: dict[str, list[Decode]] = {}
    for decode in decodes:
        sets.setdefault(decode.subset, []).append(decode)
    return sets
