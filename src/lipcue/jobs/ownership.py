"""A step changes only what the same tool wrote there before. These checks precede all work."""

import logging
import os
import re
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from lipcue.core.errors import LipcueError, fault, raise_faults
from lipcue.jobs.locks import locked
from lipcue.jobs.record import RECORD, STATE, Record, is_within, records_above

log = logging.getLogger(__name__)
BACKUP = ".backup"
# How the work of lipcue or Kaldi is known where it has no record, as after `cp DIR/*`.
_WORK = re.compile(
    r"utt2spk|text|streams|(model|lang|score|splits)\.json|(phones|words|hyp|lexiconp?)\.txt"
    r"|.*\.(scp|ark|ctm|arpa|safetensors|mdl|fst|mlf)|.*\.\d+\.(log|gz)"
)
_ELSEWHERE = "name another output, or delete that one first"


def require_ours(output: Path, tool: str, attempted_by: str) -> None:
    """`attempted_by` is the tool whose unfinished run lies there, if any."""
    if output.exists() and not output.is_dir():
        raise LipcueError(fault(output, None, "not a directory", _ELSEWHERE))
    record = Record.read(str(output))
    if record and not record.tool:
        problem = "damaged, or it names files outside its directory"
        raise LipcueError(fault(output / STATE / RECORD, None, problem, _ELSEWHERE))
    if record and record.tool != tool:
        raise LipcueError(fault(output, None, f"it holds the work of {record.tool}", _ELSEWHERE))
    require_no_links(output, record.outputs if record else ())
    place = os.path.realpath(output)
    for above in records_above(os.path.dirname(place)):
        if any(is_within(f"{above.directory}/{name}", place) for name in above.outputs):
            problem = f"it is part of what {above.tool} wrote in {above.directory}"
            raise LipcueError(fault(output, None, problem, "name another output"))
    if not record and (work := _others_work(output, is_resumed=attempted_by == tool)):
        problem = f"this stage did not write it, and it is in the output {output}"
        raise LipcueError(fault(work, None, problem, _ELSEWHERE))


def _others_work(output: Path, is_resumed: bool) -> str | None:
    has_our_logs = (output / STATE).is_dir()
    for folder, subfolders, files in os.walk(output):
        is_top = folder == str(output)
        if not is_top and os.path.exists(os.path.join(folder, STATE, RECORD)):
            return folder
        if name := next(filter(_WORK.fullmatch, sorted(files)), None):
            return os.path.join(folder, name)
        passed = ("log", "q") if is_top and has_our_logs else ()
        subfolders[:] = [name for name in subfolders if name[0] != "." and name not in passed]
        if is_resumed:  # its jobs may have run steps of their own below it
            break
    return None


def require_apart(output: Path, inputs: Iterable[str]) -> None:
    """No input may be the output or lie in it, by any link."""
    place, folders = os.path.realpath(output), dict[str, str]()
    for path in inputs:
        folder, name = os.path.split(path)
        if folder not in folders:
            folders[folder] = os.path.realpath(folder)
        near = os.path.join(folders[folder], name)
        real = os.path.realpath(near) if os.path.islink(near) else near
        if real == place:
            raise LipcueError(f"{output} is both an input and the output; name a new directory")
        if is_within(real, place) or is_within(near, place):
            raise LipcueError(f"the output {output} holds the input {path}; name a new directory")


def require_no_links(output: Path, names: Iterable[str]) -> None:
    """A link on the way to a step's files would carry its writing and deleting elsewhere."""
    own = [output / name for name in (STATE, BACKUP, "log", "q")]
    folders = {output / folder for name in names for folder in Path(name).parents[:-1]}
    links = [path for path in sorted({*own, *folders}) if path.is_symlink()]
    for top in own:
        if top.name != BACKUP and top not in links:
            links += [path for path in top.rglob("*") if path.is_symlink()]
    problem = "a link where a step keeps its own files"
    raise_faults([fault(path, None, problem, "remove the link") for path in links])


def locked_output(output: Path) -> AbstractContextManager[None]:
    (output / STATE).mkdir(parents=True, exist_ok=True)
    waiting = f"waiting for another run that is writing {output}"
    return locked(output / STATE / "lock", lambda: log.info("%s", waiting))
