"""The pages that a recipe leaves in its work directory, and what they may show."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lipcue.core.files import write_bytes, write_lines
from lipcue.jobs.audit import Audit, command_line
from lipcue.jobs.record import RECORD, STATE, Record
from lipcue.jobs.rerun import confirm, current_record

if TYPE_CHECKING:
    from lipcue.jobs.stage import Stage

log = logging.getLogger(__name__)


class Sources:
    """Hands a page only results that are current, and keeps account of them for its reader."""

    def __init__(self, work_dir: Path, stage: Stage | None = None) -> None:
        """A stage that is given runs again when anything that was asked about has changed."""
        self.work_dir, self._stage, self._audit = work_dir, stage, Audit()
        self._left_out: dict[str, dict[Path, str]] = {}  # by the remedy, each with its reason
        self._shown: dict[Path, None] = {}

    def consulted(self, *paths: Path) -> None:
        if self._stage:
            self._stage.depends_on(*paths)

    def has(self, file: Path) -> bool:
        self.consulted(file)
        if not file.exists():
            return False
        outdated = self._audit.outdated(str(file))
        if self._stage:
            self._stage.found_current(file, not outdated)
        if outdated:
            reason, remedy = outdated
            self._left_out.setdefault(remedy, {})[file.parent] = reason
            return False
        self._shown[file] = None
        return True

    def left_out(self) -> Iterator[str]:
        """For each thing to rerun, the directories that are out of date, and one reason."""
        for remedy, reasons in sorted(self._left_out.items()):
            names = ", ".join(map(str, sorted(reasons)))
            yield self._short(f"{names} ({reasons[min(reasons)]}); {remedy}")

    def steps(self) -> list[Record]:
        """Those behind all that was shown, each after those whose output it read."""
        behind = (step for file in self._shown for step in self._audit.steps_behind(str(file)))
        return list({step.directory: step for step in behind}.values())

    def runs(self) -> dict[str, list[str]]:
        """Each recipe's options, with the directories that it made; and each step run by hand."""
        runs: dict[str, list[str]] = {}
        for step in self.steps():
            made = runs.setdefault(step.run or self.command(step), [])
            if step.run:
                made.append(self._short(step.directory))
        return runs

    def command(self, step: Record) -> str:
        return self._short(command_line(step))

    def list_included_scores(self) -> list[Path]:
        """Return each `score.json` that the page has read so far."""
        return [file for file in self._shown if file.name == "score.json"]

    def unchecked(self) -> list[str]:
        """The scores that no step wrote, so that nothing is known of what is behind them."""
        scores = self.list_included_scores()
        return [self._short(f.parent) for f in scores if not self._audit.steps_behind(str(f))]

    def warn(self) -> None:
        for line in self.left_out():
            log.warning("left out, as out of date: %s", line)

    def _short(self, text: object) -> str:
        return str(text).replace(f"{self.work_dir}/", "")


def write_page(
    page: Path, tool: str, inputs: Sequence[Path], render: Callable[[Sources], str]
) -> None:
    """Writes WORK_DIR/exp/DIR/PAGE unless it is current, and a copy of it in WORK_DIR."""
    work_dir, settings = page.parents[2], {"inputs": list(map(str, inputs))}
    same = current_record(str(page.parent), lambda r: (r.tool, r.settings) == (tool, settings))
    if same:
        confirm(same, [])
    else:
        from lipcue.jobs.stage import Stage, Step

        def work() -> None:
            sources = Sources(work_dir, stage)
            write_lines(stage.work / page.name, [render(sources)])
            sources.warn()
            # They hold the options of each run.
            stage.depends_on(*(Path(step.directory, STATE, RECORD) for step in sources.steps()))

        stage = Stage(page.parent)
        stage.run(Step(tool, settings, inputs), work)
    _publish(page, work_dir / page.name)


def _publish(page: Path, copy: Path) -> None:
    """Our pages are known by their first line, or by as much of it as a full disk left."""
    text = page.read_bytes()
    mark = text.partition(b"\n")[0]
    there = copy.read_bytes() if copy.is_file() else b""
    is_ours = there.startswith(mark) or mark.startswith(there)
    if not is_ours or copy.is_dir():
        log.warning("%s was not written by lipcue, so the new page stays at %s", copy, page)
    elif there == text:
        log.info("%s is up to date", copy)
    else:
        write_bytes(copy, text)
        log.info("wrote %s", copy)
