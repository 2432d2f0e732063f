"""Tables that other programs export, and `Landmarks` in other units, against the clean result."""

import csv
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from lipcue.core.errors import LipcueError
from lipcue.data.landmarks import (
    FACE_POINTS,
    Landmarks,
    UntimedFiles,
    has_landmark_header,
    landmark_blocks,
    landmarks_as_they_come,
    normalise_landmarks,
    read_landmarks,
    write_landmarks,
)
from lipcue.data.recordings import RecordingOptions
from lipcue.features.cue_front_end import CueFrontEnd
from lipcue.simulate.cuer import Cuer, as_tracked, perform

CUER = Cuer(fps=25)
SENTENCE = as_tracked(perform(CUER, 0), CUER, 0)
FIRST_HAND_FRAME = int(SENTENCE.hand_seen.argmax())
CLEAN = SENTENCE[FIRST_HAND_FRAME - 2 : FIRST_HAND_FRAME + 18]
CLEAN = replace(CLEAN, times=np.arange(len(CLEAN)) / 25)
STATED = UntimedFiles(25, *CLEAN.size)
RNG = np.random.default_rng(0)
MESH = np.tile(RNG.uniform(0.45, 0.65, (468, 3)), (len(CLEAN), 1, 1))
MESH[:, FACE_POINTS] = CLEAN.face
POSE = np.tile(RNG.uniform(0.1, 0.9, (33, 3)), (len(CLEAN), 1, 1))
RESTING_HAND = CLEAN.hand[[5]] + (0.3, 0.05, 0) + RNG.normal(0, 0.001, CLEAN.hand.shape)
NO_HAND = np.full(CLEAN.hand.shape, np.nan)
JOINT_NAMES = ["WRIST", *(f"THUMB_{joint}" for joint in ("CMC", "MCP", "IP", "TIP"))] + [
    f"{finger}_{joint}"
    for finger in ("INDEX_FINGER", "MIDDLE_FINGER", "RING_FINGER", "PINKY")
    for joint in ("MCP", "PIP", "DIP", "TIP")
]


def make_columns(template, points, labels=None, axes="xyz"):
    return {
        template.format(point=label, axis=axis): points[:, index, axis_index]
        for index, label in enumerate(labels or range(points.shape[1]))
        for axis_index, axis in enumerate(axes)
    }


