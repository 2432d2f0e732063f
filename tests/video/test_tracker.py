from itertools import islice

import cv2
import numpy as np
import pytest

from lipcue.core import storage
from lipcue.core.arrays import plane
from lipcue.core.errors import UtteranceError
from lipcue.data.frames import Clip, Frame
from lipcue.data.landmarks import EYE_CORNERS, OUTER_LIP, Landmarks, read_landmarks, write_landmarks
from lipcue.data.recordings import RecordingOptions
from lipcue.features.cue_front_end import CueFrontEnd
from lipcue.features.cues import pointing_fingertip
from lipcue.features.regions import RegionFrontEnd, RegionOptions
from lipcue.video.head import head_by_colour
from lipcue.video.reader import read_frames
from lipcue.video.settings import LandmarkTracking
from lipcue.video.square import Square
from lipcue.video.tracker import TrackerOptions, track, track_frames
from lipcue.video.writer import write_video


@pytest.fixture(scope="module")
def landmarks(clip):
    return Landmarks.join(track(clip.path, TrackerOptions()))


@pytest.fixture(scope="module")
def cueing(clip):
    """A few frames in which the hand is at the face."""
    return list(islice(read_frames(clip.path), 12, 24))


def tracked(frames, **options):
    return Landmarks.join(track_frames(frames, TrackerOptions(**options)))


@pytest.mark.parametrize("seed", range(5))
def test_a_square_puts_points_back_where_it_cut_them(seed):
    rng = np.random.default_rng(seed)
    image = np.zeros((100, 120), np.uint8)
    image[48:53, 60:65] = 255
    square = Square(complex(*rng.uniform(50, 60, 2)), 64 * np.exp(1j * rng.uniform(0, 6)))
    cut = square.shrink(image, 32)
    rows, columns = np.indices(cut.shape) + 0.5
    found = square.to_image(np.average(columns + 1j * rows, weights=cut) / 32)
    assert abs(found - (62.5 + 50.5j)) < 0.1


def test_the_hand_is_followed_along_its_path(clip, landmarks):
    tips = plane(pointing_fingertip(landmarks.hand[..., :2] * landmarks.size))
    assert landmarks.hand_seen[clip.in_view].mean() > 0.85
    assert np.isnan(landmarks.hand[clip.out_of_view]).all()
    assert np.nanmedian(abs(tips - clip.fingertips)) < 0.06 * clip.face_width


def test_the_upper_face_holds_still_behind_the_hand(clip, landmarks):
    eyes = plane(landmarks.face_points(EYE_CORNERS)[..., :2] * landmarks.size).mean(axis=1)
    assert abs(np.diff(eyes)).max() < 0.03 * clip.face_width


@pytest.mark.parametrize("hand", ["landmarks", "background"])
def test_the_region_front_end_follows_the_path_too(clip, hand):
    front_end = RegionFrontEnd(RegionOptions(hand=hand))
    [found] = front_end.blocks(clip.path, RecordingOptions())
    assert found.hand_seen[clip.in_view].mean() > 0.85
    assert np.nanmedian(abs(found.tips[:, 0] - clip.fingertips)) < 0.1 * clip.face_width


def test_colour_finds_the_mouth_where_the_mesh_does(clip, landmarks):
    by_colour = head_by_colour(next(read_frames(clip.path)).image)
    mouth = plane(landmarks.face_points(OUTER_LIP)[0, :, :2] * landmarks.size).mean()
    assert abs(by_colour.centre - mouth) < 0.05 * clip.face_width
    assert by_colour.across == pytest.approx(clip.face_width, rel=0.15)


def test_a_landmark_file_gives_back_exactly_what_was_tracked(landmarks, tmp_path):
    write_landmarks(tmp_path / "clip.csv", [landmarks])
    read = read_landmarks(tmp_path / "clip.csv")
    assert read.size == landmarks.size
    for part in ("times", "hand", "face"):
        np.testing.assert_array_equal(getattr(read, part), getattr(landmarks, part))


def test_nothing_carries_over_from_one_recording_to_the_next(cueing):
    first = tracked(cueing[:4])
    tracked(cueing[8:])
    again = tracked(cueing[:4])
    assert first.hand_seen.any()
    np.testing.assert_array_equal(again.hand, first.hand)
    np.testing.assert_array_equal(again.face, first.face)


def test_two_threads_find_the_same_points_as_one(cueing, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    one = tracked(cueing)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    two = tracked(cueing)
    np.testing.assert_array_equal(two.hand, one.hand)
    np.testing.assert_array_equal(two.face, one.face)


def test_a_front_end_keeps_and_uses_its_own_tracking_constants(cueing):
    choosy = CueFrontEnd(tracking=LandmarkTracking(palm_threshold=0.999999))
    stored = storage.from_bytes(storage.to_bytes(choosy), "")
    seen = [
        Landmarks.join(each.blocks(Clip.of(cueing[:2], 25), RecordingOptions())).hand_seen.any()
        for each in (CueFrontEnd(), stored)
    ]
    assert seen == [True, False]


def test_frames_with_no_face_are_marked_and_tracking_resumes(cueing):
    blank = np.full_like(cueing[0].image, 128)
    images = [blank, cueing[0].image, blank, cueing[1].image]
    found = tracked((Frame(n / 25, image) for n, image in enumerate(images)), face_only=True)
    assert found.face_seen.tolist() == [False, True, False, True]
    assert not found.hand_seen.any()


def with_second_hand(clip, image, face_widths_down):
    """Adds the mirror image of the cueing hand, on the right and lower down."""
    hand_points = tracked([Frame(0, image)]).hand[0, :, :2] * (1280, 720)
    mask = np.zeros(image.shape[:2], np.uint8)
    cv2.polylines(mask, [hand_points.astype(np.int32)], False, 1, 45)
    shift = round(face_widths_down * clip.face_width), round(clip.face_width)
    moved, where = (np.roll(part[:, ::-1], shift, (0, 1)) for part in (image, mask))
    return moved, where[..., None] > 0


def test_the_moving_hand_is_tracked_unless_hand_side_excludes_it(clip):
    frames = list(islice(read_frames(clip.path), 14))
    idle, where = with_second_hand(clip, frames[13].image, 1.2)
    images = [frames[0].image] * 2 + [frames[13].image] * 8
    both = [Frame(n / 25, np.where(where, idle, image)) for n, image in enumerate(images)]
    moving = [
        Frame(f.time, np.where(where, idle, f.image))
        for f in islice(read_frames(clip.path), 13, 38)
    ]
    assert (tracked(moving).hand[-10:, 0, 0] < 0.5).all()
    assert (tracked(both, hand_side="right").hand[:, 0, 0] > 0.5).all()
    assert tracked(both[:3], hand_side="left").hand_seen.tolist() == [False, False, True]


def test_a_recording_with_no_face_is_named(tmp_path):
    write_video(tmp_path / "v.mp4", iter([Frame(0, np.zeros((64, 64, 3), np.uint8))]))
    for finder in ("mesh", "colour"):
        with pytest.raises(UtteranceError, match="no face"):
            RegionFrontEnd(RegionOptions(face=finder)).extract(
                tmp_path / "v.mp4", RecordingOptions(), 9
            )
