"""Interprets the column names of landmark tables, as lipcue and MediaPipe's users write them."""

import csv
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.data.landmark_points import HAND_POINTS, MESH_POINT_COUNTS, OUTER_LIP

MAX_HEADER_LINE = 10  # a title may precede the header
AXES = ("x", "y", "z")
FACE = "face"
HANDS = ("hand 0", "hand 1")
POSE = "pose"
WORLD = "world"  # any part in metres
UNLABELLED = "unlabelled"  # numbered points whose names give no part
_POSE_POINT_COUNT = 33

_TOKEN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_AXIS_SUFFIX = re.compile(r"(lip|hand|face|pose|lm|landmark|lh|rh)([xyz])")
_FACE_WORDS = {"face", "facemesh", "mesh", "lip", "lips", "mouth", "f"}
_POSE_WORDS = {"pose", "body", "shoulder", "elbow", "hip"}
_LEFT_WORDS = {"left", "lefthand", "lh", "l"}
_RIGHT_WORDS = {"right", "righthand", "rh", "r"}
_HAND_WORDS = {"hand", "hands", "h", *_LEFT_WORDS, *_RIGHT_WORDS}
_JOINT_INDICES = {
    frozenset(["wrist"]): 0,
    **{frozenset(["thumb", joint]): 1 + n for n, joint in enumerate(["cmc", "mcp", "ip", "tip"])},
    **{
        frozenset([finger, joint]): 5 + 4 * finger_index + joint_index
        for finger_index, finger in enumerate(["index", "middle", "ring", "pinky"])
        for joint_index, joint in enumerate(["mcp", "pip", "dip", "tip"])
    },
}
_JOINT_WORDS = frozenset[str]().union(*_JOINT_INDICES)
_FINGER_BONES = [(point, point + 1) for point in range(1, HAND_POINTS) if point % 4]
_LIP_EDGES = list(zip(OUTER_LIP, np.roll(OUTER_LIP, 1), strict=True))

_UNIT = r"(s|secs?|seconds|ms|msec|millis|milliseconds|us|ns)"
# For each role, the pattern of its column's name. The last three occur in long form only.
_ROLE_PATTERNS = {
    "time": rf"(frame_|elapsed_)?(t|time|time_?stamp)(_{_UNIT})?|seconds|ms|pos_msec",
    "frame": r"frames?(_?(number|num|no|nr|index|idx|id|count))?",
    "width": r"((image|img|frame|video)_)?width",
    "height": r"((image|img|frame|video)_)?height",
    "part": r"(landmark_|body_)?(type|part|group)|member|source|region|component",
    "hand": r"handedness|side|hand(_(label|side|type|index|idx|id|number|no))?",
    "point": r"(landmark|lm|keypoint|point|joint)(_(index|idx|id|number|no|name))?|index|idx|id|name",  # noqa: E501
}


class Point(NamedTuple):
    part: str  # FACE, one of HANDS, POSE, WORLD or UNLABELLED
    point_index: int


type PointColumns = Mapping[Point, Mapping[str, int]]  # the column index of each axis


@dataclass(frozen=True)
class Header:
    """The meaning of a landmark table's columns."""

    separator: str
    names: tuple[str, ...]
    roles: Mapping[str, int]  # column indices, by the keys of `_ROLE_PATTERNS` and `AXES`
    points: PointColumns  # empty in long form, which has one row for each point of each frame


def contains_landmark_header(text: str) -> bool:
    """Return whether one of the first lines of `text` is the header of a landmark table."""
    return any(map(parse_header, text.splitlines()[:MAX_HEADER_LINE]))


@lru_cache(maxsize=16)
def parse_header(line: str) -> Header | None:
    """Return the header in `line`, or None if it names no coordinate columns."""
    separator = max(",;\t", key=line.count)
    if separator not in line or "x" not in line.lower():
        return None
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return None
    roles, points = dict[str, int](), defaultdict[Point, dict[str, int]](dict)
    for column, cell in sorted(enumerate(cells), key=lambda item: _is_ambiguous(item[1])):
        tokens = _split_name(cell)
        axes = [token for token in tokens if token in AXES]
        if len(axes) == 1 and (point := parse_point(cell)):
            points[point].setdefault(axes[0], column)
        elif len(axes) == 1 and WORLD not in tokens:
            roles.setdefault(axes[0], column)
        for role, pattern in _ROLE_PATTERNS.items():
            if not axes and re.fullmatch(pattern, "_".join(tokens)):
                roles.setdefault(role, column)
    names = tuple(cell.strip() for cell in cells)
    if any({"x", "y"} <= axis_columns.keys() for axis_columns in points.values()):
        return Header(separator, names, roles, _number_from_zero(points))
    return Header(separator, names, roles, {}) if {"x", "y", "point"} <= roles.keys() else None


