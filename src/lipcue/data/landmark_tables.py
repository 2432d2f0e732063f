"""Parses the rows of a landmark table, in wide or long form, into arrays."""

import csv
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import UtteranceError, fault
from lipcue.data.landmark_columns import (
    AXES,
    FACE,
    HANDS,
    MAX_HEADER_LINE,
    UNLABELLED,
    Header,
    Point,
    PointColumns,
    describe_missing_points,
    label_points,
    parse_header,
    parse_point,
)
from lipcue.data.landmark_points import FACE_POINTS, FACE_SIDES, HAND_POINTS, OUTER_LIP

_CUE_FACE_POINTS = (*FACE_SIDES, *OUTER_LIP, 78, 81, 82, 13, 312, 311, 308, 324, 317, 14, 87, 95)
_OUTPUT_POINTS = [
    *(Point(hand, index) for hand in HANDS for index in range(HAND_POINTS)),
    *(Point(FACE, index) for index in FACE_POINTS),
]
_OUTPUT_INDICES = {point: index for index, point in enumerate(_OUTPUT_POINTS)}
_MISSING_VALUE = re.compile(r'"?(?:#?N/A|\bNA\b|<NA>|\bNone\b|\bnull\b)"?', re.IGNORECASE)
_EXPORT_HINT = "export the face mesh and the hands in image coordinates, or give lipcue the video"

type Line = tuple[int, str]  # its number and its text


class TableBlock(NamedTuple):
    """Consecutive frames, in the table's own units. NaN marks a missing value."""

    line_numbers: Sequence[int]  # of each frame's first row
    timestamps: Floats  # the time column, else the frame column, else the row count from 1
    size: tuple[int, int] | None  # of the image, if the table gives it
    hands: Floats  # (frames, len(HANDS), HAND_POINTS, 3)
    face: Floats  # (frames, len(FACE_POINTS), 3)


def open_table(path: Path, lines: Iterator[Line], needs_cue_points: bool) -> LandmarkTable:
    """Read `lines` up to the header, and return a reader for the rest.

    With `needs_cue_points`, a table that lacks the hand, the lips or the face's sides is refused.
    """
    for line_number, line in islice(lines, MAX_HEADER_LINE):
        if header := parse_header(line):
            table_class = _WideTable if header.points else _LongTable
            return table_class(path, header, line_number, lines, needs_cue_points)
    message = "no header that names one column for each coordinate, such as hand_x0 and lip_x0"
    raise UtteranceError(fault(path, 1, message, "see docs/formats.md for the layouts"))


