"""Where a recording is cut into sentences."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from filming import talk

import lipcue as api
from lipcue.data.landmarks import Landmarks
from lipcue.features.front_end import Gap
from lipcue.features.pauses import LONGEST_SENTENCE
from lipcue.simulate.cuer import Cuer, as_tracked, perform

FRONT_END = api.CueFrontEnd()


def sentences(*blocks):
    return list(FRONT_END.cutter().cut(blocks))


def one(number=0, phones=None):
    return as_tracked(perform(Cuer(), number, phones), Cuer(), number)


def held(found, frame, seconds):
    """With one frame repeated, under a tracker's jitter."""
    frames = np.insert(np.arange(len(found)), frame, [frame] * round(50 * seconds))
    hand = found.hand[frames] + np.random.default_rng(0).normal(0, 0.002, (len(frames), 21, 3))
    return replace(found, times=np.arange(len(frames)) / 50, hand=hand, face=found.face[frames])


def test_each_sentence_of_a_talk_gives_the_streams_that_it_gives_alone():
    stream, parts = talk(range(12))
    pieces = list(FRONT_END.pieces(stream, api.RecordingOptions()))
    for piece, part in zip(pieces, parts, strict=True):
        alone = FRONT_END.streams(part)
        assert piece.offset == pytest.approx(alone.offset)
        np.testing.assert_allclose(piece.matrix(), alone.matrix(), atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_blocks_in_which_frames_come_make_no_difference(seed):
    stream = held(talk(range(4))[0], 90, 4.0)
    count = (len(stream), 200, 20, 3)[seed]
    cuts = np.unique([0, len(stream), *np.random.default_rng(seed).integers(0, len(stream), count)])
    found = sentences(*(stream[start:stop] for start, stop in pairwise(cuts)))
    assert [each.times.tolist() for each in found] == [s.times.tolist() for s in sentences(stream)]
    assert len(found) == 5


def test_cueing_with_no_pause_is_cut_and_loses_no_frame():
    stream = one(phones=list("pasimule") * 90)
    pieces = sentences(stream)
    assert len(pieces) > 2
    assert max(np.ptp(piece.times) for piece in pieces) <= LONGEST_SENTENCE + 0.1
    assert Landmarks.join(pieces).hand_seen.sum() == stream.hand_seen.sum()


def test_a_long_hold_is_cut_out_and_a_short_one_stays():
    found = one()
    [whole] = sentences(held(found, 90, 1.0))
    assert whole.hand_seen.sum() == found.hand_seen.sum() + 50
    before, after = sentences(held(found, 90, 10.0))
    assert 1.8 < before.times[-1] < 2.6
    assert 11.0 < after.times[0] < 11.8


def test_a_hand_that_never_moves_leaves_nothing_but_one_that_is_never_seen_is_an_error():
    still = held(one()[90:91], 0, 5.0)
    assert list(FRONT_END.pieces(still, api.RecordingOptions())) == []
    with pytest.raises(api.UtteranceError, match="no hand"):
        list(FRONT_END.pieces(replace(still, hand=still.hand * np.nan), api.RecordingOptions()))


def test_a_sentence_with_no_face_is_not_lost_in_silence(trained):
    stream, parts = talk(range(5))
    stream.face[abs(stream.times - parts[2].times.mean()) < np.ptp(parts[2].times) / 2 + 0.3] = (
        np.nan
    )
    pieces = list(FRONT_END.pieces(stream, api.RecordingOptions()))
    assert [isinstance(piece, Gap) for piece in pieces] == [False, False, True, False, False]
    [unread] = [
        w for w in api.Recogniser(trained / "exp/tri").transcribe(stream) if w.label == "[?]"
    ]
    assert (unread.start, unread.end) == pytest.approx(parts[2].times[[0, -1]], abs=0.4)
    assert unread.confidence == 0


def test_real_sentences_are_not_cut(corpora):
    for cuer in ("csf22", "cuer2"):
        for file in sorted((corpora / cuer).glob("data/mediapipe_train_coordinates/*.csv"))[:30]:
            assert len(sentences(api.read_landmarks(file))) == 1, file
