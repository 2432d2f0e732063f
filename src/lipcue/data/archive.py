"""Kaldi archives. This is the only module that touches kaldiio.

kaldiio unpickles some entries and runs others as commands, so it is only ever handed an open file
that has been seen to hold a plain or compressed matrix.
"""

import os
import re
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np
from kaldiio.matio import read_matrix_or_vector, write_array

from lipcue.core.arrays import Floats, Ints
from lipcue.core.files import LONGEST_LINE
from lipcue.jobs.record import stamp_of

ENTRY = re.compile(r"(?P<file>.+?)(?::(?P<offset>\d{1,18}))?(?:\[(?P<range>[\d:,]{0,80})\])?")
_SIZED_INT = np.dtype([("size", "u1"), ("value", "<i4")])
# The rows and columns of a plain matrix, or of a compressed one after its range of values.
_BINARY_SHAPE = re.compile(rb"\0B(?:[FD]M \x04(.{4})\x04(.{4})|CM[23]? .{8}(.{8}))", re.DOTALL)
_LARGEST_MATRIX = 2**29  # numbers, which take 2 GB
_DAMAGED = "the archive is cut short or damaged"


class ArchiveError(ValueError):
    """An entry cannot be read. The caller knows which line of which scp named it."""


class OversizeError(ArchiveError):
    """The entry is whole, but too large to be read."""


class ArchiveWriter:
    """Writes to `file`, and returns scp entries for the place where the file will end up."""

    def __init__(self, file: BinaryIO, destination: Path) -> None:
        self._file, self._destination = file, destination

    def add_matrix(self, key: str, matrix: Floats) -> str:
        entry = self._begin(key)
        write_array(self._file, np.asarray(matrix, np.float32))
        return entry

    def add_integers(self, key: str, vector: Ints) -> str:
        entry = self._begin(key)
        cells = np.empty(len(vector) + 1, _SIZED_INT)  # kaldiio would pack them one at a time
        cells["size"], cells["value"][0], cells["value"][1:] = 4, len(vector), vector
        self._file.write(b"\0B" + cells.tobytes())
        return entry

    def _begin(self, key: str) -> str:
        self._file.write(f"{key} ".encode())
        return f"{self._destination}:{self._file.tell()}"


def read_matrix(entry: str) -> Floats:
    """Reads `FILE[:OFFSET][[ROWS[,COLUMNS]]]`. A range such as 0:9 includes both ends."""
    with _open(entry) as file:
        head = os.pread(file.fileno(), 64, file.tell())
        if head.startswith(b"PKL"):
            raise ArchiveError("a pickle, which could run code, in place of a matrix")
        try:
            if shape := _BINARY_SHAPE.match(head):
                _require_room(file, *struct.unpack("<ii", b"".join(filter(None, shape.groups()))))
                matrix = read_matrix_or_vector(file)
            elif head.lstrip().startswith(b"["):
                matrix = _text_matrix(file)
            elif head.startswith(b"\0B") and len(head) < 22:
                raise ArchiveError(_DAMAGED)
            else:
                raise ArchiveError("no matrix at this offset; an entry is FILE.ark:OFFSET")
            with np.errstate(all="ignore"):  # what overflows is refused later, as infinite
                matrix = np.atleast_2d(np.asarray(matrix, np.float32))
        except ArchiveError:
            raise
        except AssertionError, OverflowError, RuntimeError, ValueError, struct.error:
            raise ArchiveError(_DAMAGED) from None
    return _in_range(matrix, entry)


def _require_room(file: BinaryIO, rows: int, columns: int) -> None:
    if min(rows, columns) < 0 or rows * columns > _bytes_left(file):
        raise ArchiveError(_DAMAGED)
    if rows * columns > _LARGEST_MATRIX:
        raise OversizeError(f"a matrix of over {_LARGEST_MATRIX:,} numbers")


def _bytes_left(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_size - file.tell()


def _text_matrix(file: BinaryIO) -> Floats:
    """kaldiio takes the whole matrix for integers if its first number has no point."""
    rows: list[Floats] = []
    while len(line := file.readline(LONGEST_LINE)) not in (0, LONGEST_LINE):
        numbers, closed, _ = line.lstrip().removeprefix(b"[").partition(b"]")
        if numbers.strip():
            rows.append(np.array(numbers.split(), np.float64))
            if len(rows) * len(rows[0]) > _LARGEST_MATRIX:
                raise OversizeError(f"a matrix of over {_LARGEST_MATRIX:,} numbers")
        if closed:
            return np.array(rows)
    raise ArchiveError(_DAMAGED)


def read_integers(entry: str) -> Ints:
    with _open(entry) as file:
        head = file.read(7)
        if len(head) < 7 or not head.startswith(b"\0B\4"):
            raise ArchiveError("no vector of integers at this offset")
        size = int.from_bytes(head[3:], "little") * _SIZED_INT.itemsize
        if size > _bytes_left(file):
            raise ArchiveError(_DAMAGED)
        content = file.read(size)
    return np.frombuffer(content, _SIZED_INT)["value"].astype(np.int32)


def archive_of(entry: str) -> Path:
    found = ENTRY.fullmatch(entry)
    return Path(found["file"] if found else entry)


def _open(entry: str) -> BinaryIO:
    found = ENTRY.fullmatch(entry)
    if not found or "|" in (entry[0], entry[-1]):
        raise ArchiveError("not FILE.ark:OFFSET, and only wav.scp may hold commands")
    if not stamp_of(found["file"]):
        raise ArchiveError(f"there is no file {found['file']}")
    file = Path(found["file"]).open("rb")  # noqa: SIM115
    file.seek(min(int(found["offset"] or 0), _bytes_left(file)))
    return file


def _in_range(matrix: Floats, entry: str) -> Floats:
    found = ENTRY.fullmatch(entry)
    for axis, span in enumerate(((found and found["range"]) or "").split(",")):
        if span in ("", ":"):
            continue
        ends = re.fullmatch(r"(\d+):(\d+)", span)
        slack = 3 if axis == 0 else 0  # Kaldi lets rounded segment times overshoot this far
        if not ends or axis > 1 or not int(ends[1]) <= int(ends[2]) < matrix.shape[axis] + slack:
            raise ArchiveError(f"the range {span} is outside the {matrix.shape} matrix")
        matrix = matrix[(slice(None),) * axis + (slice(int(ends[1]), int(ends[2]) + 1),)]
    return matrix