class LandmarkTable(ABC):
    """An open landmark table, read a block of frames at a time."""

    def __init__(
        self,
        path: Path,
        header: Header,
        header_line_number: int,
        lines: Iterator[Line],
        needs_cue_points: bool,
    ) -> None:
        self._path = path
        self._header = header
        self._header_line_number = header_line_number
        self._rows = (line for line in lines if line[1].strip(',;\t" '))
        self._needs_cue_points = needs_cue_points
        self._timestamp_column = header.roles.get("time", header.roles.get("frame"))
        self._frame_count = 0

    @property
    def has_times(self) -> bool:
        return "time" in self._header.roles

    @abstractmethod
    def read_block(self, max_frame_count: int) -> TableBlock | None:
        """Return the next `max_frame_count` frames or fewer, or None at the end of the table."""

    def _raise_header_error(self, message: str, hint: str) -> NoReturn:
        raise UtteranceError(fault(self._path, self._header_line_number, message, hint))

    def _validate_points(self, points: Sequence[Point]) -> None:
        if self._needs_cue_points and (
            message := describe_missing_points(set(points), _CUE_FACE_POINTS)
        ):
            self._raise_header_error(message, _EXPORT_HINT)

    @property
    def _frame_columns(self) -> list[int | None]:
        return [self._timestamp_column, *map(self._header.roles.get, ("width", "height"))]

    def _make_block(self, rows: Sequence[Line], frame_values: Floats, points: Floats) -> TableBlock:
        """Build a block from each frame's first row, `_frame_columns` and `_OUTPUT_POINTS`."""
        timestamps, size = frame_values[:, 0], frame_values[0, 1:]
        if self._timestamp_column is None:
            timestamps = self._frame_count + np.arange(1.0, len(rows) + 1)
        self._frame_count += len(rows)
        has_size = ((size >= 1) & (size < np.inf)).all()
        hands, face = np.split(points, [len(HANDS) * HAND_POINTS], axis=1)
        return TableBlock(
            [line_number for line_number, _ in rows],
            timestamps,
            (int(size[0]), int(size[1])) if has_size else None,
            hands.reshape(len(rows), len(HANDS), HAND_POINTS, 3),
            face,
        )

    def _parse_numbers(self, rows: Sequence[Line], columns: Sequence[int | None]) -> Floats:
        """Return an array of shape (rows, columns), with NaN for an empty cell or None column."""
        values = np.full((len(rows), len(columns)), np.nan)
        present = {index: column for index, column in enumerate(columns) if column is not None}

        def load_rows(texts: Iterator[str]) -> None:
            values[:, list(present)] = np.loadtxt(
                texts,
                delimiter=self._header.separator,
                usecols=list(present.values()),
                quotechar='"' if any('"' in line for _, line in rows) else None,  # None is faster
                comments=None,
                ndmin=2,
            )

        try:
            try:
                load_rows(self._fill_empty_cells(*row) for row in rows)
            except ValueError:  # the substitution is slow, so it is tried second
                load_rows(_MISSING_VALUE.sub("nan", self._fill_empty_cells(*row)) for row in rows)
        except ValueError as error:
            line_number, value, hint = None, "a cell", "leave the cells of a missing point empty"
            if match := re.search(r"string (.*) to float64 at row (\d+), column (\d+)", str(error)):
                line_number, value = rows[int(match[2])][0], match[1]
                if int(match[3]) - 1 == self._timestamp_column:
                    hint = f"give `{self._header.names[int(match[3]) - 1]}` as a plain number"
            message = f"{value} is not a number"
            raise UtteranceError(fault(self._path, line_number, message, hint)) from None
        return values

    def _split_row(self, line_number: int, line: str) -> list[str]:
        separator, column_count = self._header.separator, len(self._header.names)
        if '"' in line:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        else:
            cells = line.split(separator)
        if len(cells) != column_count:
            message = f"{len(cells)} cells where the header has {column_count}"
            hint = "if the file was cut off, delete this row or extract it again"
            raise UtteranceError(fault(self._path, line_number, message, hint))
        return cells

    def _fill_empty_cells(self, line_number: int, line: str) -> str:
        """Return `line` with decimal points, and with NaN in its empty cells, for `np.loadtxt`."""
        separator = self._header.separator
        if line.count(separator) != len(self._header.names) - 1:
            self._split_row(line_number, line)
        if separator != ",":
            line = line.replace(",", ".")
        line = line.replace(" ", "")
        if '"' in line:
            line = line.replace('""', "")
        line = f"{separator}{line}{separator}"
        empty, filled = separator * 2, f"{separator}nan{separator}"
        if (half_filled := line.replace(empty, filled)) != line:
            line = half_filled.replace(empty, filled)
        return line[1:-1]


