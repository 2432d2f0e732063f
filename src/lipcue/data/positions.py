"""Position files: the pointing fingertip in each frame, as tracked or as someone marked it."""

import cmath
import csv
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from lipcue.core.errors import UtteranceError, fault
from lipcue.core.files import write_lines
from lipcue.data.recordings import recording_name
from lipcue.data.sheets import WORKBOOK_SUFFIXES, table_lines
from lipcue.data.tables import name_from_id

_COLUMNS = ("frame", "x", "y")
_LONGEST_ROW = 10_000  # characters
_FORM = "give the columns frame (from 1), x and y (pixels from the top left corner)"


def position_lines(fingertips: Iterable[complex]) -> Iterator[str]:
    yield ",".join(_COLUMNS)
    for frame, tip in enumerate(fingertips, 1):
        yield f"{frame},{tip.real:.2f},{tip.imag:.2f}" if cmath.isfinite(tip) else f"{frame},,"


def write_positions(path: Path, fingertips: Iterable[complex]) -> None:
    write_lines(path, position_lines(fingertips))


def position_file(given: Path, recording: Path, key: str | None = None) -> Path:
    """The one in a folder that is named by the recording's id, or else as the recording is."""
    if given.is_file():
        return given
    names = [*([name_from_id(key)] if key else []), recording_name(recording)]
    files = (given / f"{name}{suffix}" for name in names for suffix in (".csv", *WORKBOOK_SUFFIXES))
    return next(filter(Path.is_file, files), given / f"{names[-1]}.csv")


def read_positions(path: Path) -> dict[int, complex]:
    """Returns x + iy by frame number. A frame with no hand has empty cells, or no row."""
    if not path.is_file():
        raise UtteranceError(fault(path, None, "no such position file", _FORM))
    lines = table_lines(path, _LONGEST_ROW)
    for _, line in lines:  # a title may stand above the header
        separator = next((mark for mark in ";\t," if mark in line), " ")
        if set(_COLUMNS) <= set(names := _cells(line.lower(), separator)):
            break
    else:
        raise UtteranceError(fault(path, 1, "no header", _FORM))
    positions: dict[int, complex] = {}
    for number, line in lines:
        cells = _cells(line, separator)
        row = dict(zip(names, cells, strict=False))
        frame, x, y = (row.get(name, "").replace(",", ".") for name in _COLUMNS)
        if {x.lower(), y.lower()} <= {"", "nan", "na"}:
            continue
        if any(cells[len(names) :]) or not re.fullmatch(
            r"0*[1-9]\d{0,8}(\.0*)?( -?\d{1,9}\.?\d*([eE][-+]?\d\d?)?){2}", f"{frame} {x} {y}"
        ):
            raise UtteranceError(fault(path, number, f"cannot read {line[:80]!r}", _FORM))
        if int(float(frame)) in positions:
            raise UtteranceError(fault(path, number, f"frame {frame} again", "keep one row"))
        positions[int(float(frame))] = complex(float(x), float(y))
    if positions and max(map(abs, positions.values())) < 2:
        raise UtteranceError(fault(path, None, "these look like fractions of the image", _FORM))
    return positions


def _cells(line: str, separator: str) -> list[str]:
    [cells] = csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True)
    return [cell.strip() for cell in cells]
