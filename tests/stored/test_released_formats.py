"""Directories in each format, from the simulated cuer. Never regenerate them.

The code of format 1 wrote the transcripts and scores that are expected. Each later format holds the
same models and data, and shares the recordings.
"""

import gzip
import shutil
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest

import lipcue as api
from lipcue.core import storage
from lipcue.core.files import read_json
from lipcue.data.tables import read_text
from lipcue.evaluate.scoring import count_errors
from lipcue.features.audio import SoundFrontEnd
from lipcue.features.mouth import MouthFrontEnd, MouthOptions
from lipcue.features.regions import RegionFrontEnd, RegionOptions

RELEASES = sorted(Path(__file__).parent.glob("format*"))
FROM_LANDMARKS = ["measured", "adapted", "lda", "adapted_nnet", "tandem", "jordan", "hybrid"]
FROM_VIDEO = ["region", "true_positions", "audio"]


def unpack(release, folder):
    shutil.copytree(release, folder, dirs_exist_ok=True)
    for archive in release.glob("*.tar.xz"):
        with tarfile.open(archive) as packed:
            packed.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    folder = unpack(RELEASES[0], tmp_path_factory.mktemp("first"))
    [clip] = folder.glob("*.csv.gz")
    (folder / "clip.csv").write_bytes(gzip.decompress(clip.read_bytes()))
    return folder


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.name)
def unpacked(request, tmp_path_factory):
    return unpack(request.param, tmp_path_factory.mktemp(request.param.name))


@pytest.fixture
def stored(unpacked, monkeypatch):
    monkeypatch.chdir(unpacked)  # the lists name their archives from here
    return unpacked


def assert_as_released(first, model, symbols):
    expected = read_text(RELEASES[0] / "transcripts.txt") | read_text(first / "transcripts.txt")
    # Another processor's rounding may turn one close call.
    assert count_errors(expected[model], symbols) <= 1


def test_the_current_format_has_its_sample():
    assert RELEASES[-1].name == f"format{storage.FORMAT_VERSION}"


@pytest.mark.parametrize("model", ["hmm", "nnet"])
def test_a_plain_model_still_transcribes(first, stored, model):
    assert_as_released(first, model, api.Recogniser(model).symbols(first / "clip.csv"))


@pytest.mark.parametrize("model", [*FROM_LANDMARKS, *FROM_VIDEO, "mouth"])
def test_every_other_kind_gives_the_same_scores_and_words(first, stored, model):
    given = api.RecordingOptions(positions=first / "positions" if "positions" in model else None)
    recogniser = api.Recogniser(model, recordings=given)
    recording = first / ("clip.mp4" if model in FROM_VIDEO else "clip.csv")
    if model == "mouth":  # the face mesh finds no drawn face
        [(_, recording)] = api.DataDir("mouths").usable_features()
    features = recogniser.model.for_scorer(recogniser.features(recording))
    scores, expected = (
        recogniser.model.scorer.scores(features),
        np.load(first / "scores.npz")[model],
    )
    if model == "audio":  # FFmpeg before 9 took the padding at the end of AAC for sound
        expected = expected[:-1]
    # Processors also decode and scale pictures a little differently.
    differences = np.abs(scores[::10, ::7] - expected) / expected.std()
    assert np.median(differences) < (0.02 if model in FROM_VIDEO else 1e-4)
    assert_as_released(first, model, recogniser.symbols(recording))


def test_a_stored_data_directory_still_decodes(first, stored, lipcue, tmp_path):
    lipcue("validate-data-dir", "features")
    lipcue("decode", "--model", "hmm", "hmm/graph", "features", tmp_path)
    [symbols] = read_text(tmp_path / "hyp.txt").values()
    assert_as_released(first, "hmm", symbols)


def test_tuned_values_and_picture_streams_are_kept(stored):
    tuned = read_json(stored / "adapted/graph/tuning/search.json")
    assert api.Model.read("adapted").tuned.lm_weight == tuned["lm_weight"] > 0
    assert api.DataDir("pictures").layout.pictures == ("lips", "shape")
    assert api.DataDir("data").layout.pictures == ()


def test_stored_transforms_and_alignments_still_train_a_model(first, stored):
    data = api.DataDir("data")
    spliced = api.transform(data, api.read_transform("lda_transform", data))
    assert api.Model.read("lda").chain.begins_with(spliced.origin)
    for key in data.utterances:
        assert spliced.features(key).layout.widths == (3, 3, 3)
    alignments = shutil.copytree(first / "ali", stored / "ali", dirs_exist_ok=True)
    model = api.train_gmm(data, first / "lang", alignments, leaves=120, gaussians=120)
    assert api.score(data, api.decode(data, model)).total.accuracy > 80  # on its training data


@pytest.mark.parametrize(
    ("model", "front_end"),
    [
        ("measured", api.CueFrontEnd(api.CueOptions(fps=25))),
        ("mouth", MouthFrontEnd(MouthOptions(pixels=8))),
        ("region", RegionFrontEnd(RegionOptions(pixels=16, face="colour"))),
        ("audio", SoundFrontEnd()),
    ],
)
def test_features_made_today_suit_a_stored_model(stored, model, front_end):
    assert api.Model.read(model).chain.begins_with(api.Chain.starting(front_end).stored)


def test_stored_data_combined_with_new_keeps_its_chain(first, stored, lipcue, tmp_path):
    chain = api.Chain.of(api.DataDir("data"))
    front_end, *transforms = chain.links
    clip = api.MemoryDataset(recordings={"z": first / "clip.csv"}, speakers={"z": "z"})
    new = api.transform(api.extract_features(clip, front_end), *transforms)
    api.write_data(new, tmp_path / "new")
    lipcue("combine-data", "data", tmp_path / "new", tmp_path / "both")
    assert api.DataDir(tmp_path / "both").origin == chain.stored


def test_a_stored_model_can_be_adapted_and_saved_again(first, stored, tmp_path):
    api.adapt("data", first / "lang", "adapted", leads=False).write(tmp_path / "again")
    again, earlier = api.Model.read(tmp_path / "again"), api.Model.read("adapted")
    assert read_json(tmp_path / "again/model.json")["format_version"] == storage.FORMAT_VERSION
    assert (again.adaptation, again.tuned) == (earlier.adaptation, earlier.tuned)
    assert api.score("data", api.decode("data", again)).total.accuracy > 60


@pytest.mark.slow
def test_a_recipe_from_the_first_release_still_runs(first):
    subprocess.run([first / "recipe/run.sh"], check=True)
    assert read_json(first / "recipe/exp/best/decode_test/score.json")["acc"] > 55
    assert "resync" in (first / "recipe/report.html").read_text("utf-8")