class _WideTable(LandmarkTable):
    """One row for each frame, and one column for each coordinate."""

    _columns: list[int | None] | None = None

    def read_block(self, max_frame_count: int) -> TableBlock | None:
        rows = list(islice(self._rows, max_frame_count))
        if not rows:
            return None
        self._validate_one_video(rows)
        self._columns = self._columns or self._frame_columns + self._find_point_columns(rows)
        values = self._parse_numbers(rows, self._columns)
        return self._make_block(rows, values[:, :3], values[:, 3:].reshape(len(rows), -1, 3))

    def _find_point_columns(self, rows: Sequence[Line]) -> list[int | None]:
        """Return the column of each coordinate of `_OUTPUT_POINTS`."""
        points = self._header.points
        if not any(point.part == FACE for point in points):
            points = {**self._label_numbered_points(rows), **points}
        columns: list[int | None] = []
        for point in _OUTPUT_POINTS:
            axis_columns = points.get(point, {})
            if 0 < len(axis_columns) < len(AXES):
                present_axis, column = next(iter(axis_columns.items()))
                missing_axis = next(axis for axis in AXES if axis not in axis_columns)
                before, _, after = self._header.names[column].lower().rpartition(present_axis)
                message = f"no column {before}{missing_axis}{after}"
                self._raise_header_error(message, "give each point x, y and z")
            columns += map(axis_columns.get, AXES)
        self._validate_points(list(points))
        return columns

    def _label_numbered_points(self, rows: Sequence[Line]) -> PointColumns:
        """Identify the points of columns such as x1, y1, z1 from their values in `rows`."""
        points = self._header.points
        numbered = [points[point] for point in sorted(points) if point.part == UNLABELLED]
        if not numbered:
            return {}
        values = self._parse_numbers(rows, [point.get(axis) for point in numbered for axis in AXES])
        labels = label_points(values.reshape(len(rows), -1, 3))
        if labels is None:
            self._raise_header_error(
                f"{len(numbered)} numbered points match no combination of MediaPipe's face mesh "
                "(468 or 478), hands (21 each) and pose (33)",
                "name the part in each column, as in face_0_x and right_hand_0_x",
            )
        return dict(zip(labels, numbered, strict=True))

    def _validate_one_video(self, rows: Sequence[Line]) -> None:
        if self._header.names[0].lower() != "fn_video":
            return
        prefix = "".join(rows[0][1].partition(self._header.separator)[:2])
        for line_number, line in rows:
            if not line.startswith(prefix):
                message = "this row is not of the same video"
                raise UtteranceError(fault(self._path, line_number, message, "remove it"))


class _LongTable(LandmarkTable):
    """One row for each point of each frame, with columns x, y and z."""

    _frames: Iterator[list[tuple[Line, Point | None]]] | None = None
    _points: frozenset[Point] = frozenset()  # all that have occurred so far

    def read_block(self, max_frame_count: int) -> TableBlock | None:
        self._frames = self._frames or self._group_rows_by_frame()
        first_rows, frames = [], []
        for frame in islice(self._frames, max_frame_count):
            first_rows.append(frame[0][0])
            frames.append(self._parse_frame(frame))
        if len(frames) < max_frame_count and self._frame_count + len(frames):
            self._validate_points(list(self._points))  # a hand has rows only while it is in view
        if not frames:
            return None
        frame_values = self._parse_numbers(first_rows, self._frame_columns)
        return self._make_block(first_rows, frame_values, np.array(frames))

    def _group_rows_by_frame(self) -> Iterator[list[tuple[Line, Point | None]]]:
        """Yield the rows of each frame, each with the point that it holds."""
        roles, timestamp_column = self._header.roles, self._timestamp_column
        if timestamp_column is None:
            self._raise_header_error(
                "one row for each point, but no time or frame column", "add one"
            )
        if "z" not in roles:
            self._raise_header_error("no column z", "give each point x, y and z")
        split_rows = ((row, self._split_row(*row)) for row in self._rows)
        for _, frame in groupby(split_rows, lambda item: item[1][timestamp_column]):
            yield [(row, self._identify_point(cells)) for row, cells in frame]

    def _identify_point(self, cells: Sequence[str]) -> Point | None:
        roles = self._header.roles
        part, hand = (cells[roles[role]] if role in roles else "" for role in ("part", "hand"))
        hand = f"hand {hand}" if hand.strip() and not part.strip() else hand
        return parse_point(f"{part} {hand} {cells[roles['point']].removesuffix('.0')}")

    def _parse_frame(self, frame: Sequence[tuple[Line, Point | None]]) -> Floats:
        """Return the coordinates of `_OUTPUT_POINTS` in the rows of one frame."""
        rows = dict[Point, Line]()
        for row, point in frame:
            if point and point.part == UNLABELLED:
                message = "no column says whether a row is a point of the face or of a hand"
                self._raise_header_error(
                    message, "add a column `type`: face, left_hand, right_hand"
                )
            if point in rows and point and point.part in HANDS:  # two hands with the same label
                rows[Point(HANDS[1 - HANDS.index(point.part)], point.point_index)] = row
            elif point:
                rows.setdefault(point, row)
        self._points = self._points.union(rows)
        coordinates = np.full((len(_OUTPUT_POINTS), 3), np.nan)
        if used := [point for point in rows if point in _OUTPUT_INDICES]:
            coordinates[[_OUTPUT_INDICES[point] for point in used]] = self._parse_numbers(
                [rows[point] for point in used], [self._header.roles[axis] for axis in AXES]
            )
        return coordinates
