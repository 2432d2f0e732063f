"""Whom a model knows, and the shape of an image that states none."""

from dataclasses import replace

import numpy as np
import pytest

import lipcue as api
from lipcue.data.landmarks import FACE_POINTS, write_landmarks
from lipcue.features.cues import CueOptions, cue_streams
from lipcue.features.people import People
from lipcue.simulate.cuer import Cuer, as_tracked, perform


def landmarks(number, cuer=Cuer(), text=None):
    return as_tracked(perform(cuer, number, text), cuer, number)


def streams(number, cuer=Cuer(), **options):
    return cue_streams(landmarks(number, cuer), CueOptions(**options))


def offset(features, shift):
    return features.layout.split(features.matrix() + shift, features.offset)


@pytest.fixture(scope="module")
def data():
    return api.MemoryDataset({str(number): streams(number) for number in range(30)})


def people_of(recordings):
    return People.of(api.MemoryDataset({str(n): each for n, each in enumerate(recordings)}))


@pytest.mark.parametrize("delay", [0, 5], ids=["at once", "later"])
def test_features_that_were_centred_are_seen_to_be(data, delay):
    def centred(features):
        frames = features.matrix() - features.matrix().mean(axis=0)
        delayed = frames.take(np.arange(len(frames)) - delay, axis=0, mode="clip")
        return features.layout.split(delayed + 3, features.offset)

    assert people_of(centred(data.features(key)) for key in data.utterances).are_centred


def test_taking_away_the_corpus_s_mean_is_not_centring(data):
    recordings = [data.features(key) for key in data.utterances]
    overall = np.vstack([each.matrix() for each in recordings]).mean(axis=0)
    assert not people_of(offset(each, -overall) for each in recordings).are_centred
    assert not people_of(recordings).are_centred


def test_new_sentences_of_a_known_person_are_left_exactly_as_they_are(data):
    people = People.of(data)
    for features in map(streams, range(100, 120)):
        placed = people.placed(features)
        assert placed.strangeness == 0
        assert placed.features is features


@pytest.mark.parametrize("seed", range(5))
def test_a_strangers_offset_makes_no_difference(data, seed):
    people, features = People.of(data), streams(100 + seed)
    shifts = np.random.default_rng(seed).normal(0, 1, (2, 1, len(people.deviations)))
    first, second = (people.placed(offset(features, s * people.deviations)) for s in shifts)
    assert first.strangeness == first.novelty == 1
    np.testing.assert_allclose(first.features.matrix(), second.features.matrix(), atol=1e-4)
    assert people.placed(first.features).strangeness == 0


def test_a_long_rest_makes_no_stranger(data):
    features = streams(100)
    rested = np.pad(features.matrix(), ((1000, 1000), (0, 0)), mode="edge")
    assert People.of(data).placed(features.layout.split(rested)).strangeness == 0


def test_two_people_are_trained_as_one_and_each_is_known_again(data):
    other = {f"b{key}": offset(features, 0.3) for key, features in data.streams.items()}
    both = api.MemoryDataset({**data.streams, **other}, speakers=dict.fromkeys(other, "b"))
    people, features = People.of(both, pooled=True), streams(100)
    own, theirs = people.placed(features), people.placed(offset(features, 0.3))
    assert own.strangeness == theirs.strangeness == 0
    for same in (theirs.features, people.as_trained(features, "speaker")):
        np.testing.assert_allclose(same.matrix(), own.features.matrix(), atol=1e-4)


def test_a_speaker_is_known_by_name_and_by_looks(data):
    people = People.of(data)
    namesake = api.MemoryDataset({key: offset(each, 0.3) for key, each in data.streams.items()})
    assert people.known_in(data) == {"speaker"}
    assert not people.known_in(namesake)
    assert not people.known_in(replace(data, speakers=dict.fromkeys(data.streams, "other")))


def test_portable_shapes_ignore_the_size_and_tilt_of_the_hand():
    usual = landmarks(0)
    points = usual.hand[..., 0] * usual.size[0] + 1j * usual.hand[..., 1] * usual.size[1]
    points = points[:, :1] + (points - points[:, :1]) * 1.3 * np.exp(0.4j)
    hand = np.stack([points.real / usual.size[0], points.imag / usual.size[1], points.real], -1)
    first, second = (
        cue_streams(each, CueOptions(portable=True)).streams["shape"]
        for each in (usual, replace(usual, hand=hand))
    )
    np.testing.assert_allclose(first, second, atol=1e-4)


def without_size(path, found):
    write_landmarks(path, [found])
    path.write_text(path.read_text().replace("time,width,height", "time,a,b"))
    return path


def refilmed(found, size):
    """The same pixels, in an image of another shape."""
    scale = np.array([found.size[0] / size[0], found.size[1] / size[1], found.size[0] / size[0]])
    return replace(found, size=size, hand=found.hand * scale, face=found.face * scale)


@pytest.mark.parametrize("size", [(1280, 720), (1024, 768), (800, 800), (720, 1280)])
def test_the_face_tells_the_shape_of_the_image(tmp_path, size):
    filmed = refilmed(landmarks(0), size)
    told = api.read_landmarks(without_size(tmp_path / "a.csv", filmed)).size
    assert told[0] / told[1] == pytest.approx(size[0] / size[1])
    stated = api.UntimedFiles(source_width=300, source_height=200)
    assert api.read_landmarks(tmp_path / "a.csv", stated).size == (300, 200)


def test_a_face_that_comes_late_tells_it_too(tmp_path):
    found = refilmed(landmarks(0), (1024, 768))
    hand, face = (
        np.pad(part, ((1500, 0), (0, 0), (0, 0)), constant_values=np.nan)
        for part in (found.hand, found.face)
    )
    late = replace(found, times=np.arange(len(hand)) / 50, hand=hand, face=face)
    assert api.read_landmarks(without_size(tmp_path / "a.csv", late)).size == (1440, 1080)


def test_no_shape_is_assumed_in_silence(tmp_path):
    found = landmarks(0)
    found.face[:, FACE_POINTS.index(200)] = np.nan
    with pytest.raises(api.LipcueError, match="add columns width and height"):
        api.read_landmarks(without_size(tmp_path / "a.csv", found))


def test_both_real_cuers_get_their_own_shape(corpora):
    for cuer, size in (("csf22", (1920, 1080)), ("cuer2", (1440, 1080))):
        files = sorted((corpora / cuer).glob("data/mediapipe_train_coordinates/*.csv"))[:50]
        assert {api.read_landmarks(file).size for file in files} == {size}


@pytest.mark.parametrize("other_count", [0, 1, 4])
def test_detect_other_speakers_flags_exactly_the_minority(data, other_count):
    other_cuer = Cuer(seed=5, individuality=2)
    recordings = [streams(number, other_cuer) for number in range(other_count)]
    recordings += [replace(data.features(name)) for name in data.utterances[:6]]
    expected = [True] * other_count + [False] * 6
    assert people_of(recordings).detect_other_speakers(recordings) == expected
