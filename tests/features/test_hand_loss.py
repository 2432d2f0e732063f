"""Cueing that was not observed is marked, and pauses are not."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from filming import talk

import lipcue as api
from lipcue.core import storage
from lipcue.data.ctm import Segment
from lipcue.data.landmarks import write_landmarks
from lipcue.data.unobserved_spans import TrackingLoss, UnobservedSpan, mark_unobserved_spans
from lipcue.features.hand_loss import (
    detect_tracking_losses,
    find_unobserved_spans,
    measure_articulation,
)
from lipcue.simulate.cuer import Cuer, as_tracked, perform


@pytest.fixture(scope="module")
def sentence():
    """About 5 s of cueing, from 0.7 s."""
    return as_tracked(perform(Cuer(), 0, list("pasimulafi" * 4)), Cuer(), 0)


@pytest.fixture(scope="module")
def recogniser(trained):
    return api.Recogniser(trained / "exp/tri")


def remove_parts(landmarks, start, end, parts=("hand",)):
    is_lost = ((landmarks.times > start) & (landmarks.times < end))[:, None, None]
    return replace(
        landmarks, **{p: np.where(is_lost, np.nan, getattr(landmarks, p)) for p in parts}
    )


def shift_later_frames(landmarks, start, seconds):
    return replace(landmarks, times=landmarks.times + seconds * (landmarks.times > start))


def test_pauses_and_short_dropouts_are_not_losses(sentence):
    assert find_unobserved_spans(talk(range(12))[0]) == []
    assert find_unobserved_spans(remove_parts(sentence, 3, 3.25)) == []


@pytest.mark.parametrize(("start", "end"), [(3, 3.5), (3, 4), (2, 5), (3, np.inf), (-1, 3)])
def test_lost_hand_gives_the_span_in_which_the_lips_move(sentence, start, end):
    [span] = find_unobserved_spans(remove_parts(sentence, start, end))
    speech_start, speech_end = 0.7, sentence.times[-1] - 0.7
    assert span.cause == TrackingLoss.HAND
    assert span.start == pytest.approx(max(start, speech_start), abs=0.3)
    assert span.end == pytest.approx(min(end, speech_end), abs=0.3)


def test_sentence_with_no_hand_between_two_others_gives_a_span():
    stream, parts = talk(range(3))
    start, end = parts[1].times[[0, -1]]
    [span] = find_unobserved_spans(remove_parts(stream, start, end))
    assert start - 0.7 < span.start < start + 1 < end - 1 < span.end < end + 0.7


def test_flickering_hand_gives_one_span(sentence):
    for start in (2.0, 2.4, 2.8, 3.2):
        sentence = remove_parts(sentence, start, start + 0.33)
    [span] = find_unobserved_spans(sentence)
    assert (span.start, span.end) == pytest.approx((2, 3.53), abs=0.05)


def test_lost_person_and_timestamp_jump_name_their_causes(sentence):
    [lost] = find_unobserved_spans(remove_parts(sentence, 3, 4, ("hand", "face")))
    [jump] = find_unobserved_spans(shift_later_frames(sentence, 3, 40))
    assert (lost.cause, jump.cause) == (TrackingLoss.FACE, TrackingLoss.FRAMES)
    assert (jump.start, jump.end) == pytest.approx((3, 43), abs=0.05)


def test_lipreading_reports_a_lost_face_only_during_speech(sentence):
    def detect(start, end):
        landmarks = remove_parts(sentence, start, end, ("face",))
        return detect_tracking_losses([measure_articulation(landmarks, uses_hand=False)])

    assert [span.cause for span in detect(3, 4)] == [TrackingLoss.FACE]
    assert detect(0.02, 0.5) == []


@pytest.mark.parametrize("seed", range(5))
def test_spans_do_not_depend_on_block_sizes(seed):
    rng, (stream, parts) = np.random.default_rng(seed), talk(range(4))
    for part in parts:
        start = rng.uniform(part.times[0] + 1, part.times[-1] - 1.5)
        stream = remove_parts(stream, start, start + rng.uniform(0.6, 2))
    edges = np.unique([0, len(stream), *rng.integers(0, len(stream), 3**seed)])
    blocks = (measure_articulation(stream[start:stop]) for start, stop in pairwise(edges))
    assert detect_tracking_losses(blocks) == find_unobserved_spans(stream) != []


@pytest.mark.parametrize("seed", range(20))
def test_marks_never_overlap_and_replace_only_guessed_words(seed):
    rng = np.random.default_rng(seed)
    word_edges = np.cumsum(rng.integers(1, 20, 12)) / 10
    words = [Segment(f"w{start}", start, end, 1.0) for start, end in pairwise(word_edges)]
    span_edges = np.cumsum(rng.integers(4, 30, 6)).reshape(-1, 2) / 10 + 0.005
    spans = [UnobservedSpan(start, end, TrackingLoss.HAND) for start, end in span_edges]
    marked = mark_unobserved_spans(words, spans)
    assert all(a.start < a.end <= b.start < b.end for a, b in pairwise(marked))
    marks = [segment for segment in marked if segment.label == "[?]"]
    assert all(any(m.start < s.end and m.end > s.start for m in marks) for s in spans)
    for word in words:
        if not any(word.start < span.end and word.end > span.start for span in spans):
            assert word in marked


@pytest.mark.parametrize(("start", "end"), [(3, 3.5), (3, np.inf)])
def test_file_features_and_live_input_all_give_the_mark(recogniser, sentence, start, end, caplog):
    landmarks = remove_parts(sentence, start, end)
    frames = (landmarks[index : index + 5] for index in range(0, len(landmarks), 5))
    live_words = [word for caption in api.captions(recogniser, frames) for word in caption.words]
    from_features = recogniser.transcribe(recogniser.features(landmarks))
    for words in (recogniser.transcribe(landmarks), from_features, live_words):
        [mark] = [word for word in words if word.label == "[?]"]
        assert (mark.start, mark.confidence) == (pytest.approx(start, abs=0.2), 0)
        assert [word.label for word in words[:4]] == list("pasi")
    assert caplog.text.count("the hand is lost while the lips go on") == 4


def test_transcribe_command_prints_the_mark_and_the_cause(lipcue, trained, sentence, tmp_path):
    write_landmarks(tmp_path / "a.csv", [remove_parts(sentence, 3, np.inf)])
    result = lipcue("transcribe", trained / "exp/tri", "a.csv", cwd=tmp_path)
    assert result.stdout.endswith(" [?]\n")
    assert "a.csv: from 3.0 s to" in result.stderr


def test_timestamp_jump_at_any_frame_ends_the_sentence(sentence):
    for start in sentence.times[::7]:
        segments = api.CueFrontEnd().cutter().cut([shift_later_frames(sentence, start, 40)])
        assert max(np.ptp(segment.times) for segment in segments) <= sentence.times[-1]


def test_features_keep_their_spans_as_job_arguments(recogniser, sentence):
    features = recogniser.features(remove_parts(sentence, 3, 4))
    restored = storage.from_bytes(storage.to_bytes(features, temporary=True), "job", temporary=True)
    assert restored.unobserved_spans == features.unobserved_spans != ()


def test_features_keep_the_lost_face_warning(recogniser, sentence):
    features = recogniser.features(remove_parts(sentence, 1, 5, ("face",)))
    with pytest.raises(api.MisfitError, match="the face is lost"):
        recogniser.transcribe(features)
