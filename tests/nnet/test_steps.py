import json

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def work(trained, tmp_path):
    for name in ("corpus", "data"):
        (tmp_path / name).symlink_to(trained / name)
    return tmp_path


def decoded(lipcue, work, model, data):
    """The accuracy on the test set, once `transcribe` has been seen to agree with the recipe."""
    lipcue("mkgraph", "data/lang", model, f"{model}/graph", cwd=work)
    lipcue("decode", f"{model}/graph", data, f"{model}/decode_test", cwd=work)
    lines = (work / model / "decode_test/hyp.txt").read_text().splitlines()
    files = [f"corpus/landmarks/{line.split()[0]}.csv" for line in lines]
    assert lipcue("transcribe", model, *files, cwd=work).stdout.splitlines() == lines
    return json.loads((work / model / "decode_test/score.json").read_text())["acc"]


def test_tandem_features_from_true_phone_times(lipcue, work, trained):
    lipcue(
        "train-tandem",
        "--joint",
        "true",
        "data/train_points",
        "data/lang",
        "corpus",
        "tandem",
        cwd=work,
    )
    for name in ("train", "test"):
        lipcue("transform", "tandem", f"data/{name}_points", f"{name}_raw", cwd=work)
        lipcue("resync", f"{name}_raw", name, cwd=work)
    lipcue("train-tri", 300, 800, "train", "data/lang", trained / "exp/mono_ali", "tri", cwd=work)
    assert decoded(lipcue, work, "tri", "test") > 75


def test_two_networks_as_one_model(lipcue, work):
    options = "--networks 2 --epochs 15 --batch-size 4 --width 64 --blocks 2 --stream-width 32"
    arguments = "--dev data/dev_points data/train_points data/lang nnet"
    lipcue("train-nnet", *options.split(), *arguments.split(), cwd=work)
    curves = [json.loads((work / f"nnet/network{n}/curve.json").read_text()) for n in (1, 2)]
    assert curves[0] != curves[1]
    assert curves[0][-1]["dev_accuracy"] > curves[0][0]["dev_accuracy"] + 50
    assert decoded(lipcue, work, "nnet", "data/test_points") > 50  # small, brief and untuned


def test_training_prints_only_its_own_lines(lipcue, work):
    done = lipcue("train-nnet", "--epochs", 1, "data/dev_points", "data/lang", "brief", cwd=work)
    assert {line.partition(":")[0] for line in done.stderr.splitlines()} == {"lipcue train-nnet"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train-nnet --period 2000 data/dev_points data/lang out", "lower --period"),
        ("train-nnet --dev data/dev data/dev_points data/lang out", "its streams are"),
        ("train-tandem data/dev_points data/lang other out", "has no phones"),
        ("train-tandem data/dev_points data/lang data/dev out", "no phones.ctm"),
        ("train-tandem --shift hand=5 data/dev_points data/lang corpus out", "no stream named"),
    ],
)
def test_bad_input_is_named(lipcue, work, arguments, message):
    (work / "other").mkdir()
    (work / "other/phones.ctm").write_text("stranger 1 0.0 1.0 a\n")
    assert message in lipcue(*arguments.split(), cwd=work, fails=True).stderr
