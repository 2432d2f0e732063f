"""The summary of steps/measure_cues.sh, laid out for the page."""

from collections.abc import Sequence
from typing import Any

from lipcue.evaluate.scoring import GAP

Cell = tuple[int, float]  # a count, and its share of the row


def with_tables(summary: dict[str, Any]) -> dict[str, Any]:
    """Adds the leads that were measured at all, and a matrix of each kind of confusion."""
    overall = summary["leads"]["all"].get("all", {})
    matrices = {part: _matrix(counts) for part, counts in summary["confusions"].items()}
    return summary | {"measures": [name for name in overall if overall[name]], "matrices": matrices}


def _matrix(counts: Sequence[tuple[str, str, int]]) -> dict[str, dict[str, Cell]]:
    names = [*sorted({name for *pair, _ in counts for name in map(str, pair)} - {GAP}), GAP]
    found = {(expected, seen): count for expected, seen, count in counts}
    matrix = {}
    for expected in names:
        row = {seen: found.get((expected, seen), 0) for seen in names}
        matrix[expected] = {seen: (n, n / max(sum(row.values()), 1)) for seen, n in row.items()}
    return matrix
