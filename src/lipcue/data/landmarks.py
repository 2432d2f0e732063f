"""Landmarks: the hand, lip and face points of each video frame, and the files that hold them."""

import copy
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any, Self
from urllib.parse import quote

import numpy as np

from lipcue.core.arrays import Bools, Floats
from lipcue.core.errors import LipcueError, UtteranceError, fault
from lipcue.core.files import StrPath, lines_as_they_come, replacing
from lipcue.core.options import POSITIVE, SHARED
from lipcue.core.registry import register
from lipcue.data.frame_rate import (
    AssumedRate,
    estimate_rate_error,
    validate_assumed_rate,
    warn_assumed_rate,
)
from lipcue.data.hand_selection import HandSelector
from lipcue.data.landmark_columns import MAX_HEADER_LINE, Header, parse_header
from lipcue.data.landmark_points import EYE_CORNERS as EYE_CORNERS
from lipcue.data.landmark_points import FACE_POINTS as FACE_POINTS
from lipcue.data.landmark_points import FACE_SIDES as FACE_SIDES
from lipcue.data.landmark_points import FINGERTIPS as FINGERTIPS
from lipcue.data.landmark_points import HAND_POINTS as HAND_POINTS
from lipcue.data.landmark_points import INNER_LIP as INNER_LIP
from lipcue.data.landmark_points import LIP_POINTS as LIP_POINTS
from lipcue.data.landmark_points import MESH_POINT_COUNTS, mask_placeholders, select_face_points
from lipcue.data.landmark_points import NOSE as NOSE
from lipcue.data.landmark_points import OUTER_LIP as OUTER_LIP
from lipcue.data.landmark_tables import LandmarkTable, open_table
from lipcue.data.landmark_units import DEFAULT_IMAGE_SIZE, CoordinateConverter, TimeConverter
from lipcue.data.sheets import WORKBOOK_SUFFIXES, table_lines

DECIMALS = 5
DEFAULT_SOURCE_FPS = 30.0

_POINT_COLUMNS = [f"hand_{axis}{point}" for point in range(HAND_POINTS) for axis in "xyz"] + [
    f"{'lip' if point in LIP_POINTS else 'face'}_{axis}{point}"
    for point in FACE_POINTS
    for axis in "xyz"
]
_COLUMNS = ["time", "width", "height", *_POINT_COLUMNS]
LANDMARK_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
_BLOCK_FRAME_COUNT = 1024
_FIRST_BLOCK_FRAME_COUNT = 12  # of a stream: enough to infer its units from
_RATE_WINDOW_FRAME_COUNT = 300  # of a stream, between checks of an assumed frame rate
_MAX_ROW_CHARACTERS = 2**16  # all of MediaPipe's 543 points take half as many


