"""What a RESULTS template can ask about a work directory.

What was not run, or is out of date, is left out.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import read_json, whole_text
from lipcue.data.tables import read_rows
from lipcue.evaluate.caveats import caveats, is_simulated, read_selection_explanation
from lipcue.evaluate.scoring import GAP, Pair
from lipcue.evaluate.significance import compare
from lipcue.evaluate.summary import p_text, read_comparable_scores, read_scored, with_interval
from lipcue.jobs.pages import Sources
from lipcue.jobs.record import writer_of

MARK = "<!-- Written by the recipe, from local/RESULTS.in. -->"
_INTERVAL = re.compile(r"\d \([-+]?[\d.]+ to [-+]?[\d.]+\)")
_CONDITIONAL_TEXT = re.compile("\0([^\0]*)\0")


@dataclass(frozen=True)
class Results:
    sources: Sources

    def fill(self, template: Path) -> str:
        environment = jinja2.Environment(
            undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        try:
            body = environment.from_string(whole_text(template)).render(results=self)
        except jinja2.TemplateError as error:
            line = getattr(error, "lineno", None)
            raise LipcueError(fault(template, line, str(error), "correct the template")) from None
        body = _CONDITIONAL_TEXT.sub(r"\1" if _INTERVAL.search(body) else "", body)
        if explanation := read_selection_explanation(self.sources):
            body += f"\n\n## How `best` was chosen\n\n{explanation}"
        warnings = "".join(f"> **{title}.** {text}\n\n" for title, text in caveats(self.sources))
        page = "\n\n".join([warnings + body, self._runs()])
        return MARK + "\n" + re.sub(r"\n{3,}", "\n\n", page).strip()

    @staticmethod
    def show_if_intervals(text: str) -> str:
        """Mark `text` so that `fill` keeps it only if the finished page shows an interval."""
        return f"\0{text}\0"

    def simulated(self) -> bool:
        return is_simulated(self.sources)

    def made_with(self, name: str) -> Mapping[str, object]:
        """The settings of the step that wrote a file."""
        writer = writer_of(str(path)) if (path := self._found(name)) else None
        return writer[0].settings if writer else {}

    def _runs(self) -> str:
        runs, lines = self.sources.runs(), []
        for run, names in runs.items():
            lines.append(f"    {run}")
            if names and len(runs) > 1:
                lines.append(f"        made {' '.join(names)}")
        return "\n".join(["## Options", "", *lines]) if runs else ""

    def json(self, name: str) -> Any:
        return read_json(path) if (path := self._found(name)) else None

    def text(self, name: str) -> str:
        return whole_text(path).rstrip() if (path := self._found(name)) else ""

    def rows(self, name: str) -> dict[str, str]:
        return {r.key: r.value for r in read_rows(path)} if (path := self._found(name)) else {}

    def score(self, system: str, decode: str = "test") -> Any:
        return self.json(f"exp/{system}/decode_{decode}/score.json")

    def table(self, systems: Mapping[str, str], suffix: str = "") -> str:
        """A row for each system, with its description, from decode_dev and decode_test."""
        rows = []
        for system, description in systems.items():
            dev, test = (self.score(system, name + suffix) for name in ("dev", "test"))
            if dev or test:
                cells = [self.cell(test, "corr"), self.cell(test, "acc")]
                rows.append(
                    [f"`{system}`", description, f"{dev['acc']:.1f}" if dev else "", *cells]
                )
        return self.markdown(["System", "", "Dev Acc", "Test Corr", "Test Acc"], rows)

    def gain(self, first: str, second: str, decode: str = "test") -> str:
        """The second system's accuracy less the first's. Either may be SYSTEM/DECODE_DIR."""
        names = [name if "/" in name else f"{name}/decode_{decode}" for name in (first, second)]
        found = [path.parent for name in names if (path := self._found(f"exp/{name}/hyp.txt"))]
        if len(found) < 2:
            return ""
        result = compare(*read_comparable_scores(found))
        gain = with_interval(
            {"gain": result.gain, "gain_interval": result.interval}, "gain", "+.1f"
        )
        return f"{gain}, p = {p_text(result.p_value)}".replace("= <", "<")

    def errors(self, system: str, decode: str = "test") -> list[tuple[Pair, int]]:
        """Each kind of error, commonest first. A deletion or insertion has an empty side."""
        path = self._found(f"exp/{system}/decode_{decode}/hyp.txt")
        counts = read_scored(path.parent).confusions.most_common() if path else []
        return [(pair, count) for pair, count in counts if pair[0] != pair[1]]

    def errors_within(self, system: str, groups: Iterable[Sequence[str]]) -> int:
        """How many errors swap two symbols of one group."""
        sets = [set(group) - {GAP} for group in groups]
        return sum(n for pair, n in self.errors(system) if any(s.issuperset(pair) for s in sets))

    @staticmethod
    def cell(score: Mapping[str, Any] | None, measure: str) -> str:
        return with_interval(score, measure) if score else ""

    @staticmethod
    def error_cell(score: Mapping[str, Any] | None) -> str:
        """The error rate, which is 100 less the accuracy."""
        if not score:
            return ""
        ends = [100 - end for end in reversed(score["acc_interval"] or ())]
        return with_interval({"error": 100 - score["acc"], "error_interval": ends}, "error")

    @staticmethod
    def markdown(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
        lines = [header, ["---"] * len(header), *rows] if rows else []
        cells = ([str(cell).replace("|", "\\|") for cell in line] for line in lines)
        return "\n".join(f"| {' | '.join(line)} |" for line in cells)

    def _found(self, name: str) -> Path | None:
        path = self.sources.work_dir / name
        return path if self.sources.has(path) else None
