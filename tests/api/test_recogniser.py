from dataclasses import dataclass, replace

import numpy as np
import pytest

import lipcue as api
from lipcue.data.ctm import read_ctm
from lipcue.data.frames import Clip
from lipcue.features.regions import RegionFrontEnd, RegionOptions
from lipcue.simulate.cuer import Cuer, perform
from lipcue.simulate.render import Look, render
from lipcue.video.reader import read_frames
from lipcue.video.writer import write_video


@pytest.fixture(scope="module")
def recogniser(trained):
    return api.Recogniser(trained / "exp/tri")


@pytest.fixture(scope="module")
def sentence(trained):
    """Its id, its file, and its true phones."""
    key, file = min(api.DataDir(trained / "corpus/test").table("landmarks.scp").items())
    return key, file, read_ctm(trained / "corpus/phones.ctm")[key]


def test_every_form_of_a_recording_gives_one_result(trained, recogniser, sentence):
    key, file, _ = sentence
    stored = [
        api.DataDir(trained / f"data/test{x}").features(key) for x in ("_points", "", "_resync")
    ]
    by_hand = [api.Features(dict(f.streams), f.frame_shift, f.offset) for f in stored[::2]]
    expected = recogniser.transcribe(file)
    assert len(expected) > 5
    for form in (api.read_landmarks(file), recogniser.features(file), *stored, *by_hand):
        assert recogniser.transcribe(form) == expected
        assert np.array_equal(recogniser.features(form).matrix(), stored[-1].matrix())


def test_streams_that_are_not_the_models_are_refused(trained, recogniser, sentence):
    key, file, _ = sentence
    other_leads = api.transform(trained / "data/test", api.Resync({"shape": 0, "position": 0}))
    with pytest.raises(api.LipcueError, match="came from"):
        recogniser.symbols(other_leads.features(key))
    with pytest.raises(api.LipcueError, match="the model reads"):
        recogniser.symbols(replace(recogniser.features(file), frame_shift=0.04))
    with pytest.raises(api.LipcueError, match="the model reads"):
        recogniser.symbols(api.Features({"lips": np.ones((9, 3))}, 0.02))


def test_streams_that_could_be_shifted_or_not_must_say_which(trained, sentence):
    points = api.transform(trained / "data/test_points", api.Resync())
    model = api.train_gmm(points, trained / "data/lang", options=api.MonophoneOptions(passes=1))
    recogniser, shifted = api.Recogniser(model), points.features(sentence[0])
    raw = api.CueFrontEnd().streams(api.read_landmarks(sentence[1]))
    with pytest.raises(api.LipcueError, match="unclear"):
        recogniser.features(raw)
    for stated in (model.chain.transformed(raw), model.chain.as_own(replace(shifted))):
        assert np.array_equal(recogniser.features(stated).matrix(), shifted.matrix())


@api.register("test_brightness")
@dataclass(frozen=True)
class Brightness(api.VideoFrontEnd):
    def streams(self, frames):
        return api.Features({"light": np.array([[frame.image.mean()] for frame in frames])}, 0.04)


def test_a_front_end_over_pictures_reads_files_and_frames(trained, tmp_path):
    clip = Clip.of([np.full((32, 32, 3), level, np.uint8) for level in range(0, 200, 10)], 25)
    write_video(tmp_path / "clip.mp4", iter(clip.frames))
    files = api.MemoryDataset(recordings={"u": tmp_path / "clip.mp4"}, text={"u": "a"})
    model = api.train_gmm(api.extract_features(files, Brightness()), trained / "data/lang")
    for form in (clip, tmp_path / "clip.mp4"):
        light = api.Recogniser(model).features(form).streams["light"][:, 0]
        assert light == pytest.approx(range(0, 200, 10), abs=3)


def test_posteriors_favour_the_true_phones(recogniser, sentence):
    _, file, truth = sentence
    posteriors = recogniser.posteriors(file)
    assert np.asarray(posteriors).sum(axis=1) == pytest.approx(1, abs=1e-5)
    middles = np.searchsorted(posteriors.times, [(p.start + p.end) / 2 for p in truth[1:-1]])
    likeliest = np.array(posteriors.phones)[posteriors.probabilities[middles].argmax(axis=1)]
    assert np.mean(likeliest == [phone.label for phone in truth[1:-1]]) > 0.6


def test_an_alignment_finds_the_true_times(recogniser, sentence):
    _, file, truth = sentence
    said = [phone for phone in truth if phone.label != "sil"]
    words = recogniser.align(file, " ".join(phone.label for phone in said)).words
    assert np.median([abs(a.start - b.start) for a, b in zip(words, said, strict=True)]) < 0.05
    with pytest.raises(api.LipcueError, match="bonjour is not in"):
        recogniser.align(file, "bonjour")


def test_frames_in_memory_are_read_as_their_file_is(trained, tmp_path):
    landmarks, video = perform(Cuer(fps=25), 0).landmarks, tmp_path / "clip.mp4"
    write_video(video, render(landmarks, Look(width=200), np.random.default_rng(0)))
    files = api.MemoryDataset(recordings={"u": video}, text={"u": "a"})
    regions = api.extract_features(files, RegionFrontEnd(RegionOptions(25, 4, "colour")))
    options = api.MonophoneOptions(passes=1)
    recogniser = api.Recogniser(api.train_gmm(regions, trained / "data/lang", options=options))

    frames = list(read_frames(video))
    images = np.stack([frame.image for frame in frames])
    for form in (frames, iter(frames), Clip.of(images, 25)):
        features = recogniser.features(form).matrix()
        np.testing.assert_allclose(features, regions.features("u").matrix(), atol=1e-4)
    with pytest.raises(api.LipcueError, match="no times"):
        recogniser.symbols(images)
    with pytest.raises(api.LipcueError, match="no RGB image"):
        Clip.of(images / 255, 25)
    with pytest.raises(api.LipcueError, match="reads pictures"):
        recogniser.symbols(landmarks)