def write_rows(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def write_columns(path, columns, missing=""):
    rows = np.column_stack(list(columns.values())).round(5).tolist()
    cells = ([missing if value != value else value for value in row] for row in rows)
    return write_rows(path, [list(columns), *cells])


def make_long_rows(parts):
    return [
        [frame, *labels, index, *points[frame, index].round(5)]
        for frame in range(len(CLEAN))
        for labels, points in parts
        for index in (FACE_POINTS if points is MESH else range(points.shape[1]))
        if np.isfinite(points[frame, index]).all()
    ]


def read_table(path, **options):
    return Landmarks.join(landmark_blocks(path, STATED, **options))


def assert_is_clean(landmarks):
    assert landmarks.size == CLEAN.size
    for name in ("times", "hand", "face"):
        np.testing.assert_allclose(getattr(landmarks, name), getattr(CLEAN, name), atol=2e-5)


def transform_points(function):
    return replace(CLEAN, hand=function(CLEAN.hand), face=function(CLEAN.face))


FACE_COLUMNS = make_columns("face_{point}_{axis}", CLEAN.face, FACE_POINTS)
HAND_COLUMNS = make_columns("right_hand_{point}_{axis}", CLEAN.hand)


@pytest.mark.parametrize(
    ("face_template", "hand_template", "hand_labels"),
    [
        ("face_{point}_{axis}", "right_hand_{point}_{axis}", None),
        ("{axis}_face_{point}", "{axis}_left_hand_{point}", None),
        ("face_{axis}{point}", "lh_{axis}{point}", range(1, 22)),
        ("FaceLandmark{point}.{axis}", "RightHandLandmark{point}.{axis}", None),
        ("face_{point}_{axis}", "{point}_{axis}", JOINT_NAMES),
        ("face {point} {axis}", "{axis}_LEFT_{point}", JOINT_NAMES),
        ("face_0_lm_{point}_{axis}", "hand_1_lm_{point}_{axis}", None),
    ],
)
def test_named_columns_give_clean_landmarks(tmp_path, face_template, hand_template, hand_labels):
    columns = {"frame": np.arange(len(CLEAN))} | make_columns("pose_{point}_{axis}", POSE)
    if hand_template == "{point}_{axis}":
        columns |= make_columns("{point}_{axis}", POSE, ["NOSE", "LEFT_WRIST", "RIGHT_WRIST"])
    columns |= make_columns(face_template, CLEAN.face, FACE_POINTS)
    columns |= make_columns(hand_template, CLEAN.hand, hand_labels)
    path = write_columns(tmp_path / "a.csv", columns)
    assert has_landmark_header(path)
    assert_is_clean(read_table(path))


@pytest.mark.parametrize("missing", [0, -1, "NA", "None", "nan"])
def test_placeholder_cells_are_a_missing_hand(tmp_path, missing):
    columns = {"Timestamp (ms)": 1000 * CLEAN.times} | FACE_COLUMNS | HAND_COLUMNS
    assert_is_clean(read_table(write_columns(tmp_path / "a.csv", columns, missing)))


@pytest.mark.parametrize("order", list(permutations(range(4)))[::5])
def test_numbered_holistic_columns_are_identified_in_any_order(tmp_path, order):
    parts = [POSE, MESH, RESTING_HAND if order[0] % 2 else NO_HAND, CLEAN.hand]
    points = np.hstack([parts[index] for index in order])
    points = np.dstack([points, np.ones(points.shape[:2])])
    columns = make_columns("{axis}{point}", points, range(1, 544), "xyzv")
    assert_is_clean(read_table(write_columns(tmp_path / "a.csv", columns, missing=0)))


@pytest.mark.parametrize(
    ("label_names", "labels"),
    [
        (["type"], [["face"], ["pose"], ["left_hand"], ["right_hand"]]),
        (["type", "handedness"], [["face", ""], ["pose", ""], ["hand", "Left"], ["hand", "Left"]]),
        (["source", "hand_index"], [["face", ""], ["pose", ""], ["hand", 0], ["hand", 1]]),
    ],
)
def test_long_form_gives_clean_landmarks(tmp_path, label_names, labels):
    rows = make_long_rows(list(zip(labels, [MESH, POSE, RESTING_HAND, CLEAN.hand], strict=True)))
    path = write_rows(
        tmp_path / "a.csv", [["frame", *label_names, "landmark_index", *"xyz"], *rows]
    )
    assert has_landmark_header(path)
    assert_is_clean(read_table(path))


def write_two_hands(path, swapped_frames=slice(0)):
    hands = np.stack([RESTING_HAND, CLEAN.hand])
    hands[:, swapped_frames] = hands[::-1, swapped_frames].copy()
    columns = FACE_COLUMNS | make_columns("left_hand_{point}_{axis}", hands[0])
    return write_columns(path, columns | make_columns("right_hand_{point}_{axis}", hands[1]))


@pytest.mark.parametrize("swapped_frames", [slice(0), slice(None), slice(8, 13)])
def test_moving_hand_is_selected_even_if_labels_swap(tmp_path, swapped_frames):
    assert_is_clean(read_table(write_two_hands(tmp_path / "a.csv", swapped_frames)))


def test_hand_side_selects_the_hand_on_that_side(tmp_path):
    landmarks = read_table(write_two_hands(tmp_path / "a.csv"), hand_side="right")
    np.testing.assert_allclose(landmarks.hand, RESTING_HAND, atol=2e-5)


def test_pipe_with_two_hands_gives_the_moving_hand(tmp_path):
    with write_two_hands(tmp_path / "a.csv").open("rb") as file:
        assert_is_clean(Landmarks.join(landmarks_as_they_come(tmp_path, file, STATED)))


WORLD_HAND = CLEAN.hand - CLEAN.hand.mean(axis=1, keepdims=True)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (HAND_COLUMNS, "hand landmarks but no face mesh"),
        (make_columns("{axis}{point}", CLEAN.hand), "hand landmarks but no face mesh"),
        (make_columns("{axis}{point}", POSE), "pose landmarks but no face mesh"),
        (make_columns("{axis}{point}", np.hstack([POSE, MESH])), "no hand landmarks"),
        (make_columns("{axis}{point}", POSE[:, :17]), "17 numbered points match no combination"),
        (FACE_COLUMNS, "no hand landmarks"),
        (HAND_COLUMNS | make_columns("face_{point}_{axis}", MESH * (1, 1, np.nan)), "z coord"),
        (FACE_COLUMNS | make_columns("hand_{point}_{axis}", CLEAN.hand[:, :19]), "points 19, 20"),
        (FACE_COLUMNS | make_columns("hand_{point}_{axis}", CLEAN.hand, axes="xy"), "hand_0_z"),
        (FACE_COLUMNS | make_columns("hand_{point}_{axis}", CLEAN.hand * (1, 1, 0)), "z coord"),
        (FACE_COLUMNS | make_columns("hand_world_{point}_{axis}", WORLD_HAND), "world landmarks"),
        (FACE_COLUMNS | make_columns("hand_{point}_{axis}", WORLD_HAND), "world landmarks"),
    ],
)
def test_unusable_table_is_refused_with_its_cause(tmp_path, columns, message):
    with pytest.raises(LipcueError, match=rf"a\.csv.*{message}"):
        CueFrontEnd().extract(write_columns(tmp_path / "a.csv", columns), RecordingOptions(), 60)


