"""Skipping a step that is current, and keeping its record true after a move or a copy."""

import os
from collections.abc import Callable

from lipcue.jobs import code
from lipcue.jobs.audit import Audit
from lipcue.jobs.inputs import Relocation, file_in, is_unchanged, with_digest
from lipcue.jobs.record import RECORD, STATE, Files, Record, stamp_of

_LISTS_OF_PATHS = (".scp", ".list")


def recipe_context() -> tuple[str, str]:
    """The recipe that is running, with its options, and its stage. utils/recipe.sh sets them."""
    return os.environ.get("LIPCUE_RUN", ""), os.environ.get("LIPCUE_STAGE", "")


def current_record(output: str, is_same_step: Callable[[Record], bool]) -> Record | None:
    record = Record.read(output)
    if record and record.plugins:
        from lipcue.core.plugins import chosen

        if sorted(record.plugins) != chosen():  # other files may register the same names
            return None
    return record if record and is_same_step(record) and not Audit().change(record) else None


def confirm(record: Record, command: list[str]) -> None:
    """Notes the new times of files that were copied, so that they are not read again."""
    fresh = Record(record.directory)
    vars(fresh).update(vars(record), written_at=record.directory, command=command)
    if recipe_context()[0]:
        fresh.run, fresh.recipe_stage = recipe_context()
    fresh.code = _restamped(code.PACKAGE, record.code)
    fresh.inputs = {path: _restamped(path, files) for path, files in record.inputs.items()}
    fresh.outputs = _restamped(record.directory, record.outputs)
    if vars(fresh) != vars(record):
        _replace_record(record, fresh)


def _replace_record(record: Record, fresh: Record) -> None:
    """Where that cannot be done, as in a read-only copy, the old record still serves."""
    from contextlib import suppress
    from pathlib import Path

    from lipcue.core.errors import LipcueError
    from lipcue.core.files import write_bytes
    from lipcue.jobs.ownership import locked_output, require_no_links

    output = Path(record.directory)
    with suppress(LipcueError, OSError):
        require_no_links(output, record.outputs)
        with locked_output(output):
            if Record.read(record.directory) is record:  # no other run has replaced it meanwhile
                if record.was_moved:
                    _rewrite_lists(record, fresh)
                write_bytes(output / STATE / RECORD, fresh.as_json())


def _restamped(top: str, files: Files) -> Files:
    restamped = {}
    for name, known in files.items():
        file = file_in(top, name)
        stamp = stamp_of(file)
        is_copy = stamp != known[:3] and is_unchanged(file, known)
        restamped[name] = with_digest(file, stamp) if is_copy else known
    return restamped


def _rewrite_lists(record: Record, fresh: Record) -> None:
    """lipcue follows a move as it reads, but Kaldi's programs take paths as they stand."""
    from pathlib import Path

    from lipcue.core.files import numbered_lines, write_lines

    fresh.before_moves = dict(record.before_moves)
    for name, known in record.outputs.items():
        file = os.path.join(record.directory, name)
        if not name.endswith(_LISTS_OF_PATHS):
            continue
        from_here, was_edited = Relocation(file), not is_unchanged(file, known)
        lines = [line for _, line in numbered_lines(Path(file))]
        followed = [_followed_line(line, name.endswith(".scp"), from_here) for line in lines]
        if followed != lines:
            write_lines(Path(file), followed)
            if not was_edited:
                fresh.before_moves[name] = [*record.before_moves.get(name, []), str(known[-1])]
                fresh.outputs[name] = with_digest(file, stamp_of(file))


def _followed_line(line: str, has_key: bool, from_here: Relocation) -> str:
    if has_key:
        key, *entry = line.split(maxsplit=1)
        return " ".join([key, *map(from_here, entry)])
    path = from_here(line.strip('"'))
    return f'"{path}"' if " " in path else path
