"""Whether a step's output still stands, and whether all that led to it does."""

import os
from collections.abc import Iterator

from lipcue.jobs import code
from lipcue.jobs.inputs import file_in, first_change, is_unchanged
from lipcue.jobs.record import Record, writers_of

# Users may edit any other output, such as a viseme table, and later steps then follow it.
_SCORE_FILES = ("score.json", "hyp.txt", "ref.txt", "splits.json")


class Audit:
    """It remembers its findings, so use a new one after anything has run."""

    def __init__(self) -> None:
        self._changes: dict[str, str] = {}
        self._sources: dict[str, list[Record]] = {}

    def change(self, record: Record) -> str:
        """Why the step would run again, given the same options; or nothing."""
        if record.directory not in self._changes:
            self._changes[record.directory] = ""  # records that name each other must not loop
            self._changes[record.directory] = next(filter(None, self._all_changes(record)), "")
        return self._changes[record.directory]

    def outdated(self, file: str) -> tuple[str, str] | None:
        """Why a result is out of date, and what to do about it."""
        for record in self.steps_behind(file):
            if reason := self.change(record):
                return reason, f"rerun {_step_name(record)}"
        folder, name = os.path.split(file)
        scores = [os.path.join(folder, each) for each in _SCORE_FILES if name in _SCORE_FILES]
        for record, score in writers_of(scores):
            if not is_unchanged(path := f"{record.directory}/{score}", record.outputs[score]):
                return f"{path} was edited", f"delete it and rerun {_step_name(record)}"
        return None

    def steps_behind(self, file: str) -> list[Record]:
        """Each comes after those whose output it read. A file made by hand has none."""
        ordered: list[Record] = []
        met = set()

        def visit(record: Record) -> None:
            if record.directory not in met:
                met.add(record.directory)
                for source in self._sources_of(record):
                    visit(source)
                ordered.append(record)

        for record, _ in writers_of([file]):
            visit(record)
        beside = Record.read(os.path.dirname(file))
        return ordered or ([beside] if beside and not beside.tool else [])

    def _sources_of(self, record: Record) -> list[Record]:
        if record.directory not in self._sources:
            inputs = record.inputs.items()
            files = [file_in(path, name) for path, known in inputs for name in known]
            if record.verdicts:  # it chose among results, and used only the current ones
                files = [file for file, was_current in record.verdicts.items() if was_current]
            writers = {writer.directory: writer for writer, _ in writers_of(files)}
            self._sources[record.directory] = list(writers.values())
        return self._sources[record.directory]

    def _all_changes(self, record: Record) -> Iterator[str]:
        if not record.finished:
            yield f"{record.directory} {'is unfinished' if record.tool else 'has a damaged record'}"
        if not record.code:
            yield f"an earlier release of lipcue made {record.directory}"
        for name, known in record.code.items():
            if not is_unchanged(os.path.join(code.PACKAGE, name), known):
                yield f"lipcue's {name} has changed"
        for name, version in record.libraries.items():
            if code.version_of(name) != version:
                is_new = version == code.NOT_INSTALLED
                change = "now installed" if is_new else f"no longer at version {version}"
                yield f"{name} is {change}"
        for name in record.outputs:
            if not os.path.exists(file := os.path.join(record.directory, name)):
                yield f"{file} is gone"
        for path, files in record.inputs.items():
            yield first_change(path, files)
        for file, was_current in record.verdicts.items():
            if was_current == bool(self.outdated(file)):
                yield f"{file} is now {'out of date' if was_current else 'current'}"


def command_line(record: Record) -> str:
    import shlex

    return " ".join([record.tool, shlex.join(record.command[2:])]).strip()


def _step_name(record: Record) -> str:
    if record.recipe_stage:
        return f"the recipe from stage {record.recipe_stage}"
    if not record.code:
        return "the recipe from its first stage"
    if record.command:
        return f"`{command_line(record)}`, and any step after it"
    return f"the step that made {record.directory}"