@pytest.mark.parametrize(
    ("header", "labels", "message"),
    [(["hand"], ["Right"], "no face mesh"), ([], [], "face or of a hand")],
)
def test_long_form_without_a_face_is_refused(tmp_path, header, labels, message):
    rows = [["frame", *header, "id", *"xyz"], *make_long_rows([(labels, CLEAN.hand)])]
    with pytest.raises(LipcueError, match=message):
        read_table(write_rows(tmp_path / "a.csv", rows))


@pytest.mark.parametrize("text", ["id,text\na,x y z\n", "name\tx\nb\t1\n", "b,o,x,y,z\n"])
def test_transcript_table_has_no_landmark_header(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert not has_landmark_header(tmp_path / "a.csv")


WIDTH, HEIGHT = CLEAN.size
VARIANTS = {
    "mirrored": transform_points(lambda points: points * (-1, 1, 1) + (1, 0, 0)),
    "y up": transform_points(lambda points: points * (1, -1, 1) + (0, 1, 0)),
    "pixels": transform_points(lambda points: points * (WIDTH, HEIGHT, WIDTH)),
    "pixels but for z": transform_points(lambda points: points * (WIDTH, HEIGHT, 1)),
    "mirrored pixels": transform_points(lambda p: p * (-WIDTH, HEIGHT, WIDTH) + (WIDTH, 0, 0)),
    "zeros": transform_points(np.nan_to_num),
    "whole mesh": replace(CLEAN, face=MESH),
    "milliseconds": replace(CLEAN, times=1000 * CLEAN.times),
    "microseconds": replace(CLEAN, times=1e6 * CLEAN.times),
    "Unix seconds": replace(CLEAN, times=1.8e9 + CLEAN.times),
    "Unix milliseconds": replace(CLEAN, times=1.8e12 + 1000 * CLEAN.times),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_other_units_give_clean_landmarks_from_a_file_or_in_memory(tmp_path, name):
    write_landmarks(tmp_path / "a.csv", [VARIANTS[name]])
    assert_is_clean(read_landmarks(tmp_path / "a.csv"))
    assert_is_clean(Landmarks.join(CueFrontEnd().blocks(VARIANTS[name], RecordingOptions())))
    frames = (VARIANTS[name][index : index + 1] for index in range(len(CLEAN)))
    assert_is_clean(Landmarks.join(normalise_landmarks(frames)))


def test_reversed_depth_is_corrected():
    face = CLEAN.face.copy()
    face[:, [FACE_POINTS.index(234), FACE_POINTS.index(454)], 2] = 0.1
    [landmarks] = normalise_landmarks(
        [replace(CLEAN, hand=CLEAN.hand * (1, 1, -1), face=face * (1, 1, -1))]
    )
    np.testing.assert_allclose(landmarks.hand, CLEAN.hand)


def test_time_origin_within_a_video_is_kept():
    [landmarks] = normalise_landmarks([replace(CLEAN, times=600 + CLEAN.times)])
    assert landmarks.times[0] == 600


def test_pixels_need_the_image_size_only_if_z_is_not_in_pixels(tmp_path):
    def write_pixels(scale):
        columns = {"time": CLEAN.times} | make_columns("hand_{axis}{point}", CLEAN.hand * scale)
        columns |= make_columns("face_{axis}{point}", CLEAN.face * scale, FACE_POINTS)
        return write_columns(tmp_path / "a.csv", columns)

    expected, actual = (
        CueFrontEnd().extract(recording, RecordingOptions(), 60).matrix()
        for recording in (CLEAN, write_pixels((WIDTH / 2, HEIGHT / 2, WIDTH / 2)))
    )
    np.testing.assert_allclose(actual, expected, atol=1e-4)
    with pytest.raises(LipcueError, match="--source-width"):
        read_landmarks(write_pixels((WIDTH, HEIGHT, 1)))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"times": CLEAN.times[::-1]}, r"times\[1\].*does not increase"),
        ({"times": CLEAN.times * np.nan}, r"times\[0\] is nan"),
        ({"times": CLEAN.times[:, None]}, r"times has shape \(20, 1\)"),
        ({"hand": CLEAN.hand[..., :2]}, r"hand has shape \(20, 21, 2\); expected \(20, 21, 3\)"),
        ({"face": CLEAN.face[1:]}, "face has shape"),
        ({"hand": [None, *CLEAN.hand[1:]]}, "NaN for a point"),
        ({"size": (0, 0)}, "image size in pixels"),
        ({"size": None}, r"\(width, height\)"),
    ],
)
def test_landmarks_reject_invalid_fields(fields, message):
    with pytest.raises(LipcueError, match=message):
        replace(CLEAN, **fields)
