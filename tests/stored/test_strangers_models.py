"""A model is data: it cannot send compiled code outside its arrays, or lipcue to other files."""

import random
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from lipcue import Recogniser
from lipcue.core import storage
from lipcue.core.errors import LipcueError
from lipcue.data.recordings import RecordingOptions
from lipcue.data.tables import read_table
from lipcue.features.regions import RegionFrontEnd, RegionOptions
from lipcue.hmm.graph import END, HUB, Graph
from lipcue.system.graph_dir import read_graph

SPOILING = """
import sys
from lipcue import Recogniser
from lipcue.core.errors import LipcueError
for model in sys.argv[2:]:
    try:
        Recogniser(model).transcribe(sys.argv[1])
        print("result")
    except LipcueError:
        print("error")
"""


@pytest.fixture
def model(trained, tmp_path):
    ignored = shutil.ignore_patterns("decode*", "log")
    return shutil.copytree(trained / "exp/tri", tmp_path / "model", ignore=ignored)


def spoil(path, chance):
    """Changes one array of whole numbers, or the shape of any array."""
    arrays = safetensors.numpy.load_file(path)
    whole = [key for key in sorted(arrays) if arrays[key].dtype.kind == "i"]
    if chance.random() < 0.7:
        values = arrays[key := chance.choice(whole)].copy()
        wrong, limits = chance.choice([-(2**30), -3, 0, 2**20, 2**30]), np.iinfo(values.dtype)
        values.flat[chance.randrange(values.size)] = min(max(wrong, limits.min), limits.max)
    else:
        values = arrays[key := chance.choice(sorted(arrays.keys() - {"description.json"}))]
        values = np.ascontiguousarray(chance.choice([values[:-1], values[..., :1], values[:0]]))
    safetensors.numpy.save_file(arrays | {key: values}, path)


def test_no_array_of_a_model_or_graph_can_crash_it(trained, model):
    chance, copies = random.Random(0), []
    for number in range(60):
        copies.append(shutil.copytree(model, model.with_name(str(number))))
        spoil(copies[-1] / ("final.safetensors", "graph/graph.safetensors")[number % 2], chance)
    recording = min(read_table(trained / "data/test/landmarks.scp").values())
    command = [sys.executable, "-c", SPOILING, recording, *copies]
    outcomes = subprocess.check_output(command, text=True, timeout=100).split()
    assert len(outcomes) == 60 > outcomes.count("error") > 40


def test_a_cycle_that_takes_no_frame_is_refused(model):
    arcs = np.array([[0, 1, 1], [1, 0, 2]])
    graph = Graph.from_arcs(np.array([HUB, HUB, END]), *arcs, np.ones(3), np.zeros(3, int))
    storage.save(
        model / "graph/graph.safetensors", replace(read_graph(model / "graph"), graph=graph)
    )
    with pytest.raises(LipcueError, match="cycle"):
        Recogniser(model)


@pytest.mark.parametrize("name", ["final.safetensors", "chain.0.safetensors", "graph"])
def test_a_link_out_of_the_model_is_refused(model, tmp_path, name):
    (model / name).symlink_to((model / name).rename(tmp_path / "elsewhere"))
    with pytest.raises(LipcueError, match="leads out"):
        Recogniser(model)


def test_the_user_and_not_the_model_says_where_positions_lie():
    front_end = RegionFrontEnd(RegionOptions(face="colour"), true_positions=True)
    with pytest.raises(LipcueError, match="--positions"):
        next(front_end.pieces(Path("clip.mp4"), RecordingOptions()))
    with pytest.raises(LipcueError, match=r"mine/clip\.csv: no such"):
        next(front_end.pieces(Path("clip.mp4"), RecordingOptions(positions=Path("mine"))))
