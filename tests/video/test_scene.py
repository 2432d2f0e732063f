"""Real people: whose face is read, pictures on their side, and changing light."""

from itertools import islice

import cv2
import numpy as np
import pytest

import lipcue as api
from lipcue.data.frames import Frame
from lipcue.data.landmarks import Landmarks
from lipcue.data.tracks import LOOKAHEAD
from lipcue.features.mouth import MouthFrontEnd
from lipcue.features.regions import RegionFrontEnd, RegionOptions
from lipcue.features.sightings import Sightings
from lipcue.video.reader import read_frames, reduced
from lipcue.video.tracker import TrackerOptions, track, track_frames

GIVEN = api.RecordingOptions()


def images(path, stop, factor=2):
    return [reduced(frame, factor).image for frame in islice(read_frames(path), stop)]


def frames_of(pictures, fps=30):
    return [Frame(n / fps, np.ascontiguousarray(image)) for n, image in enumerate(pictures)]


def tracked(pictures, lookahead=LOOKAHEAD, **options):
    found = track_frames(frames_of(pictures), TrackerOptions(**options), lookahead=lookahead)
    return Landmarks.join(found)


def is_on_the_right(landmarks):
    return landmarks.face[:, 0, 0] > 0.5


@pytest.fixture(scope="module")
def cuer(corpora):
    """The hand rises after some frames."""
    return images(corpora / "people/mandarin/cuer11.mp4", 75)


@pytest.fixture(scope="module")
def talker(corpora):
    """With a larger face than the cuer's."""
    return [
        cv2.resize(image, (450, 360)) for image in images(corpora / "grid/s1/bbbf8p.mp4", 75, 1)
    ]


@pytest.mark.parametrize("on_right", [False, True])
def test_the_face_is_the_cuers_from_the_first_frame(cuer, talker, on_right):
    both = [np.hstack([b, a] if on_right else [a, b]) for a, b in zip(cuer, talker, strict=True)]
    found = tracked(both)
    assert (is_on_the_right(found) == on_right).all()
    assert found.hand_seen.sum() >= tracked(cuer).hand_seen.sum() - 3
    chosen = tracked(both[:30], person="left" if on_right else "right")
    assert (is_on_the_right(chosen) != on_right).all()
    assert not chosen.hand_seen.any()


def test_a_hand_that_passes_before_a_neighbour_stays_the_cuers(cuer, talker):
    neighbour, place = cv2.resize(talker[0][60:330, 110:330], (170, 210)), np.s_[:210, 145:315]
    both = [image.copy() for image in cuer]
    for image in both:
        _, saturation, value = cv2.split(cv2.cvtColor(image[place], cv2.COLOR_RGB2HSV))
        is_wall = (saturation < 35) & (value > 110)
        image[place][is_wall] = neighbour[is_wall]
    assert is_on_the_right(tracked(both)).all()
    assert not is_on_the_right(tracked(both[:5], person="left")).any()


def test_a_cuer_who_comes_later_is_found_and_is_not_swapped_when_hidden(cuer, talker):
    blank = np.full_like(cuer[0], 128)
    shown = [*[blank] * 5, *cuer[:60], *[blank] * 10]
    found = tracked((np.hstack(pair) for pair in zip(talker, shown, strict=True)), lookahead=0)
    assert is_on_the_right(found)[45:65].all()
    assert not found.face_seen[65:].any()


def test_lipreading_takes_the_face_that_talks(talker):
    larger = cv2.resize(talker[0], None, fx=1.2, fy=1.2)[40:400, 45:495]
    assert is_on_the_right(
        tracked((np.hstack([larger, each]) for each in talker), face_only=True)
    ).all()


@pytest.mark.parametrize("quarters", [1, 2, 3])
@pytest.mark.parametrize("front_end", [api.CueFrontEnd(), RegionFrontEnd(), MouthFrontEnd()])
def test_a_video_on_its_side_is_read_upright(cuer, front_end, quarters):
    upright, turned = (
        front_end.extract(api.Clip.of((np.rot90(each, n) for each in cuer[30:42]), 30), GIVEN, 10)
        for n in (0, quarters)
    )
    for name, stream in upright.streams.items():
        assert np.median(abs(turned.streams[name] - stream)) < 0.1 * stream.std() + 0.01


def test_a_fade_in_leaves_the_mouth_as_it_is(talker):
    faded = [
        cv2.convertScaleAbs(image, alpha=min(0.3 + n / 30, 1)) for n, image in enumerate(talker)
    ]
    steady, changing = (
        MouthFrontEnd().extract(api.Clip.of(each, 25), GIVEN, 10).streams["mouth"]
        for each in (talker, faded)
    )
    assert abs(changing - steady).mean() < 0.15


@pytest.mark.slow
def test_the_background_model_keeps_to_real_fingertips(corpora):
    front_end, shares = RegionFrontEnd(RegionOptions(hand="background")), []
    for clip in sorted(corpora.glob("people/mandarin/*.mp4")):
        found = Sightings.join(front_end.blocks(clip, GIVEN)).without_the_other_arm("auto")
        known = Sightings.of_landmarks(Landmarks.join(track(clip, TrackerOptions())))
        errors = abs(found.tips[:, 0] - known.tips[:, 0]) / abs(known.acrosses)
        shares.append((errors[known.hand_seen] < 0.5).mean())
    assert (np.mean(shares) > 0.92, min(shares) > 0.8) == (True, True)
