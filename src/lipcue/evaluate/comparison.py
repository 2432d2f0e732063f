"""Several systems on one set, each against the first, as a table for a paper."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, Literal, Self

import numpy as np

from lipcue.data.sheets import csv_lines
from lipcue.evaluate.markup import latex_table, markdown_table
from lipcue.evaluate.scoring import Score
from lipcue.evaluate.significance import FEWEST_SENTENCES, compare
from lipcue.evaluate.summary import figures, p_text, with_interval

Format = Literal["text", "markdown", "csv", "latex", "json"]
_HEADER = ("System", "Corr", "Acc", "Gain", "p")
_COLUMNS = (
    "system", "utterances", "N", "H", "S", "D", "I", "corr", "corr_low", "corr_high", "acc",
    "acc_low", "acc_high", "gain", "gain_low", "gain_high", "p", "software", "runs",
)  # fmt: skip


@dataclass(frozen=True)
class System:
    name: str
    score: Score
    runs: Sequence[str]  # the recipes and steps behind it; none if no step recorded it
    software: Mapping[str, str]  # the version of each thing that they ran


@dataclass(frozen=True)
class Table:
    rows: Sequence[dict[str, Any]]

    @classmethod
    def of(cls, systems: Sequence[System]) -> Self:
        rows = [
            {"system": each.name, **figures(each.score), "runs": each.runs}
            | {"software": each.software}
            for each in systems
        ]
        gains = [compare(systems[0].score, each.score) for each in systems[1:]]
        for row, gain, p in zip(rows[1:], gains, holm([g.p_value for g in gains]), strict=True):
            interval = gain.interval and [round(end, 2) for end in gain.interval]
            row |= {"gain": round(gain.gain, 4), "gain_interval": interval, "p": round(p, 4)}
        return cls(rows)

    def lines(self, format: Format) -> Iterator[str]:
        match format:
            case "text":
                yield from self._text()
            case "json":
                yield json.dumps(self.rows, ensure_ascii=False, indent=2)
            case "csv":
                yield from csv_lines([_COLUMNS, *map(_flat, self.rows)])
            case "markdown":
                yield from markdown_table(_HEADER, self._cells(), self._notes())
            case "latex":
                yield from latex_table(_HEADER, self._cells(), self._notes())

    def _cells(self) -> list[list[str]]:
        cells = []
        for row in self.rows:
            gain = (
                [with_interval(row, "gain", "+.1f"), p_text(row["p"])] if "p" in row else [""] * 2
            )
            cells.append([row["system"], *(with_interval(row, m) for m in ("corr", "acc")), *gain])
        return cells

    def _notes(self) -> list[str]:
        first = self.rows[0]
        size = f"Percent of {first['N']} symbols in {first['utterances']} utterances"
        notes = [f"{size}, with 95% bootstrap intervals." if first["acc_interval"] else f"{size}."]
        if len(self.rows) > 1:
            notes.append(f"Gains are in accuracy over {first['system']}, and p is {self._test()}.")
        return [*notes, *self._provenance([row["system"] for row in self.rows])]

    def _test(self) -> str:
        correction = ", with Holm's correction" if len(self.rows) > 2 else ""
        return f"by a paired permutation test over utterances{correction}"

    def _text(self) -> Iterator[str]:
        letters = [*ascii_uppercase, *map(str, range(27, len(self.rows) + 1))][: len(self.rows)]
        for letter, row in zip(letters, self.rows, strict=True):
            yield f"{letter}: Acc {row['acc']:.2f}  {row['system']}"
        for letter, row in zip(letters[1:], self.rows[1:], strict=True):
            ends = row["gain_interval"]
            interval = " (95%: {:+.2f} to {:+.2f})".format(*ends) if ends else ""
            gain = f"{row['gain']:+.2f} points{interval}"
            yield f"{letter} - A: {gain}, p = {row['p']:.4f} {self._test()}"
        yield from self._provenance(letters)

    def _provenance(self, names: Sequence[str]) -> Iterator[str]:
        if not self.rows[0]["acc_interval"]:
            yield f"Under {FEWEST_SENTENCES} utterances are too few for an interval."
        behind: dict[str, list[str]] = {}
        for name, row in zip(names, self.rows, strict=True):
            for run in row["runs"] or ["nothing that a step recorded, so it is unchecked"]:
                behind.setdefault(run, []).append(name)
        for run, own in behind.items():
            yield f"Behind {' and '.join(own)}: {run}"
        if software := {name: v for row in self.rows for name, v in row["software"].items()}:
            yield f"Software: {_listed(software)}"


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted so that the chance of any false finding among them stays at the level chosen."""
    order = np.argsort(p_values)
    scaled = np.sort(p_values) * np.arange(len(order), 0, -1)
    return list(map(float, np.maximum.accumulate(scaled).clip(max=1)[np.argsort(order)]))


def _flat(row: Mapping[str, Any]) -> list[str | float | None]:
    cells = {**row, "software": _listed(row["software"]), "runs": "; ".join(row["runs"])}
    for measure in ("corr", "acc", "gain"):
        ends = row.get(f"{measure}_interval") or (None, None)
        cells[f"{measure}_low"], cells[f"{measure}_high"] = ends
    return [cells.get(column) for column in _COLUMNS]


def _listed(software: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in software.items())
