"""Machines unlike this one. The clusters, the file system and the GPU are stand-ins."""

import errno
import fcntl
import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import lipcue as package
from lipcue.core.errors import LipcueError
from lipcue.jobs.locks import locked
from lipcue.nnet import devices
from lipcue.video.models import SHA256

# Each task runs a moment later, with nothing but PATH, on the cluster called other.
SBATCH = """#!/bin/bash
here=${0%/*}
touch "$here/running"
task() { sleep 1.5; env -i PATH="$PATH" SLURM_ARRAY_TASK_ID=1 bash "$1"; rm "$here/running"; }
task "${!#}" &>/dev/null &
echo "Submitted batch job 7${SAYS-}"
"""
SQUEUE = """#!/bin/bash
[[ " $* " != *" --clusters=other "* || ! -e ${0%/*}/running ]] || echo "1 RUNNING None"
"""


def with_programs(folder, **scripts):
    for name, script in scripts.items():
        (folder / name).write_text(script)
        (folder / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"}


@pytest.mark.parametrize(
    ("options", "environment"),
    [
        (["--sbatch", "--clusters=other"], {}),
        (["--sbatch", "-Mfirst,other"], {}),
        ([], {"SBATCH_CLUSTERS": "other"}),
        (["--sbatch", "--clusters=all"], {"SAYS": " on cluster other"}),
    ],
)
def test_a_job_is_followed_on_its_own_cluster(root, tmp_path, options, environment):
    environment |= with_programs(tmp_path, sbatch=SBATCH, squeue=SQUEUE) | {"LIPCUE_MODELS": "a 'b"}
    command = [root / "utils/run_slurm.sh", *options, "a.log", "printenv", "LIPCUE_MODELS"]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert "\na 'b\n" in (tmp_path / "a.log").read_text()


def test_a_step_gives_its_jobs_their_settings_through_any_runner(lipcue, root, clip_data, tmp_path):
    (tmp_path / "m").mkdir()
    for name in SHA256:
        (tmp_path / f"m/{name}.tflite").write_text("damaged")
    runner = f'#!/bin/bash\nexec env -u LIPCUE_MODELS "{root}/utils/run_local.sh" "$@"\n'
    environment = with_programs(tmp_path, queue=runner) | {"LIPCUE_MODELS": str(tmp_path / "m")}
    command = ("make-feats", "--cmd", "queue", *clip_data, tmp_path / "out")
    assert f"{tmp_path}/m/" in lipcue(*command, env=environment, fails=True).stderr


@pytest.fixture
def clip_data(trained, tmp_path):
    """A model, and a video in place of landmarks, for which a job needs the tracker's models."""
    (tmp_path / "data/images").mkdir(parents=True)
    (tmp_path / "data/images/1.pgm").write_bytes(b"P5 1 1 255 a")
    (tmp_path / "data/utt2spk").write_text("u s\n")
    (tmp_path / "data/landmarks.scp").write_text(f"u {tmp_path}/data/images\n")
    return "--image-fps", 25, trained / "exp/tri", tmp_path / "data"


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_locks_hold_without_flock(tmp_path, monkeypatch, number):
    def refuse(*_):
        raise OSError(number, os.strerror(number))

    def give_up():
        raise BlockingIOError

    monkeypatch.setattr(fcntl, "flock", refuse)
    rival = "import fcntl, sys, pathlib; from lipcue.jobs.locks import locked\n"
    rival += f"def refuse(*_): raise OSError({number}, '')\nfcntl.flock = refuse\n"
    rival += "with locked(pathlib.Path(sys.argv[1]), lambda: sys.exit(7)): pass"
    command = [sys.executable, "-c", rival, tmp_path / "lock"]
    with locked(tmp_path / "lock", give_up):
        assert subprocess.call(command) == 7
    assert subprocess.call(command) == 0


def test_a_recipe_runs_where_the_flock_command_fails(root, tmp_path):
    environment = with_programs(tmp_path, flock="#!/bin/sh\nexit 71\n")
    command = [root / "run.sh", "--work-dir", tmp_path, "--stage", "99"]
    assert subprocess.run(command, env=environment, capture_output=True).stderr == b""


@pytest.mark.parametrize(
    "shell", ["bash", pytest.param("zsh", marks=pytest.mark.requires_program("zsh"))]
)
def test_path_sh_finds_the_checkout_from_a_recipe(root, shell):
    command = [shell, "-c", ". ./path.sh; echo $LIPCUE_ROOT"]
    environment = {"PATH": os.environ["PATH"], "LIPCUE_ROOT": "."}
    found = subprocess.check_output(command, cwd=root / "egs/csf22", env=environment, text=True)
    assert found == f"{root.resolve()}\n"


KERNEL = """
from lipcue.core.compiled import kernel
from .other import step
@kernel
def next_of(x): return x + step()
"""


@pytest.fixture
def next_of_one(tmp_path):
    """Says what a kernel gives, and whether it came from the cache. Nothing but tmp is writable."""
    folder = tmp_path / "mine"
    folder.mkdir()
    (folder / "one.py").write_text(KERNEL)
    (folder / "__pycache__").touch()  # no folder can be made in its place, even by root
    (tmp_path / "tmp").mkdir()
    script = "from mine.one import next_of as f; print(f(1), sum(f.stats.cache_hits.values()))"

    def call(step, **environment):
        other = f"from lipcue.core.compiled import kernel\n@kernel\ndef step(): return {step}"
        (folder / "other.py").write_text(other)
        environment |= {"HOME": "/dev/null", "TMPDIR": str(tmp_path / "tmp")}
        environment["PYTHONPATH"] = str(Path(package.__file__).parents[1])
        command = [sys.executable, "-c", script]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    return call


@pytest.mark.slow
def test_kernels_are_kept_on_a_read_only_install_for_each_cpu_and_source(next_of_one):
    assert next_of_one(1) == ["2", "0"]
    assert next_of_one(1, NUMBA_CPU_NAME="generic") == ["2", "0"]
    assert next_of_one(1) == ["2", "1"]
    assert next_of_one(5) == ["6", "0"]


@pytest.fixture
def old_gpu(monkeypatch):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    monkeypatch.setattr(devices, "_chosen", devices._chosen.__wrapped__)


def test_a_gpu_is_tried_before_it_is_trusted(old_gpu, monkeypatch, caplog):
    monkeypatch.setattr(devices.log, "handlers", [caplog.handler])
    with caplog.at_level(logging.INFO, "lipcue"):
        assert devices.device().type == "cpu"
    assert "no kernel image" in caplog.text
    assert "training on the CPU" in caplog.text
    monkeypatch.setenv("LIPCUE_DEVICE", "cuda")
    with pytest.raises(LipcueError, match="--device cpu"):
        devices.device()


@pytest.mark.slow
def test_the_device_option_reaches_the_job(lipcue, trained, tmp_path):
    inputs = ("--epochs", 1, trained / "data/dev", trained / "data/lang", tmp_path)
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    assert (
        "no GPU" in lipcue("train-nnet", "--device", "cuda", *inputs, env=hidden, fails=True).stderr
    )
    lipcue("train-nnet", "--device", "cpu", *inputs)
    assert "training on the CPU" in (tmp_path / "log/train.1.log").read_text()
