import os
import re
from dataclasses import dataclass

import numpy as np
import pytest
import torch
from torch import nn

import lipcue as api
from lipcue.data.tables import read_text
from lipcue.hmm.gmm import GmmHmm

SCALING = """
from dataclasses import dataclass
import lipcue
from scaling_help import FACTOR

@lipcue.register("scaling")
@dataclass(frozen=True)
class Scaling(lipcue.Transform):
    offset: float = 0.0

    def apply(self, features, speaker=None):
        streams = features.streams.items()
        return features.with_streams({name: FACTOR * x + self.offset for name, x in streams})
"""


@pytest.fixture
def plugins(tmp_path):
    (tmp_path / "plugins").mkdir()
    (tmp_path / "plugins/scaling.py").write_text(SCALING)
    (tmp_path / "plugins/scaling_help.py").write_text("FACTOR = 2\n")
    return tmp_path / "plugins"


@pytest.mark.slow
def test_a_transform_works_in_jobs_reruns_and_transcribe(lipcue, trained, plugins, tmp_path):
    (runner := tmp_path / "queue").write_text(
        '#!/bin/bash\ncd / && exec env -u LIPCUE_PLUGINS lipcue run-local "$@"\n'
    )
    runner.chmod(0o755)
    (tmp_path / "conf").write_text("transform=scaling\noffset=-1\n")
    source, lang = trained / "data/dev_resync", trained / "data/lang"

    def step(*words, **options):
        return lipcue(
            words[0], "--plugin", "plugins/scaling.py", *words[1:], cwd=tmp_path, **options
        )

    def scaled_by():
        [(key, features), *_] = api.DataDir(tmp_path / "data").usable_features()
        before = api.DataDir(source).features(key).matrix()
        return np.median((features.matrix() + 1) / before).round(3)

    step("train-transform", "--config", "conf", source, "scale")
    apply = ("transform", "--cmd", runner, "scale", source, "data")
    step(*apply)
    assert scaled_by() == 2
    assert "up to date" in step(*apply).stderr
    (plugins / "scaling_help.py").write_text("FACTOR = 3.0\n")
    step(*apply)
    assert scaled_by() == 3

    lipcue("train-mono", "--passes", 4, "data", lang, "mono", cwd=tmp_path)
    lipcue("mkgraph", lang, "mono", "mono/graph", cwd=tmp_path)
    lipcue("decode", "mono/graph", "data", "mono/decode", cwd=tmp_path)
    key, clip = min(api.DataDir(source).table("landmarks.scp").items())
    decoded = read_text(tmp_path / "mono/decode/hyp.txt")[key]
    assert step("transcribe", "mono", clip).stdout.split()[1:] == decoded
    said = lipcue("transcribe", "mono", clip, cwd=tmp_path, fails=True).stderr
    assert "needs the plug-in that registers 'scaling'" in said


def test_another_folder_of_plugins_is_noticed(lipcue, trained, plugins, tmp_path):
    command = ("train-transform", "--transform", "scaling", trained / "data/dev", tmp_path / "out")
    lipcue(*command, env=os.environ | {"LIPCUE_PLUGINS": str(plugins)})
    (tmp_path / "none").mkdir()
    elsewhere = os.environ | {"LIPCUE_PLUGINS": str(tmp_path / "none")}
    said = lipcue(*command, env=elsewhere, fails=True).stderr
    assert "no Transform is registered as scaling" in said


@pytest.mark.parametrize(
    ("name", "code", "message"),
    [
        ("broken.py", "x = 1\n1 / 0\n", r"broken\.py:2: this plug-in failed to load \(ZeroDiv"),
        ("unclosed.py", "x = (\n", r"unclosed\.py:1: this plug-in failed to load \(SyntaxError"),
        ("json.py", "", "module name of its own"),
        ("notes.txt", "", "no such plug-in"),
    ],
)
def test_a_plugin_that_cannot_be_loaded_is_explained(lipcue, tmp_path, name, code, message):
    (tmp_path / name).write_text(code)
    said = lipcue("score", "--plugin", tmp_path / name, "a", "b", fails=True).stderr
    assert re.search(message, said)


def test_the_manuals_network_is_the_examples(root):
    [shown] = re.findall(
        r"```python\n.*?(class .*?)```", (root / "docs/plugins.md").read_text(), re.S
    )
    assert shown in (root / "egs/plugin/example_parts.py").read_text()


class Faulty(nn.Module):
    def __init__(self, inputs, units, fault):
        super().__init__()
        self.output = nn.Linear(inputs, units + (fault == "shape"))
        self.layers = [nn.Linear(2, 2)] if fault == "list" else []
        self.table = torch.randn(3) if fault == "random" else torch.arange(3)

    def forward(self, frames):
        return self.output(frames)


@dataclass(frozen=True)
class Nameless(api.Architecture):
    fault: object = ""

    def module(self, inputs, units):
        return Faulty(inputs, units, self.fault)


@api.register("test_named")
@dataclass(frozen=True)
class Named(Nameless):
    pass


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (Nameless(), "no registered name"),
        (Named(nn.ReLU), "Named.fault holds a type"),
        (Named("list"), "layers would not be saved"),
        (Named("random"), "table would not be saved"),
        (Named("shape"), "must give a tensor of"),
    ],
)
def test_a_network_that_could_not_be_used_fails_before_any_training(trained, network, message):
    for_ever = api.SequenceOptions(epochs=10**9)
    with pytest.raises(api.LipcueError, match=message):
        api.train_nnet(trained / "data/dev", trained / "data/lang", network, for_ever)


def test_a_module_scores_alike_after_it_is_stored(trained, tmp_path):
    data, lang = trained / "data/train_resync", trained / "data/lang"
    model = api.train_nnet(data, lang, Named(period=40), api.SequenceOptions(epochs=2), networks=2)
    model.write(tmp_path / "model")
    [(_, features), *_] = api.DataDir(data).usable_features()
    posteriors = api.Recogniser(model).posteriors(features)
    assert np.diff(posteriors.times) == pytest.approx(0.04)
    assert np.array_equal(api.Recogniser(tmp_path / "model").posteriors(features), posteriors)


@dataclass(frozen=True)
class Sharpened(api.Scorer):
    topology: api.Topology
    layout: object
    gmm: GmmHmm

    def scores(self, features):
        return self.gmm.scores(features) / self.gmm.lm_weight


def test_a_scorer_is_saved_only_once_it_has_a_name(trained, tmp_path):
    test, gmm = api.DataDir(trained / "data/test_resync"), api.Model.read(trained / "exp/tri")
    scorer = Sharpened(gmm.scorer.topology, test.layout, gmm.scorer)
    model = api.Model(scorer, api.Chain.of(test), gmm.lang)
    with pytest.raises(api.LipcueError, match="no registered name"):
        model.write(tmp_path / "model")
    assert not list(tmp_path.iterdir())
    api.register("test_sharpened")(Sharpened)
    model.write(tmp_path / "model")
    assert api.score(test, api.decode(test, tmp_path / "model")).total.accuracy > 60
