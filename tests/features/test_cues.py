from dataclasses import replace

import numpy as np
import pytest
from toys import CHART

from lipcue.core.errors import UtteranceError
from lipcue.data.landmarks import Landmarks
from lipcue.data.streams import Features
from lipcue.features.cues import CueOptions, cue_streams
from lipcue.features.resync import PAPER_LEADS, Resync
from lipcue.features.timing import with_deltas
from lipcue.simulate import body
from lipcue.simulate.cuer import Cuer, perform

EXACT = Cuer(jitter=0, individuality=0, speed=0.5)


def streams(landmarks):
    return cue_streams(landmarks, CueOptions())


def test_the_shift_delays_the_hand_and_holds_its_first_frame():
    ramp = np.arange(10, dtype=np.float32)[:, None]
    shifted = Resync(PAPER_LEADS).apply(Features(dict.fromkeys(["lips", *PAPER_LEADS], ramp), 0.02))
    assert shifted.streams["lips"].ravel().tolist() == list(range(10))
    assert shifted.streams["shape"].ravel().tolist() == [0, 0, 0, 0, 1, 2, 3, 4, 5, 6]
    assert shifted.streams["position"].ravel().tolist() == [0] * 8 + [1, 2]


def test_after_the_shift_the_fingertip_is_on_each_vowels_position():
    performance = perform(EXACT, 0)
    features = Resync(PAPER_LEADS).apply(streams(performance.landmarks))
    cues = CHART.cues([phone.label for phone in performance.phones])
    for phone, cue in list(zip(performance.phones, cues, strict=True))[1:-1]:
        frame = round(((phone.start + phone.end) / 2 - features.offset) / 0.02)
        fingertip = features.streams["position"][frame, :2] @ (1, 1j)
        assert abs(fingertip - body.POSITIONS[cue.position]) < 0.2


def test_moving_turning_and_resizing_the_picture_changes_nothing():
    landmarks = perform(EXACT, 1).landmarks

    def filmed_again(points):
        pixels = (points[..., 0] * 720 + 576j * points[..., 1]) * 1.5 * np.exp(0.3j) + 100
        return np.stack([pixels.real / 1920, pixels.imag / 1080, points[..., 2] * 1080 / 1920], -1)

    moved = Landmarks(
        landmarks.times, (1920, 1080), *map(filmed_again, (landmarks.hand, landmarks.face))
    )
    np.testing.assert_allclose(streams(moved).matrix(), streams(landmarks).matrix(), atol=1e-4)


def test_a_left_handed_cuer_gives_the_same_hand_streams():
    right, left = (
        streams(perform(replace(EXACT, left_handed=side), 2).landmarks) for side in (False, True)
    )
    np.testing.assert_allclose(left.streams["lips"], right.streams["lips"], atol=1e-4)
    np.testing.assert_allclose(left.streams["position"], right.streams["position"], atol=0.2)


def test_a_lost_hand_is_held_and_flagged_and_never_zero():
    landmarks = perform(EXACT, 3).landmarks
    whole = streams(landmarks).streams["position"]
    landmarks.hand[:50] = landmarks.hand[100:130] = landmarks.hand[150:153] = np.nan
    features = streams(landmarks)
    position = features.streams["position"]
    assert features.offset == pytest.approx(0.8)
    assert np.flatnonzero(position[:, -1] == 0).tolist() == [*range(10), *range(60, 90)]
    np.testing.assert_allclose(position[65, :4], whole[99, :4], atol=0.05)
    np.testing.assert_allclose(position[111, 2:4], whole[151, 2:4], atol=0.1)


def test_no_hand_at_all_is_a_reason_to_skip():
    landmarks = perform(EXACT, 3).landmarks
    landmarks.hand[:] = np.nan
    with pytest.raises(UtteranceError, match="no hand"):
        streams(landmarks)


def test_derivatives_are_slopes():
    frames = np.arange(20, dtype=np.float32)[:, None] ** 2
    np.testing.assert_allclose(with_deltas(frames, 2)[10], [100, 20, 2], rtol=1e-4)
