"""The bundled MediaPipe models: no installer or network, digests, and standard error."""

import os
import subprocess
import sys

import pytest

from lipcue.core.errors import LipcueError
from lipcue.video import models

LOAD_MODELS_SCRIPT = """
import sys
from concurrent.futures import ThreadPoolExecutor
from lipcue.video.models import SHA256, network

events = []
sys.addaudithook(lambda event, _: events.append(event))
with ThreadPoolExecutor(4) as pool:
    print(len(list(pool.map(network, SHA256))), {"subprocess.Popen", "socket.connect"} & {*events})
print("written afterwards", file=sys.stderr)
"""


def test_models_load_without_subprocess_network_or_log_output(tmp_path):
    (tmp_path / "empty").mkdir()
    environment = os.environ | {
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "LIPCUE_MODELS": str(tmp_path / "empty"),
    }
    command = [sys.executable, "-c", LOAD_MODELS_SCRIPT]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("4 set()\n", "written afterwards\n")
    assert list(tmp_path.rglob("*")) == [tmp_path / "empty"]


def test_suppressing_the_xnnpack_notice_keeps_other_output(capfd):
    with pytest.raises(RuntimeError), models._suppress_xnnpack_notice():
        os.write(2, b"ERROR: before\n" + models._XNNPACK_NOTICE + b"ERROR: after\n")
        raise RuntimeError
    assert capfd.readouterr().err == "ERROR: before\nERROR: after\n"


def test_fetch_models_copies_to_lipcue_models_and_checks_digests(tmp_path, monkeypatch):
    monkeypatch.setenv("LIPCUE_MODELS", str(tmp_path / "models"))
    directory = models.fetch_models()
    assert directory == tmp_path / "models"
    assert {path.stem for path in directory.iterdir()} == set(models.SHA256)
    (directory / "face_landmark.tflite").write_bytes(b"another model")
    with pytest.raises(LipcueError, match=r"face_landmark\.tflite: the SHA-256 digest differs"):
        models.network("face_landmark")
