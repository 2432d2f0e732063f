"""Kaldi's tables: text files of `key value` lines."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from lipcue.core.errors import fault, raise_faults
from lipcue.core.files import LONGEST_LINE, numbered_lines, symbols, write_lines

LONGEST_TRANSCRIPT = 50_000  # symbols; the time to score one grows with the square
_LONGEST_LIST = 2**26  # characters, for all the ids of a speaker


class Row(NamedTuple):
    line: int
    key: str
    value: str


def read_rows(path: Path) -> list[Row]:
    rows, longest = [], _LONGEST_LIST if path.name == "spk2utt" else LONGEST_LINE
    for number, line in numbered_lines(path, longest):
        key, *value = line.strip().split(maxsplit=1)
        rows.append(Row(number, unicodedata.normalize("NFC", key), "".join(value)))
    return rows


def repeated_keys(path: Path, rows: list[Row]) -> list[str]:
    first: dict[str, Row] = {}
    return [
        fault(path, row.line, f"{row.key} is also on line {earlier.line}", "keep one of the two")
        for row in rows
        if (earlier := first.setdefault(row.key, row)) is not row
    ]


def read_keyed_rows(path: Path) -> dict[str, Row]:
    rows = read_rows(path)
    raise_faults(repeated_keys(path, rows))
    return {row.key: row for row in rows}


def read_table(path: Path) -> dict[str, str]:
    return {key: row.value for key, row in read_keyed_rows(path).items()}


def read_text(path: Path) -> dict[str, list[str]]:
    """Reads transcripts in the form of Kaldi's `text`."""
    return {key: symbols(value) for key, value in read_table(path).items()}


def write_table(path: Path, table: Mapping[str, object]) -> None:
    """Sorts as Kaldi requires: the order of code points is the order of their UTF-8 bytes."""
    write_lines(path, (f"{key} {table[key]}".rstrip() for key in sorted(table)))


def write_text(path: Path, text: Mapping[str, Sequence[str]]) -> None:
    write_table(path, {key: " ".join(words) for key, words in text.items()})


def id_from_name(name: str) -> str:
    """Maps a file's name to an id, which holds no white space."""
    joined = "_".join(symbols(name))
    return "".join(letter if letter.isprintable() else "_" for letter in joined) or "_"


def name_from_id(key: str) -> str:
    """Maps an id to the name of a file, which is not hidden and stays in its folder."""
    return re.sub(r"^\.|[/%]", lambda found: f"%{ord(found[0]):02X}", key)