@dataclass(frozen=True)
class Landmarks:
    """Points as fractions of the image's width (x, z) and height (y); NaN where not found."""

    times: Floats  # (frames,) seconds, strictly increasing
    size: tuple[int, int]  # width and height in pixels
    hand: Floats  # (frames, HAND_POINTS, 3)
    face: Floats  # (frames, len(FACE_POINTS), 3)

    def __post_init__(self) -> None:
        """Validate the shapes and the order of `times`, and replace placeholder points with NaN."""
        try:
            times, hand, face = (np.asarray(a, float) for a in (self.times, self.hand, self.face))
            width, height = map(int, self.size)
        except (TypeError, ValueError, OverflowError) as error:
            raise LipcueError(
                "Landmarks takes times, size as (width, height), hand and face, all as numbers, "
                f"with NaN for a point that was not detected ({error})"
            ) from None
        if min(width, height) < 1:
            raise LipcueError(f"Landmarks.size is {self.size}; give the image size in pixels")
        if times.ndim != 1:
            raise LipcueError(f"Landmarks.times has shape {times.shape}; expected (frames,)")
        if face.ndim == 3 and face.shape[1] in MESH_POINT_COUNTS:
            face = face[:, FACE_POINTS]
        for name, points, count in (("hand", hand, HAND_POINTS), ("face", face, len(FACE_POINTS))):
            if points.shape != (expected_shape := (len(times), count, 3)):
                raise LipcueError(
                    f"Landmarks.{name} has shape {points.shape}; expected {expected_shape}, "
                    "as (frames, points, xyz)"
                )
            object.__setattr__(self, name, mask_placeholders(points))
        if (index := _find_unordered_time(times)) is not None:
            raise LipcueError(
                f"Landmarks.times[{index}] is {times[index]:g}, which is not finite or does not "
                "increase; sort the frames by time, and remove duplicates"
            )
        object.__setattr__(self, "times", times)
        object.__setattr__(self, "size", (width, height))

    def __len__(self) -> int:
        return len(self.times)

    def __str__(self) -> str:
        return f"the landmarks of {len(self)} frames"

    def __getitem__(self, frames: slice) -> Self:
        part = copy.copy(self)  # validating again would make a slice cost linear time
        for name in ("times", "hand", "face"):
            object.__setattr__(part, name, getattr(self, name)[frames])
        return part

    @classmethod
    def join(cls, blocks: Iterable[Self]) -> Self:
        parts = list(blocks)
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.times for part in parts]),
            max(parts, key=lambda part: part.face_seen.any()).size,  # it may be told by a face
            np.concatenate([part.hand for part in parts]),
            np.concatenate([part.face for part in parts]),
        )

    def face_points(self, mesh_indices: Sequence[int]) -> Floats:
        return select_face_points(self.face, mesh_indices)

    @property
    def hand_seen(self) -> Bools:
        return np.asarray(np.isfinite(self.hand).all(axis=(1, 2)))

    @property
    def face_seen(self) -> Bools:
        return np.asarray(np.isfinite(self.face_points(FACE_SIDES + OUTER_LIP)).all(axis=(1, 2)))


