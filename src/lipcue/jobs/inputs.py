"""The files that an input stands for, and whether they are as a step found them."""

import os
from collections.abc import Iterator
from functools import lru_cache

from lipcue.jobs.record import STATE, Files, FileState, Record, stamp_of, writer_of

PAGES = ("RESULTS.md", "report.html")
# Of a directory that holds one of these, steps read only the top: below are its decodes and splits.
_FLAT_KINDS = ("model.json", "graph.safetensors", "lang.json", "streams")
_JOB_FILES = {"log": (".log",), "q": (".sh", ".done", ".clusters", "lock", ".log")}


def walk(top: str) -> Iterator[tuple[str, str]]:
    """Yields all that is under a folder, each with the reason to pass over it, if there is one."""
    return _walk(top, {os.path.realpath(top): top}, [])


def _walk(folder: str, seen: dict[str, str], writers: list[Record]) -> Iterator[tuple[str, str]]:
    above, own_name = os.path.split(folder)
    job_files = _JOB_FILES.get(own_name, ()) if os.path.isdir(os.path.join(above, STATE)) else ()
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        yield folder, ""  # whoever opens it will say why that fails
        return
    for entry in entries:
        path = entry.path
        writer = next((record for record in writers if record.claims(path)), None)
        if entry.name.startswith("."):
            if not entry.name.startswith(STATE):
                yield path, "hidden"
        elif writer or entry.name in PAGES or entry.name.endswith(job_files):
            yield path, f"written by {writer.tool if writer else 'lipcue'}"
        elif not os.path.isdir(path):
            yield path, ""
        elif (first := seen.setdefault(os.path.realpath(path), path)) != path:
            yield path, f"the same folder as {first}"
        elif all(os.path.exists(os.path.join(path, name)) for name in ("path.sh", "steps")):
            yield path, "a recipe"
        else:
            record = Record.read(path)
            yield from _walk(path, seen, [record, *writers] if record else writers)


def _own_files(path: str) -> Iterator[tuple[str, str]]:
    """Yields each file's name within an input, and its path."""
    if not os.path.isdir(path):
        yield "", path
        return
    for file in _top_files(path) if _is_flat(path) else (f for f, why in walk(path) if not why):
        yield file[len(path) :].lstrip("/"), file


def _is_flat(directory: str) -> bool:
    return any(os.path.exists(os.path.join(directory, name)) for name in _FLAT_KINDS)


def _top_files(directory: str) -> list[str]:
    names = os.listdir(directory) if os.access(directory, os.R_OK) else []
    paths = (os.path.join(directory, name) for name in names if name[0] != ".")
    return sorted(path for path in paths if not os.path.isdir(path))


def _listed(scp: str) -> Iterator[str]:
    """A folder of images is named too, with a final slash, so that a new image is noticed."""
    from_here = Relocation(scp)
    for name in dict.fromkeys(_named(scp)):
        path = os.path.abspath(from_here(name))
        yield from [f"{path}/", *_top_files(path)] if os.path.isdir(path) else [path]


def _named(scp: str) -> Iterator[str]:
    from pathlib import Path

    from lipcue.core.errors import LipcueError
    from lipcue.core.files import numbered_lines

    try:
        for _, line in numbered_lines(Path(scp)) if stamp_of(scp) else ():
            value = "".join(line.strip().split(maxsplit=1)[1:])
            if value.endswith("|"):
                words = (word.strip("'\"") for word in value[:-1].split())
                yield from filter(os.path.isfile, words)
            elif value:
                yield file_and_rest(value)[0]
    except LipcueError, OSError:  # the step will say so when it reads the list
        return


def file_and_rest(entry: str) -> tuple[str, str]:
    """Divides an scp's `FILE:OFFSET[RANGE]` after its FILE."""
    without_range = entry.rpartition("[")[0] if entry.endswith("]") else entry
    archive, _, offset = without_range.rpartition(":")
    return (archive, entry[len(archive) :]) if archive and offset.isdigit() else (entry, "")


