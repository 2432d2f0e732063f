"""Holds the shipped model to its scores, on real people."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import lipcue as api
from lipcue.core import shipped
from lipcue.core.files import read_json, write_lines
from lipcue.data.landmarks import write_landmarks
from lipcue.lang.language import language_named
from lipcue.simulate.cuer import Cuer, as_tracked, perform


def test_it_is_small_and_names_no_machine():
    sizes = {file: file.stat().st_size for file in shipped.FOLDER.iterdir()}
    tracker_bytes = sum(size for file, size in sizes.items() if file.suffix == ".tflite")
    assert tracker_bytes < 10e6
    assert sum(sizes.values()) - tracker_bytes < 25e6
    unpacked = shipped.located("french")
    assert {str(file.relative_to(unpacked)) for file in unpacked.rglob("*.*")} == {
        "model.json", "final.safetensors", "chain.0.safetensors", "phones.txt",
        "graph/graph.safetensors", "graph/words.txt", "graph/tuning/search.json",
    }  # fmt: skip


def test_a_model_of_the_users_own_comes_first_but_not_any_folder(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "french").mkdir()
    assert shipped.located("french").is_absolute()
    api.Model.read(trained / "exp/tri").write(tmp_path / "french")
    assert api.Model.read("french").vocabulary.words_are_phones


def test_it_unpacks_into_a_new_cache_and_gives_posteriors(lipcue, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "new cache"))
    write_landmarks(tmp_path / "a.csv", [as_tracked(perform(Cuer(), 0), Cuer(), 0)])
    posteriors = api.Recogniser("french").posteriors(tmp_path / "a.csv")
    np.testing.assert_allclose(posteriors.probabilities.sum(axis=1), 1, atol=1e-4)
    assert list(tmp_path.glob("new cache/lipcue/french-*/french/model.json"))


@pytest.fixture(scope="module")
def data(corpora, root, tmp_path_factory):
    work = tmp_path_factory.mktemp("french")
    recipe = [root / "egs/french/run.sh", "--corpora", corpora, "--work-dir", work]
    subprocess.run([*recipe, "--stop-stage", "0"], check=True)
    return work / "data/local"


@pytest.mark.slow
def test_it_keeps_the_word_error_of_its_results_page(data, lipcue, root, tmp_path):
    lipcue("make-feats", "french", data / "test_words", "test", cwd=tmp_path)
    model = shipped.located("french")
    options = ("--confidences", "true", "--model", model)
    lipcue("decode", *options, model / "graph", "test", "decode", cwd=tmp_path)
    figures, page = read_json(tmp_path / "decode/score.json"), root / "egs/french/RESULTS.md"
    [stated] = re.findall(r"`french`[^|]*test \| 674 \| ([\d.]+)", page.read_text())
    assert 100 - figures["acc"] == pytest.approx(float(stated), abs=0.5)
    assert figures["confidence"] == pytest.approx(figures["right"], abs=5)
    assert figures["misfits"] <= 1


@pytest.mark.slow
def test_another_language_is_refused_and_a_still_hand_says_nothing(corpora, data, lipcue):
    clips = sorted(corpora.glob("people/mandarin/*.mp4"))
    done = lipcue("transcribe", "french", *clips, fails=True)
    assert (done.stdout, done.stderr.count("does not fit")) == ("", len(clips))
    found = api.read_landmarks(min(api.DataDir(data / "dev").table("landmarks.scp").values()))
    raised = np.flatnonzero(found.hand_seen)[30]
    jitter = np.random.default_rng(0).normal(0, 0.001, found.hand.shape)
    assert api.Recogniser("french").symbols(replace(found, hand=found.hand[raised] + jitter)) == []


@pytest.mark.slow
def test_a_new_recipe_starts_from_it_and_cross_validates(data, lipcue, tmp_path):
    """The model has met this cuer, so the scores show only that the stages work."""
    source, french = api.DataDir(data / "train_words"), language_named("fr")
    (corpus := tmp_path / "corpus").mkdir()
    files = source.table("landmarks.scp")
    for key in source.utterances[:30]:
        shutil.copy(files[key], corpus / f"{key}.csv")
        write_lines(corpus / f"{key}.txt", [french.joined(source.words(key))])
    lipcue("new", recipe := tmp_path / "recipe")
    write_lines(recipe / "conf/folds.conf", ["folds=2", "networks=2"])
    for stages in (["--stop-stage", "2"], ["--stage", "5", "--stop-stage", "5"]):
        subprocess.run([recipe / "run.sh", "--corpus", corpus, *stages], check=True)
    systems = (recipe / "exp" / name / "decode_test/score.json" for name in ("adapted", "nnet"))
    adapted, from_nothing = (read_json(file)["acc"] for file in systems)
    assert adapted > from_nothing + 20
    folds = read_json(recipe / "exp/adapted_folds/decode_folds/score.json")
    assert (folds["utterances"], folds["acc"] > 75) == (30, True)
    assert "Cross-validated by sentence over all 30" in (recipe / "RESULTS.md").read_text()
    assert 'id="confidence"' in (recipe / "report.html").read_text()

    printed = lipcue("enrol", "french", corpus, tmp_path / "mine").stdout
    assert re.search(r"\d+% of words .*\d+% of phones", printed)
    assert len(api.Model.read(tmp_path / "mine").vocabulary.words) > 80_000
