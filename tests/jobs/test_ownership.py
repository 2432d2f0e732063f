"""A step changes only what the same tool wrote, and otherwise refuses before any work."""

import json
import shutil

import pytest


@pytest.fixture
def work(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "work", ignore=shutil.ignore_patterns("corpus"))


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("align data/train_resync data/lang exp/mono exp/tri", "work of lipcue train-tri"),
        ("train-lm data/train/text data/lang data/train", "work of lipcue transform"),
        ("train-lm data/train/text data/lang exp", "did not write it"),
        ("train-lm data/train/text data/lang .", "did not write it"),
        ("resync data/dev exp/tri/final.safetensors", "not a directory"),
        ("score --details exp/tri/decode_test data/dev/text data/dev/text", "lipcue decode"),
        ("report exp/tri/graph", "nothing to report"),
    ],
)
def test_another_tools_work_is_refused_and_untouched(lipcue, work, command, message):
    before = snapshot(work)
    assert message in lipcue(*command.split(), cwd=work, fails=True).stderr
    assert snapshot(work) == before


def test_a_model_copied_without_its_record_is_refused_too(lipcue, work):
    shutil.rmtree(work / "exp/mono/.lipcue")
    before = snapshot(work)
    lipcue("align", "data/train_resync", "data/lang", "exp/tri", "exp/mono", cwd=work, fails=True)
    assert snapshot(work) == before


def test_part_of_another_steps_output_is_refused(lipcue, work):
    lipcue("make-sets", "data/train", "sets", cwd=work)
    assert "part of what" in lipcue("resync", "data/dev", "sets/dev", cwd=work, fails=True).stderr


def test_an_input_may_not_lie_in_the_output_by_any_road(lipcue, work):
    lipcue("subset-data-dir", "data/dev_resync", "part", cwd=work)
    (work / "link").symlink_to("data/dev_resync")
    (work / "data/dev_resync/deep").mkdir()
    (work / "data/dev_resync/deep/my.conf").write_text("shift=shape=20")
    before = snapshot(work)
    for words in (["part"], ["link"], ["--config", "link/deep/my.conf", "data/dev"]):
        done = lipcue("resync", *words, "data/dev_resync", cwd=work, fails=True)
        assert "input" in done.stderr
    assert snapshot(work) == before


def test_a_model_is_retrained_beside_its_graph_and_decodes(lipcue, work):
    decoded = snapshot(work / "exp/tri/decode_test")
    inputs = ("data/train_resync", "data/lang", "exp/mono_ali")
    lipcue("train-tri", "--passes", 1, 120, 120, *inputs, "exp/tri", cwd=work)
    assert snapshot(work / "exp/tri/decode_test") == decoded


def claim(name):
    def plant(graph, victim):
        record = json.loads((graph / ".lipcue/record.json").read_text())
        record["outputs"][name.format(victim=victim)] = []
        (graph / ".lipcue/record.json").write_text(json.dumps(record))
        (graph / "out").symlink_to(victim.parent)

    return plant


def link(name, to_folder=False):
    def plant(graph, victim):
        shutil.rmtree(graph / name, ignore_errors=True)
        (graph / name).unlink(missing_ok=True)
        (graph / name).symlink_to(victim.parent if to_folder else victim)

    return plant


@pytest.mark.parametrize(
    "plant",
    [
        claim("{victim}"),
        claim("../../../../mine/victim"),
        claim("out/victim"),
        link(".lipcue/lock"),
        link(".lipcue", to_folder=True),
        link(".lipcue/attempt", to_folder=True),
        link(".backup", to_folder=True),
        link("log", to_folder=True),
        link("log/mkgraph.1.log"),
    ],
)
def test_a_strangers_directory_cannot_reach_outside_itself(lipcue, work, tmp_path, plant):
    (victim := tmp_path / "mine/victim").parent.mkdir()
    victim.write_text("precious")
    plant(work / "exp/tri/graph", victim)
    lipcue("train-lm", "data/train/text", "data/lang", "lm", cwd=work)
    command = ("mkgraph", "--lm", "lm/lm.arpa", "data/lang", "exp/tri", "exp/tri/graph")
    lipcue(*command, cwd=work, fails=True)
    assert snapshot(victim.parent) == {victim: b"precious"}


@pytest.mark.parametrize(
    "name", ["data/dev/text", "data/dev/streams", "exp/pca/transform.safetensors"]
)
def test_no_link_brings_another_file_in(lipcue, work, tmp_path, name):
    (work / name).rename(tmp_path / "secret")
    (work / name).symlink_to(tmp_path / "secret")
    data = "data/dev" if name.startswith("data") else "data/dev_points"
    done = lipcue("transform", "exp/pca", data, "out", cwd=work, fails=True)
    assert "a link that leads out" in done.stderr


def test_commands_in_a_data_directory_run_only_when_asked(lipcue, tmp_path):
    (tmp_path / "utt2spk").write_text("u s\n")
    (tmp_path / "wav.scp").write_text("u touch ran |\n")
    assert "--run-commands" in lipcue("make-mfcc", ".", "out", cwd=tmp_path, fails=True).stderr
    assert not (tmp_path / "ran").exists()
    lipcue("make-mfcc", "--run-commands", "true", ".", "out", cwd=tmp_path, fails=True)
    assert (tmp_path / "ran").exists()
