"""The cueing hand is the one that moves, and a small face is found in a large image."""

from itertools import islice
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from lipcue.data.frames import Frame
from lipcue.data.landmarks import Landmarks
from lipcue.video import hand_tracker, scene
from lipcue.video.detectors import get_face_search_rois
from lipcue.video.hand import compute_hand_roi
from lipcue.video.reader import read_frames, reduced
from lipcue.video.settings import LandmarkTracking
from lipcue.video.square import Square
from lipcue.video.tracker import TrackerOptions, track_frames

FPS = 30
FACE = Square(320 + 120j, 80)
FRAME_COUNT = 180
CUEING_FRAMES = np.r_[45:100, 103:150]  # with a short loss, and a rest before and after


def build_hand(centre):
    """Return 21 landmarks of an upright hand, at `centre` face widths from `FACE`."""
    fingers = [0.1 * (column - 2) - 0.15j * row for column in range(5) for row in range(4)]
    points = FACE.centre + (centre + np.array([0.4j, *fingers])) * FACE.across
    return np.column_stack([points.real, points.imag, np.zeros(21)])


@pytest.fixture
def track_hands(monkeypatch):
    """Replace the four models by ground truth, and return a function that tracks given hands."""
    settings, visible_hands = LandmarkTracking(), []
    mesh = np.tile([FACE.centre.real, FACE.centre.imag, 0], (468, 1))

    def predict_hand_landmarks(_, roi):
        distances = [abs(compute_hand_roi(h, settings).centre - roi.centre) for h in visible_hands]
        if min(distances, default=np.inf) > 0.4 * FACE.across:
            return None, 0
        return visible_hands[np.argmin(distances)], 1

    monkeypatch.setattr(scene, "detect_faces", lambda *_: [FACE])
    monkeypatch.setattr(scene, "upright_turn", lambda *_: 1)
    for name in ("read_mesh", "read_detected"):
        monkeypatch.setattr(scene, name, lambda *_: mesh)
    for name in ("face_of", "square_to_read"):
        monkeypatch.setattr(scene, name, lambda *_: FACE)
    monkeypatch.setattr(hand_tracker, "predict_hand_landmarks", predict_hand_landmarks)
    monkeypatch.setattr(
        hand_tracker,
        "detect_hands",
        lambda *_: [compute_hand_roi(hand, settings) for hand in visible_hands],
    )

    def track(hands_by_frame, lookahead):
        def generate_frames():
            for index, hands in enumerate(hands_by_frame):
                visible_hands[:] = hands
                yield Frame(index / FPS, np.empty((360, 640, 0), np.uint8))

        rows = track_frames(generate_frames(), TrackerOptions(), lookahead=lookahead)
        return Landmarks.join(rows).hand[..., :2] * (640, 360)

    return track


@pytest.mark.parametrize("lookahead", [0, 10], ids=["live", "file"])
@pytest.mark.parametrize("resting_start_index", [0, 70], ids=["first", "later"])
@pytest.mark.parametrize("resting_centre", [0.5 + 0.3j, 0.4 + 1.4j, -1.9 + 0.2j])
def test_resting_hand_never_replaces_the_cueing_hand(
    track_hands, resting_centre, resting_start_index, lookahead
):
    rng = np.random.default_rng(0)
    expected = np.full((FRAME_COUNT, 21, 3), np.nan)
    for index in CUEING_FRAMES:
        expected[index] = build_hand(-0.8 + 0.8j + 0.45 * np.exp(1j * index / 3))
    hands_by_frame = [
        [hand] * (index in CUEING_FRAMES)
        + [build_hand(resting_centre + rng.normal(0, 0.02))] * (index >= resting_start_index)
        for index, hand in enumerate(expected)
    ]
    hands = track_hands(hands_by_frame, lookahead)
    is_correct = np.isclose(hands, expected[..., :2], atol=0.1, equal_nan=True).all(axis=(1, 2))
    is_correct[45:53] = is_correct[103:111] = True  # until the hand is detected, and has moved
    if not lookahead:  # live, a new hand counts as resting only after a second
        is_correct[:31] = is_correct[100:103] = True
    assert np.flatnonzero(~is_correct).tolist() == []


def test_hand_that_holds_a_cue_stays_selected(track_hands):
    path = -0.8 + 0.8j + 0.45 * np.exp(1j * np.minimum(np.arange(FRAME_COUNT), 45) / 3)
    cueing_hands = np.array([build_hand(centre) for centre in path])
    hands = track_hands([[hand, build_hand(0.5 + 0.3j)] for hand in cueing_hands], 10)
    np.testing.assert_allclose(hands, cueing_hands[..., :2], atol=0.1)


def test_live_tracking_selects_neither_hand_until_one_moves(track_hands):
    path = -1.2 + 0.5j + 0.5 * np.sin(np.maximum(np.arange(60) - 10, 0) / 3)
    hands = track_hands([[build_hand(centre), build_hand(0.5 + 0.3j)] for centre in path], 0)
    assert np.isnan(hands[:10]).all()
    assert (hands[15:, 0, 0] < FACE.centre.real).all()


def test_detectors_rarely_run_while_a_moving_hand_is_tracked(track_hands, monkeypatch):
    detect_faces, detect_hands = (
        Mock(wraps=scene.detect_faces),
        Mock(wraps=hand_tracker.detect_hands),
    )
    monkeypatch.setattr(scene, "detect_faces", detect_faces)
    monkeypatch.setattr(hand_tracker, "detect_hands", detect_hands)
    path = -0.6 + 0.6j + 0.45 * np.exp(1j * np.arange(FRAME_COUNT) / 3)
    assert np.isfinite(track_hands([[build_hand(centre)] for centre in path], 0)).all()
    assert detect_hands.call_count <= 2
    assert detect_faces.call_count < FRAME_COUNT / 5


@pytest.mark.parametrize("size", [(1920, 1080), (1080, 1920), (1280, 720), (3840, 2160)])
def test_every_small_face_lies_within_one_search_tile(size):
    rois, face_width = get_face_search_rois(size), max(size) / 16
    centres = np.random.default_rng(0).uniform(face_width, np.subtract(size, face_width), (200, 2))
    for x, y in centres:
        offsets = np.array([roi.offset_of(complex(x, y)) for roi in rois])
        margins = (0.5 - np.maximum(abs(offsets.real), abs(offsets.imag))) * abs(rois[0].across)
        assert margins.max() >= face_width / 2


@pytest.mark.parametrize("has_large_face", [False, True])
def test_cuer_in_a_small_tile_is_tracked_like_the_tile_alone(corpora, has_large_face):
    frames = islice(read_frames(corpora / "people/mandarin/cuer11.mp4"), 15, 45)
    tiles = [reduced(frame, 4) for frame in frames]
    background = np.full((1080, 1920, 3), 230, np.uint8)
    if has_large_face:
        talker = next(read_frames(corpora / "grid/s1/bbbf8p.mp4")).image
        background[:, :1350] = cv2.resize(talker, (1350, 1080))

    def insert_tile(tile):
        image = background.copy()
        image[880:1060, 1580:1900] = tile.image
        return Frame(tile.time, image)

    expected, actual = (
        Landmarks.join(track_frames(video, TrackerOptions()))
        for video in (tiles, map(insert_tile, tiles))
    )
    errors = actual.hand[..., :2] * actual.size - (1580, 880) - expected.hand[..., :2] * (320, 180)
    assert actual.hand_seen.all()
    assert np.median(abs(errors)) < 1