@register("untimed_files", version=2)
@dataclass(frozen=True)
class UntimedFiles:
    """What to assume of a file in CSF22's form, which records neither times nor image size."""

    source_fps: Annotated[
        float | None,
        "frame rate of landmark files with no time column (default: the model's, or 30), "
        "or of raw video with no timestamps",
        POSITIVE,
        SHARED,
    ] = None
    source_width: Annotated[
        int | None,
        "image width of landmark files that record none; else the face tells",
        POSITIVE,
        SHARED,
    ] = None
    source_height: Annotated[int | None, "their image height", POSITIVE, SHARED] = None

    @classmethod
    def upgraded(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        """Version 1 stored this size when it was given none."""
        is_unstated = (fields["source_width"], fields["source_height"]) == DEFAULT_IMAGE_SIZE
        return {"source_fps": fields["source_fps"]} if is_unstated else fields

    def with_defaults(self, defaults: UntimedFiles) -> Self:
        """Return a copy that takes an unspecified frame rate or image size from `defaults`."""
        size_source = self if self.size else defaults
        return type(self)(
            self.source_fps or defaults.source_fps,
            size_source.source_width,
            size_source.source_height,
        )

    @property
    def size(self) -> tuple[int, int] | None:
        if self.source_width is None and self.source_height is None:
            return None
        return self.source_width or DEFAULT_IMAGE_SIZE[0], self.source_height or DEFAULT_IMAGE_SIZE[
            1
        ]


def write_landmarks(path: Path, blocks: Iterable[Landmarks]) -> None:
    row = ",".join(["%.6f", "%d", "%d", *[f"%.{DECIMALS}f"] * len(_POINT_COLUMNS)]) + "\n"
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8") as file:
        file.write(",".join(_COLUMNS) + "\n")
        for block in blocks:
            points = np.hstack([block.hand, block.face]).reshape(len(block), -1).tolist()
            for time, values in zip(block.times, points, strict=True):
                file.write((row % (time, *block.size, *values)).replace("nan", ""))


def has_landmark_header(path: Path) -> bool:
    return _read_header(path) is not None


def warn_if_untimed(paths: Iterable[Path], untimed: UntimedFiles) -> None:
    """Warn if the default frame rate will be assumed for any of `paths`.

    A step calls this before it starts its jobs, whose warnings go only to their logs.
    """
    tables = (path for path in paths if path.suffix.lower() in LANDMARK_SUFFIXES and path.is_file())
    if any(header and "time" not in header.roles for header in map(_read_header, tables)):
        warn_assumed_rate(AssumedRate(untimed.source_fps or DEFAULT_SOURCE_FPS, "--source-fps"))


def landmark_file(directory: Path, recording: str) -> Path:
    return directory / "landmarks" / f"{quote(recording, safe='').replace('.', '%2E')}.csv"


def read_landmarks(path: StrPath, untimed: UntimedFiles | None = None) -> Landmarks:
    """Read a whole landmark file. Points for which it has no columns are NaN."""
    return Landmarks.join(landmark_blocks(Path(path), untimed, needs_cue_points=False))


def landmark_blocks(
    path: Path,
    untimed: UntimedFiles | None = None,
    defaults: UntimedFiles | None = None,
    *,
    hand_side: str | None = None,
    needs_cue_points: bool = True,
) -> Iterator[Landmarks]:
    """Read a file of any length, a block of frames at a time.

    `untimed` is what the user specified, and `defaults` what a model stored. A frame rate that the
    user did not specify is checked against the hand's movement. `hand_side` selects one of two
    hands. With `needs_cue_points`, a file without columns for the hand or the lips is refused.
    """
    table = open_table(path, table_lines(path, _MAX_ROW_CHARACTERS), needs_cue_points)
    frame_counts = _BLOCK_FRAME_COUNT, _BLOCK_FRAME_COUNT
    yield from _read_blocks(path, table, untimed, defaults, hand_side, frame_counts)


def landmarks_as_they_come(
    name: Path,
    file: io.BufferedReader,
    untimed: UntimedFiles | None = None,
    defaults: UntimedFiles | None = None,
    *,
    hand_side: str | None = None,
) -> Iterator[Landmarks]:
    """Read a pipe as `landmark_blocks` reads a file, but a frame at a time after the first few."""
    lines = lines_as_they_come(name, file, _MAX_ROW_CHARACTERS)
    table = open_table(name, lines, needs_cue_points=True)
    frame_counts = _FIRST_BLOCK_FRAME_COUNT, 1
    yield from _read_blocks(name, table, untimed, defaults, hand_side, frame_counts)


def normalise_landmarks(
    blocks: Iterable[Landmarks], *, keep_origin: bool = False
) -> Iterator[Landmarks]:
    """Apply the conversions and checks of a landmark file to one recording's `blocks`.

    With `keep_origin`, times such as Unix times are not counted from the first frame.
    """
    remaining, first_blocks = (block for block in blocks if len(block)), list[Landmarks]()
    while sum(map(len, first_blocks)) < _FIRST_BLOCK_FRAME_COUNT and (
        block := next(remaining, None)
    ):
        first_blocks.append(block)
    if not first_blocks:
        return
    time_converter = TimeConverter("Landmarks", keep_origin)
    time_converter.convert_times(np.concatenate([block.times for block in first_blocks]))
    coordinate_converter = CoordinateConverter("Landmarks", first_blocks[0].size)
    for block in chain(first_blocks, remaining):
        hand, face = coordinate_converter.convert_points(block.hand, block.face)
        yield Landmarks(time_converter.convert_times(block.times), block.size, hand, face)


def check_assumed_rate(
    source: object, blocks: Iterable[Landmarks], rate: AssumedRate
) -> Iterator[Landmarks]:
    """Yield `blocks` with a warning, or raise `UtteranceError` if the movement contradicts `rate`.

    Each block of a file is checked before it is yielded, and a stream's frames a window at a time,
    until one check is conclusive.
    """
    remaining, window = iter(blocks), list[Landmarks]()

    def check_window() -> bool:
        """Empty the window, and return whether it confirmed the rate."""
        joined = Landmarks.join(window)
        window.clear()
        if estimate := estimate_rate_error(joined.times, joined.size, joined.hand, joined.face):
            validate_assumed_rate(source, rate, estimate)
        return bool(estimate and estimate.is_conclusive)

    for block in remaining:
        window.append(block)
        is_due = len(block) > _FIRST_BLOCK_FRAME_COUNT or len(window) >= _RATE_WINDOW_FRAME_COUNT
        is_confirmed = is_due and check_window()
        warn_assumed_rate(rate)
        yield block
        if is_confirmed:
            yield from remaining
    if window:
        check_window()


def _read_header(path: Path) -> Header | None:
    with suppress(LipcueError, OSError):
        lines = islice(table_lines(path), MAX_HEADER_LINE)
        return next(filter(None, (parse_header(line) for _, line in lines)), None)
    return None


def _find_unordered_time(times: Floats, previous_time: float = -np.inf) -> int | None:
    """Return the index of the first time that is not finite or not after its predecessor."""
    is_ordered = np.isfinite(times) & (times > np.append(previous_time, times[:-1]))
    return None if is_ordered.all() else int(is_ordered.argmin())


def _read_blocks(
    path: Path,
    table: LandmarkTable,
    untimed: UntimedFiles | None,
    defaults: UntimedFiles | None,
    hand_side: str | None,
    frame_counts: tuple[int, int],
) -> Iterator[Landmarks]:
    """Return the frames of `table`, with a check of the frame rate if that is assumed."""
    untimed = untimed or UntimedFiles()
    settings = untimed.with_defaults(defaults or UntimedFiles())
    fps = settings.source_fps or DEFAULT_SOURCE_FPS
    blocks = _convert_blocks(path, table, fps, settings.size, hand_side or "auto", frame_counts)
    if table.has_times or untimed.source_fps:
        return blocks
    return check_assumed_rate(path, blocks, AssumedRate(fps, "--source-fps"))


def _convert_blocks(
    path: Path,
    table: LandmarkTable,
    fps: float,
    size: tuple[int, int] | None,
    hand_side: str,
    frame_counts: tuple[int, int],
) -> Iterator[Landmarks]:
    """Yield `table` in blocks of `frame_counts[0]` until its image size is known, then of `[1]`."""
    time_converter = TimeConverter(path, ticks_per_second=None if table.has_times else 1)
    coordinate_converter = CoordinateConverter(path, size)
    hand_selector = HandSelector(hand_side)
    previous_timestamp, frame_count = -np.inf, frame_counts[0]
    while block := table.read_block(frame_count):
        if (index := _find_unordered_time(block.timestamps, previous_timestamp)) is not None:
            message = "the time or frame number is missing or does not increase"
            hint = "keep the frames of one video, once each and in order"
            raise UtteranceError(fault(path, block.line_numbers[index], message, hint))
        previous_timestamp = block.timestamps[-1]
        timestamps = block.timestamps if table.has_times else (block.timestamps - 1) / fps
        times = time_converter.convert_times(timestamps, block.line_numbers[0])
        coordinate_converter.size = block.size or coordinate_converter.size
        face = mask_placeholders(block.face)
        hand, face = coordinate_converter.convert_points(
            hand_selector.select_hand(block.hands, face), face
        )
        yield Landmarks(times, coordinate_converter.size or DEFAULT_IMAGE_SIZE, hand, face)
        frame_count = frame_counts[coordinate_converter.size is not None]
    if previous_timestamp == -np.inf:
        raise UtteranceError(fault(path, None, "no frames", "extract its landmarks again"))
