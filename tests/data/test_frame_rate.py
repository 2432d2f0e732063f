"""Recordings without timestamps are never read at an assumed frame rate in silence."""

import logging
import shutil
from dataclasses import replace

import numpy as np
import pytest

from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.corpus.importing import read_corpus
from lipcue.data.frame_rate import estimate_rate_error, warn_assumed_rate
from lipcue.data.landmarks import (
    UntimedFiles,
    landmarks_as_they_come,
    read_landmarks,
    write_landmarks,
)
from lipcue.data.recordings import RecordingOptions, validate_duration
from lipcue.features.cue_front_end import CueFrontEnd
from lipcue.simulate.cuer import Cuer, as_tracked, perform


def simulate_sentence(fps):
    cuer = Cuer(fps=fps, speed=0.7)
    return as_tracked(perform(cuer, 2), cuer, 2)


def write_untimed(path, landmarks, fps):
    write_landmarks(path, [replace(landmarks, times=(landmarks.times * fps).round() + 1)])
    path.write_text(path.read_text().replace("time", "frame_number", 1))
    return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("untimed")
    return {
        fps: write_untimed(directory / f"{fps}.csv", simulate_sentence(fps), fps)
        for fps in (15, 30, 60)
    }


@pytest.fixture
def warnings(monkeypatch):
    """The messages about assumed rates, as in a new process."""
    messages = []
    logger = logging.getLogger("lipcue.data.frame_rate")
    monkeypatch.setattr(logger, "warning", lambda text, *values: messages.append(text % values))
    warn_assumed_rate.cache_clear()
    return messages


def test_assumed_rate_is_announced_once(files, warnings):
    for _ in range(2):
        assert read_landmarks(files[30]).times[3] == 0.1
    [message] = warnings
    assert "30 fps" in message
    assert "--source-fps" in message


@pytest.mark.parametrize(("fps", "adverb"), [(15, "fast"), (60, "slowly")])
def test_assumed_rate_is_refused_if_the_movement_contradicts_it(files, fps, adverb):
    with pytest.raises(UtteranceError, match=f"too {adverb} for the assumed 30 fps.*--source-fps"):
        read_landmarks(files[fps])


def test_specified_rate_is_believed_in_silence(files, warnings):
    assert read_landmarks(files[60], UntimedFiles(source_fps=30)).times[3] == 0.1
    assert not warnings


def test_stored_rate_is_assumed_and_specified_rate_overrides_it(files, warnings):
    front_end = CueFrontEnd(untimed=UntimedFiles(source_fps=60))
    [block] = front_end.blocks(files[60], RecordingOptions())
    assert block.times[3] == 0.05
    assert "60 fps" in warnings[0]
    with pytest.raises(UtteranceError, match="assumed 60 fps"):
        list(front_end.blocks(files[15], RecordingOptions()))
    [block] = front_end.blocks(files[15], RecordingOptions(untimed=UntimedFiles(source_fps=15)))
    assert block.times[3] == 0.2


def test_import_tolerates_a_rate_outlier_but_not_a_mismatched_corpus(tmp_path, files):
    phones = ["p", "a", "t", "i", "k", "o", "m", "u", "l", "e"]
    for index in range(20):
        shutil.copy(files[30 if index else 60], tmp_path / f"s{index}.csv")
        (tmp_path / f"s{index}.txt").write_text(" ".join(phones[index % 5 : 7 + index // 5]))
    corpus = read_corpus(tmp_path)
    assert sum(len(data.utterances) for data in (corpus.train, corpus.dev, corpus.test)) == 20
    for index in (1, 2):
        shutil.copy(files[60], tmp_path / f"s{index}.csv")
    with pytest.raises(LipcueError, match=r"3 faults:\n.*--source-fps"):
        read_corpus(tmp_path)


def test_gaps_in_frame_numbers_count_as_time(tmp_path):
    landmarks = simulate_sentence(30)[::2]
    actual = read_landmarks(write_untimed(tmp_path / "a.csv", landmarks, 30))
    np.testing.assert_allclose(actual.times, landmarks.times)


def test_pipe_is_refused_if_the_movement_contradicts_the_rate(files):
    with files[60].open("rb") as file, pytest.raises(UtteranceError, match="--source-fps"):
        list(landmarks_as_they_come(files[60], file))


def test_still_hand_gives_no_estimate():
    landmarks = simulate_sentence(30)
    noise = np.random.default_rng(0).normal(0, 0.002, landmarks.hand.shape)
    hand = landmarks.hand[landmarks.hand_seen][20] + noise
    assert estimate_rate_error(landmarks.times, landmarks.size, hand, landmarks.face) is None


def test_default_image_rate_is_announced_and_checked(tmp_path, warnings):
    landmarks = simulate_sentence(25)
    mistimed = replace(landmarks, times=landmarks.times / 2)
    specified = RecordingOptions(image_fps=50).with_default_image_fps([tmp_path])
    assert len(list(specified.check_image_fps(tmp_path, iter([mistimed])))) == 1
    assert not warnings
    assumed = RecordingOptions().with_default_image_fps([tmp_path])
    assert assumed.image_fps == 50
    assert "--image-fps" in warnings[0]
    with pytest.raises(UtteranceError, match=r"assumed 50 fps.*--image-fps"):
        list(assumed.check_image_fps(tmp_path, iter([mistimed])))


@pytest.mark.parametrize(
    ("max_seconds", "message"),
    [
        (900, r"901\.0 s exceeds the limit of 900 s \(15 min\); split the file, or add a `segm"),
        (14400, r"14401\.0 s exceeds the limit of 14400 s \(4 hours\); split the file$"),
    ],
)
def test_validate_duration_reports_duration_and_limit(max_seconds, message):
    validate_duration("a.wav", max_seconds, max_seconds)
    with pytest.raises(UtteranceError, match=message):
        validate_duration("a.wav", max_seconds + 1, max_seconds)


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["csf22/data/*_train_coordinates", "cuer2/data/*_coordinates"])
def test_rate_check_on_real_cuers_has_low_error_rates(corpora, pattern):
    """Run with -s to print the fraction of files that are refused at each true frame rate."""
    paths = [path for path in corpora.glob(f"{pattern}/*.csv") if "ssirt0523" not in path.name]
    sentences = [read_landmarks(path, UntimedFiles(source_fps=30)) for path in paths]
    refused_fractions = {}
    for fps in (15, 25, 30, 50, 60):
        estimates = [
            estimate_rate_error(track.times * fps / 30, track.size, track.hand, track.face)
            for track in sentences
        ]
        refused_fractions[fps] = np.mean([bool(e and e.is_mismatch) for e in estimates]).item()
    print(len(paths), "files:", {fps: f"{value:.1%}" for fps, value in refused_fractions.items()})
    assert refused_fractions[30] <= 0.01
    assert min(refused_fractions[15], refused_fractions[60]) >= 0.9