class Relocation:
    """Finds the files that a list names, after the list was moved or copied with its recipe."""

    def __init__(self, listing: str) -> None:
        found = writer_of(listing)
        self._record = found[0] if found and found[0].was_moved else None
        self._sizes: dict[str, FileState] = {}
        if self._record:
            outputs = {f"{self._record.directory}/{n}": s for n, s in self._record.outputs.items()}
            inputs = {
                file_in(top, name): state
                for top, files in self._record.inputs.items()
                for name, state in files.items()
            }
            self._sizes = {path: state[:1] for path, state in (inputs | outputs).items()}

    def __bool__(self) -> bool:
        return self._record is not None

    def __call__(self, entry: str) -> str:
        if not self._record:
            return entry
        file, rest = file_and_rest(entry)
        moved = self._record.followed(file)
        # A directory that was copied alone may land beside other files of the same names.
        if size := self._sizes.get(moved):
            is_another = stamp_of(moved)[:1] != size and stamp_of(file)[:1] == size
        else:
            is_another = not os.path.exists(moved) and os.path.exists(file)
        return entry if is_another else moved + rest


def stamps_of(path: str) -> Files:
    """Of each file that a step may read, given this input.

    An scp brings the files that it lists, under their full paths. Once a data directory has
    features, only a front end reads its recordings, and that names their list itself.
    """
    files, is_flat = dict(_own_files(path)), _is_flat(path)
    for name, file in list(files.items()):
        is_read = name == "feats.scp" if is_flat else file.endswith(".scp")
        if is_read and not (name and os.path.islink(file)):
            files |= {listed: listed for listed in _listed(file)}
    return {name: stamp_of(file) for name, file in files.items()}


def with_digest(file: str, stamp: FileState) -> FileState:
    """A file that has changed since it was stamped gets a digest that matches nothing."""
    if not stamp:
        return stamp
    return [*stamp, _digest(file, *stamp) if stamp_of(file) == stamp else "changed while in use"]


def is_unchanged(file: str, known: FileState) -> bool:
    """Times alone say yes. A copy has other times, and is judged by its bytes."""
    stamp = stamp_of(file)
    if not (stamp and known) or stamp == known[:3]:
        return stamp == known[:3]
    if len(known) == 2:  # from the first release, which kept no digest
        return stamp[:2] == known
    if (writer := writer_of(file)) and known[-1] in writer[0].before_moves.get(writer[1], ()):
        known = writer[0].outputs[writer[1]]
    return stamp[:1] == known[:1] and _digest(file, *stamp) == known[-1]


def first_change(path: str, known: Files) -> str:
    """Says what differs in an input, or nothing. It stops there, so no record makes it roam."""
    if not os.path.exists(path) and any(known.values()):
        return f"{path} is gone"
    for name, file in _own_files(path):
        if name not in known:
            return f"{file} is new"
    for name, state in known.items():
        file = file_in(path, name)
        if not is_unchanged(file, state):
            return f"{file} {'has changed' if os.path.exists(file) else 'is gone'}"
        is_folder = name.endswith("/") and os.path.isdir(name)
        if is_folder and (new := set(_top_files(name.rstrip("/"))) - known.keys()):
            return f"{min(new)} is new"
    return ""


def file_in(path: str, name: str) -> str:
    """The file that an input knows by this name."""
    return os.path.join(path, name) if name else path


@lru_cache(maxsize=2**16)
def _digest(file: str, *stamp: int | str) -> str:
    if writer := writer_of(file):
        state = writer[0].outputs[writer[1]]
        if len(state) == 4 and state[:3] == list(stamp):
            return str(state[3])
    import hashlib

    try:
        with open(file, "rb") as content:
            return hashlib.file_digest(content, "sha256").hexdigest()[:24]
    except OSError:
        return "unreadable"