@lru_cache(maxsize=4096)
def parse_point(name: str) -> Point | None:
    """Return the landmark that a name such as `right_hand_8_x` or `INDEX_FINGER_TIP` refers to."""
    tokens = _split_name(name)
    words = frozenset(tokens)
    numbers = [int(token) for token in tokens if token.isdecimal() and len(token) < 10]
    joint_index = _JOINT_INDICES.get(words & _JOINT_WORDS)
    if joint_index is not None:
        numbers.append(joint_index)
    if words & _POSE_WORDS:
        return Point(POSE, numbers[-1] if numbers else 0)
    if not numbers:
        return None
    *instance, point_index = numbers
    if WORLD in words:
        return Point(WORLD, point_index)
    if words & _FACE_WORDS:
        return Point(FACE, point_index)
    if words & (_LEFT_WORDS | _RIGHT_WORDS):
        return Point(HANDS[bool(words & _RIGHT_WORDS)], point_index)
    if words & _HAND_WORDS or joint_index is not None:
        return Point(HANDS[instance[0] % 2 if instance else 0], point_index)
    return Point(UNLABELLED, point_index)


def label_points(coordinates: Floats) -> list[Point] | None:
    """Return the identity of each point of `coordinates`, which has shape (frames, points, 3).

    Exporters concatenate Holistic's face, pose and hands in any order. The number of points gives
    the parts, and the order is the one in which adjacent lip and finger points lie closest.
    Returns None if no combination of parts has that number of points.
    """
    candidates = [
        order
        for face in ([], *([(FACE, count)] for count in MESH_POINT_COUNTS))
        for pose in ([], [(POSE, _POSE_POINT_COUNT)])
        for hand_count in range(len(HANDS) + 1)
        for order in permutations([*face, *pose, *((h, HAND_POINTS) for h in HANDS[:hand_count])])
        if sum(count for _, count in order) == coordinates.shape[1]
    ]
    if not candidates:
        return None
    order = min(candidates, key=lambda parts: _compute_order_cost(coordinates, parts))
    return [Point(part, index) for part, count in order for index in range(count)]


def describe_missing_points(
    points: Collection[Point], required_face_points: Iterable[int]
) -> str | None:
    """Return why a table with `points` lacks a whole hand or the required face, or else None."""
    parts = {point.part for point in points}
    hand_gaps = [
        [index for index in range(HAND_POINTS) if Point(hand, index) not in points]
        for hand in HANDS
    ]
    missing_hand = min(hand_gaps, key=len)
    missing_face = [index for index in required_face_points if Point(FACE, index) not in points]
    if not (missing_hand or missing_face):
        return None
    if WORLD in parts and (FACE not in parts or len(missing_hand) == HAND_POINTS):
        return "the table has world landmarks, in metres, in place of image coordinates"
    if FACE not in parts:
        contents = "hand" if not missing_hand else "pose" if POSE in parts else "other"
        return f"the table has {contents} landmarks but no face mesh, so the lips cannot be read"
    if len(missing_hand) >= HAND_POINTS - 1:  # MediaPipe Pose has a wrist
        return "the table has face landmarks but no hand landmarks"
    part, missing = ("hand", missing_hand) if missing_hand else ("face mesh", missing_face)
    return f"the table lacks {part} points {', '.join(map(str, missing))}"


def _is_ambiguous(name: str) -> bool:
    """Return whether `name` may be a row counter or Pose's wrist, and so ranks last."""
    words = set(_split_name(name)).difference(AXES)
    return words in ({"left", "wrist"}, {"right", "wrist"}, {"index"}, {"idx"}, {"id"}, {"name"})


@lru_cache(maxsize=4096)
def _split_name(name: str) -> tuple[str, ...]:
    """Split a name into lower-case words and numbers."""
    tokens = list[str]()
    for token in map(str.lower, _TOKEN.findall(name)):
        match = _AXIS_SUFFIX.fullmatch(token)
        tokens += match.groups() if match else [token]
    return tuple(tokens)


def _number_from_zero(points: PointColumns) -> PointColumns:
    """Return `points` with each complete hand or face that is numbered from 1 numbered from 0."""
    one_based_parts = {
        part
        for part, count in (*((hand, HAND_POINTS) for hand in HANDS), (FACE, MESH_POINT_COUNTS[0]))
        if Point(part, 0) not in points and Point(part, count) in points
    }
    return {
        Point(part, index - (part in one_based_parts)): columns
        for (part, index), columns in points.items()
    }


def _compute_order_cost(coordinates: Floats, parts: Iterable[tuple[str, int]]) -> tuple[int, float]:
    """Return how badly `parts`, as (part, point count) in order, fit `coordinates`.

    The first value counts the frames in which a part is only partly detected. The second is the
    total length of the lip edges and finger bones.
    """
    partial_count, total_length, start = 0, 0.0, 0
    for part, count in parts:
        points = coordinates[:, start : start + count, :2]
        start += count
        is_absent = ~np.isfinite(points).all(axis=2) | (points[..., 0] == points[..., 1]) & (
            np.isin(points[..., 0], (0, -1))
        )
        partial_count += int((is_absent.any(axis=1) & ~is_absent.all(axis=1)).sum())
        if part != POSE:
            first, second = np.transpose(_LIP_EDGES if part == FACE else _FINGER_BONES)
            total_length += np.nansum(np.abs(points[:, first] - points[:, second]))
    return partial_count, float(total_length)
