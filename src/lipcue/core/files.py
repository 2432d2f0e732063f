"""Reading the text files that users save, and writing files that are whole or absent."""

import io
import itertools
import json
import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import charset_normalizer

from lipcue.core.errors import LipcueError, fault, raise_faults

StrPath = str | os.PathLike[str]
LONGEST_LINE = 2**20  # characters
_HEAD = 2**22  # bytes, by which a longer file's encoding is judged


class InputFileError(OSError, LipcueError):
    """An input file is missing, is a directory or may not be read. It keeps the system's errno."""

    def __str__(self) -> str:
        return fault(self.filename, None, str(self.strerror), "check the path")


def open_input(path: Path, buffering: int = -1) -> BinaryIO:
    """Open `path` for reading bytes, or raise `InputFileError`."""
    try:
        return path.open("rb", buffering=buffering)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputFileError(error.errno, error.strerror, str(path)) from None


def encoding_of(content: bytes) -> str | None:
    """UTF-8 where that is valid, UTF-16 by its mark, or else cp1252. None if it is no text."""
    # Phonetic symbols look like noise to its tests of language, so it is given none to test.
    found = charset_normalizer.from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        preemptive_behaviour=False,
    ).best()
    return found.encoding if found is not None else None


def all_lines(path: Path, longest: int = LONGEST_LINE) -> Iterator[str]:
    """Yields every line with its ending, holding one at a time."""
    with open_input(path, buffering=_HEAD) as file:
        assert isinstance(file, io.BufferedReader)
        yield from _decoded(path, file, longest)


def _decoded(path: Path, file: io.BufferedReader, longest: int) -> Iterator[str]:
    head = file.peek(_HEAD)
    end = len(head)
    while len(head) == _HEAD and end and head[end - 1] >= 0x80:  # not within a character
        end -= 2
    not_text = fault(path, None, "not UTF-8, UTF-16 or cp1252 text", "save it as UTF-8")
    if not (encoding := encoding_of(head[:end])):
        raise LipcueError(not_text)
    with io.TextIOWrapper(file, encoding) as text:
        for number in itertools.count(1):
            try:
                line = text.readline(longest + 1)
            except UnicodeError:
                raise LipcueError(not_text) from None
            if "\0" in line:
                remedy = "if it was cut off, copy it again; if not, save it as UTF-8"
                raise LipcueError(fault(path, number, "NUL bytes in place of text", remedy))
            if len(line) > longest:
                problem = f"a line of over {longest:,} characters"
                raise LipcueError(fault(path, number, problem, "check that it is the right file"))
            if not line:
                return
            yield line.removeprefix("\ufeff")  # files that were joined have a mark on later lines


def numbered_lines(path: Path, longest: int = LONGEST_LINE) -> Iterator[tuple[int, str]]:
    """Yields each line that is not blank, with its number and without its line ending."""
    return _numbered(all_lines(path, longest))


def lines_as_they_come(
    name: Path, file: io.BufferedReader, longest: int = LONGEST_LINE
) -> Iterator[tuple[int, str]]:
    """The same from a pipe."""
    return _numbered(_decoded(name, file, longest))


def _numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if line and not line.isspace():
            yield number, line.rstrip("\n")


def whole_text(path: Path) -> str:
    return "".join(all_lines(path))


def symbols(text: str) -> list[str]:
    """Splits text into words or phones, spelling accents one way however they were typed."""
    return unicodedata.normalize("NFC", text).split()


def require_inside(directory: Path, *patterns: str) -> None:
    """Someone else's directory must not lead lipcue to other files by its links."""
    links = [path for pattern in patterns for path in directory.glob(pattern) if path.is_symlink()]
    problem, remedy = f"a link that leads out of {directory}", "put a copy in its place"
    home = directory.resolve()
    outside = [path for path in links if not Path(os.path.realpath(path)).is_relative_to(home)]
    raise_faults([fault(path, None, problem, remedy) for path in outside])


def absolute(path: Path) -> Path:
    """Links stay as they were named, since other nodes may mount them differently.

    `..` goes, since a path through it would die with the directory that it passes.
    """
    whole = Path()
    for part in path.absolute().parts:
        whole = whole.resolve().parent if part == ".." else whole / part
    return whole


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lipcue"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary name, which becomes `path` once the block has ended well."""
    temporary = path.with_name(f".{os.urandom(4).hex()}.{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(temporary)):  # a full disk names no file
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def new_directory(path: Path) -> Iterator[Path]:
    """The same for a directory, which must be new or empty: nothing is ever replaced."""
    if path.is_symlink() or (path.exists() and (not path.is_dir() or any(path.iterdir()))):
        raise LipcueError(fault(path, None, "it exists", "name a new directory, or delete it"))
    temporary = path.absolute().with_name(f".{os.urandom(4).hex()}.{path.absolute().name}")
    temporary.mkdir(parents=True)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Bytes of a file's name that are not UTF-8 are written as escapes."""
    with (
        replacing(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.writelines(f"{line}\n" for line in lines)


def write_json(path: Path, value: object) -> None:
    write_lines(path, [json.dumps(value, indent=1, ensure_ascii=False, default=str)])


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (RecursionError, ValueError) as error:
        remedy = "mend it, or delete it and rerun the stage that wrote it"
        raise LipcueError(fault(path, None, f"not JSON ({error})", remedy)) from None
