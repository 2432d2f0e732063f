"""What a step remembers of its last run, in OUTPUT/.lipcue/record.json.

A recipe reads this for every step before anything else is loaded, so it imports next to nothing.
A record may be a stranger's: it can claim only files inside its own directory.
"""

import json
import os
import stat
from collections.abc import Iterator
from functools import lru_cache

STATE = ".lipcue"
RECORD = "record.json"
# A file's size, time of modification and time of change: its stamp. Then the digest of its bytes.
FileState = list[int | str]
Files = dict[str, FileState]


def stamp_of(path: str) -> FileState:
    """Empty for anything but a plain file."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return []
    is_plain = stat.S_ISREG(status.st_mode)
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns] if is_plain else []


def is_within(path: str, directory: str) -> bool:
    return path == directory or path.startswith(directory.rstrip("/") + "/")


class Record:
    """Its paths are absolute, and follow the directory when that is moved or copied."""

    def __init__(self, directory: str) -> None:
        self.directory = self.written_at = directory
        self.tool = ""  # stays empty if the record is damaged
        self.command: list[str] = []  # the current directory, then the arguments
        self.run = ""  # the recipe and options that last made or confirmed it
        self.recipe_stage = ""
        self.settings: dict[str, object] = {}
        self.inputs: dict[str, Files] = {}
        self.verdicts: dict[str, bool] = {}  # whether each result that it looked at was current
        self.code: Files = {}
        self.libraries: dict[str, str] = {}
        self.plugins: list[str] = []  # where its plug-ins were looked for, if it ran any
        self.outputs: Files = {}
        self.before_moves: dict[str, list[str]] = {}  # earlier digests of its lists of paths
        self.finished = False

    @staticmethod
    def read(directory: str) -> Record | None:
        """The caller must not change it."""
        if os.path.islink(directory):
            directory = os.path.realpath(directory)
        stamp = stamp_of(os.path.join(directory, STATE, RECORD))
        return _read(os.path.abspath(directory), *stamp) if stamp else None

    @property
    def was_moved(self) -> bool:
        return self.written_at != self.directory

    def followed(self, path: str) -> str:
        """Where a path is now, if it was moved or copied along with this directory."""
        old_top, new_top = self.written_at, self.directory
        while old_top != new_top and os.path.basename(old_top) == os.path.basename(new_top):
            old_top, new_top = os.path.dirname(old_top), os.path.dirname(new_top)
        if old_top == new_top or not is_within(path, old_top):
            return path
        moved = new_top.rstrip("/") + path[len(old_top.rstrip("/")) :]
        parent = os.path.dirname(moved)
        came_along = os.path.exists(moved) or (parent != new_top and os.path.isdir(parent))
        return moved if came_along or not os.path.exists(path) else path

    def claims(self, file: str) -> str | None:
        """The file's name among the outputs."""
        name = file[len(self.directory) + 1 :]
        return name if is_within(file, self.directory) and name in self.outputs else None

    def as_json(self) -> bytes:
        fields = {name: value for name, value in vars(self).items() if name != "directory"}
        return json.dumps(fields).encode()

    def _fill(self, stored: dict[str, object]) -> None:
        blank = dict(vars(self))
        for name in blank.keys() & stored.keys() - {"directory"}:
            if type(stored[name]) is not type(blank[name]):
                raise TypeError(name)
            setattr(self, name, stored[name])
        if os.path.realpath(self.written_at) == os.path.realpath(self.directory):
            self.written_at = self.directory
        texts = [*self.command, *self.libraries.values()]
        tables = [self.code, self.outputs, *self.inputs.values()]
        lists = [*self.before_moves.values(), *(s for files in tables for s in files.values())]
        if not (
            all(isinstance(text, str) for text in texts)
            and all(isinstance(each, list) for each in lists)
            and all(_stays_inside(name) for name in [*self.outputs, *self.code])
            and os.path.isabs(self.written_at)
        ):
            raise ValueError
        if self.was_moved:
            for name in ("command", "settings", "inputs", "verdicts", "plugins"):
                setattr(self, name, self._all_followed(getattr(self, name)))

    def _all_followed(self, value: object) -> object:
        if isinstance(value, dict):
            return {self.followed(key): self._all_followed(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._all_followed, value))
        return self.followed(value) if isinstance(value, str) else value


def records_above(directory: str) -> Iterator[Record]:
    """Those of a directory and of each one around it, nearest first."""
    while True:
        if record := Record.read(directory):
            yield record
        if directory == (directory := os.path.dirname(directory)):
            return


def writers_of(files: list[str]) -> Iterator[tuple[Record, str]]:
    """For each of the files that a step wrote, its record and the file's name there."""
    by_folder: dict[str, list[str]] = {}
    for folder, name in map(os.path.split, files):
        by_folder.setdefault(folder, []).append(name)
    for folder, names in by_folder.items():
        # Through a link into the middle of an output, only the real path passes its record.
        for place in dict.fromkeys([os.path.abspath(folder), os.path.realpath(folder)]):
            found = [
                (record, claimed)
                for record in records_above(place)
                for name in names
                if (claimed := record.claims(os.path.join(place, name)))
            ]
            if found:
                yield from found
                break


def writer_of(file: str) -> tuple[Record, str] | None:
    return next(writers_of([file]), None)


@lru_cache(maxsize=1024)
def _read(directory: str, *_stamp: int | str) -> Record:
    record = Record(directory)
    try:
        with open(os.path.join(directory, STATE, RECORD), "rb") as file:
            stored = json.load(file)
        record._fill(stored if "tool" in stored else _upgraded(stored, directory))
    except AttributeError, LookupError, OSError, RecursionError, TypeError, ValueError:
        return Record(directory)
    return record


def _upgraded(stored: dict[str, object], directory: str) -> dict[str, object]:
    from lipcue.core.format1 import upgraded_record

    return upgraded_record(stored, directory)


def _stays_inside(name: str) -> bool:
    return "\0" not in name and all(part and part[0] != "." for part in name.split("/"))
