"""A model directory that lost or damaged a file raises, and never gives other words."""

import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from lipcue import LipcueError, Model, Recogniser
from lipcue.hmm.decoder import SearchOptions


@pytest.fixture(scope="module")
def written_model(tmp_path_factory):
    directory = tmp_path_factory.mktemp("model_files")
    with tarfile.open(Path(__file__).with_name("format2") / "every_kind.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    model = replace(Recogniser(directory / "hmm").model, tuned=SearchOptions(lm_weight=3.0))
    model.write(directory / "written")
    return directory / "written"


@pytest.fixture
def model_directory(written_model, tmp_path):
    return shutil.copytree(written_model, tmp_path / "model")


@pytest.mark.parametrize("load", [Model.read, Recogniser])
@pytest.mark.parametrize("name", ["graph", "graph/tuning"])
def test_missing_graph_or_tuned_values_raise(model_directory, load, name):
    shutil.rmtree(model_directory / name)
    with pytest.raises(LipcueError, match=f"model/{name}/.*: missing"):
        load(model_directory)


@pytest.mark.parametrize("name", ["final.safetensors", "graph/graph.safetensors"])
def test_zeros_within_a_file_raise(model_directory, name):
    content = bytearray((model_directory / name).read_bytes())
    data_offset = 8 + int.from_bytes(content[:8], "little")
    content[data_offset : data_offset + 256] = bytes(256)
    (model_directory / name).write_bytes(content)
    with pytest.raises(LipcueError, match=f"{name}: damaged .*checksum mismatch"):
        Recogniser(model_directory)


def test_another_graph_may_replace_a_missing_one(model_directory, written_model):
    shutil.rmtree(model_directory / "graph")
    assert Recogniser(model_directory, written_model / "graph").model.tuned.lm_weight == 3.0
