"""The API gives what the steps give, and leaves the process as it found it."""

import re
import subprocess
import sys

import numpy as np
import pytest

import lipcue as api
from lipcue.core.files import read_json
from lipcue.data.ctm import read_ctm
from lipcue.data.tables import read_text

UNDISTURBED = """
import gc, logging, os, signal
import cv2, numpy, torch

def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    loggers = [logging.getLogger(), logging.getLogger("lipcue")]
    loggers = [(list(each.handlers), each.level, each.propagate) for each in loggers]
    threads = cv2.getNumThreads(), torch.get_num_threads()
    seeds = torch.initial_seed(), numpy.random.get_state()[1].tolist()
    ours = {k: v for k, v in os.environ.items() if k.startswith(("LIPCUE", "OMP", "OPEN"))}
    return handlers, loggers, gc.get_threshold(), gc.get_freeze_count(), threads, seeds, ours

before = state()
{code}
import lipcue.video.reader
assert state() == before
"""


@pytest.fixture(scope="module")
def in_memory(trained):
    """The steps of the `trained` fixture, as calls."""
    lang = api.prepare_lang(trained / "corpus/dict")
    points = api.extract_features(trained / "corpus/train")
    pca = api.fit_pca(points, {"lips": 4, "shape": 8, "position": 4})
    train = api.transform(points, pca, api.Resync({"shape": 60, "position": 140}))
    mono = api.train_gmm(train, lang, gaussians=400)
    alignments = api.align(train, lang, mono)
    return api.train_gmm(train, lang, alignments, leaves=300, gaussians=800), alignments


@pytest.mark.slow
def test_the_guide_runs_with_no_shell_and_disturbs_nothing(root, trained, tmp_path):
    (tmp_path / "recordings").symlink_to(trained / "corpus")
    blocks = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.DOTALL)
    (tmp_path / "guide.py").write_text(UNDISTURBED.replace("{code}", "".join(blocks)))
    printed = subprocess.check_output([sys.executable, "guide.py"], cwd=tmp_path, text=True)
    assert min(map(float, re.findall(r"Acc ([\d.]+)", printed))) > 60
    assert (tmp_path / "posteriors.png").stat().st_size > 10_000
    assert api.Model.read(tmp_path / "exp/mine").tuned.lm_weight


def test_every_name_is_there_and_is_documented(root):
    guides = "".join((root / "docs" / page).read_text() for page in ("python.md", "plugins.md"))
    for name in api.__all__:
        assert getattr(api, name).__name__ == name
        assert re.search(rf"\b{name}\b", guides), name


def test_importing_lipcue_loads_nothing_heavy():
    script = "import sys, lipcue; sys.exit('numpy' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", script]) == 0


def test_calls_in_memory_give_the_steps_results(trained, in_memory):
    model, alignments = in_memory
    test = api.extract_features(trained / "corpus/test", model.chain)
    hypotheses = api.decode(test, model)
    assert hypotheses == read_text(trained / "exp/tri/decode_test/hyp.txt")
    by_step = read_json(trained / "exp/tri/decode_test/score.json")["acc"]
    assert api.score(test, hypotheses).total.accuracy == pytest.approx(by_step, abs=1e-3)
    for key, phones in read_ctm(trained / "exp/mono_ali/phones.ctm").items():
        starts = [phone.start for phone in alignments[key].phones]
        assert starts == pytest.approx([phone.start for phone in phones], abs=1e-3)


def test_steps_go_on_from_what_calls_wrote(trained, in_memory, lipcue, tmp_path):
    model, _ = in_memory
    model.write(tmp_path / "mine")
    api.write_data(api.extract_features(trained / "corpus/test", model.chain), tmp_path / "test")
    lipcue("validate-data-dir", tmp_path / "test")
    lipcue("mkgraph", trained / "data/lang", "mine", "mine/graph", cwd=tmp_path)
    lipcue("decode", "mine/graph", "test", "mine/decode", cwd=tmp_path)
    expected = read_text(trained / "exp/tri/decode_test/hyp.txt")
    assert read_text(tmp_path / "mine/decode/hyp.txt") == expected


def test_writing_replaces_nothing(in_memory, tmp_path):
    (tmp_path / "final.safetensors").write_text("a week's training")
    with pytest.raises(api.LipcueError, match="exists"):
        in_memory[0].write(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["a week's training"]


def test_an_utterance_that_fails_is_still_scored(trained, tmp_path):
    source, model = api.DataDir(trained / "corpus/test"), api.Model.read(trained / "exp/tri")
    files, lost = source.table("landmarks.scp"), source.utterances[0]
    data = api.MemoryDataset(
        text=source.references(), recordings=files | {lost: tmp_path / "a.csv"}
    )
    features = api.extract_features(data, model.chain)
    on_disk = api.write_data(api.transform(features), tmp_path / "data")
    for each in (features, features.subset([lost, source.utterances[1]]), on_disk):
        assert lost in each.reasons_skipped()
        assert api.score(each, api.decode(each, model)).missing == (lost,)


def test_options_are_held_to_their_ranges(trained):
    data, lang, model = trained / "data/test_resync", trained / "data/lang", trained / "exp/tri"
    with pytest.raises(api.LipcueError, match="passes is 0"):
        api.train_gmm(data, lang, options=api.MonophoneOptions(passes=0))
    with pytest.raises(api.LipcueError, match="stream_weights is -1"):
        api.decode(data, model, options=api.SearchOptions(stream_weights={"lips": -1}))
    with pytest.raises(api.LipcueError, match="triphones need alignments"):
        api.train_gmm(data, lang, leaves=100)


def test_features_that_were_made_another_way_are_refused(trained):
    unshifted = api.transform(trained / "data/test")
    with pytest.raises(api.LipcueError, match="its features came from"):
        api.decode(unshifted, trained / "exp/tri")


def test_ones_own_arrays_train_a_model_that_reads_streams(trained):
    data = api.DataDir(trained / "data/train_resync")
    streams = {
        key: features.with_streams(features.streams) for key, features in data.usable_features()
    }
    text = {key: " ".join(words) for key, words in data.references().items()}
    model = api.train_gmm(api.MemoryDataset(streams, text), trained / "data/lang", gaussians=400)
    by_step = api.Model.read(trained / "exp/mono").scorer
    assert np.array_equal(model.scorer.mixtures[0].means, by_step.mixtures[0].means)
    key, recogniser = data.utterances[0], api.Recogniser(model)
    heard = {key: recogniser.symbols(streams[key])}
    assert api.score({key: text[key]}, heard).total.accuracy > 70
    with pytest.raises(api.LipcueError, match="outside lipcue"):
        recogniser.symbols("clip.mp4")
