"""Stages on bad days: kills, full disks, rival runs, and other people's files."""

import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time

import pytest


def training(trained, output, *options):
    return ["train-mono", *options, trained / "data/train_resync", trained / "data/lang", output]


def start(*arguments):
    command = [sys.executable, "-m", "lipcue", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)


def archives(directory):
    return b"".join(file.read_bytes() for file in sorted(directory.glob("*.ark")))


def test_a_step_is_redone_only_when_its_options_inputs_or_outputs_change(trained, lipcue, tmp_path):
    data, out = shutil.copytree(trained / "data/dev", tmp_path / "data"), tmp_path / "out"

    def was_current(*options):
        return "up to date" in lipcue("resync", *options, data, out).stderr

    assert not was_current()
    assert was_current()
    assert was_current("--nj", "3", "--shift=position=140,shape=60")
    assert not was_current("--shift", "shape=20")
    (data / "text").write_text((data / "text").read_text().replace(" a", " i"))
    assert not was_current("--shift", "shape=20")
    (out / "feats.scp").unlink()
    assert not was_current("--shift", "shape=20")


@pytest.mark.slow
def test_a_training_killed_midway_resumes_to_the_same_model(trained, lipcue, tmp_path):
    options = ("--gaussians", "400", "--passes", "40")
    running, deadline = start(*training(trained, tmp_path / "a", *options)), time.time() + 120
    while not list(tmp_path.glob("a/.lipcue/attempt/scratch/*/checkpoint")):
        assert time.time() < deadline
        time.sleep(0.005)
    os.killpg(running.pid, signal.SIGKILL)
    running.communicate()
    assert not (tmp_path / "a/final.safetensors").exists()

    assert "resuming" in lipcue(*training(trained, tmp_path / "a", *options)).stderr
    lipcue(*training(trained, tmp_path / "b", *options))
    assert "pass 1:" not in (tmp_path / "a/log/train.1.log").read_text()
    assert len({(tmp_path / name / "final.safetensors").read_bytes() for name in "ab"}) == 1


@pytest.mark.parametrize("moves", [0, 1, 3, 7])
def test_a_kill_while_files_are_moved_into_place_is_recovered(trained, lipcue, tmp_path, moves):
    script = f"""
import os, pathlib, sys
from lipcue.cli import main
replace, left = pathlib.Path.replace, [{moves}]
def dying(self, target):
    if ".lipcue" not in str(target) and (left.append(left[-1] - 1) or left[-1] < 0):
        os._exit(9)
    return replace(self, target)
pathlib.Path.replace = dying
main(sys.argv[1:])
"""
    arguments = ["resync", trained / "data/dev", tmp_path]
    assert subprocess.call([sys.executable, "-c", script, *arguments]) == 9
    lipcue(*arguments)
    lipcue("validate-data-dir", tmp_path)
    assert archives(tmp_path) == archives(trained / "data/dev_resync")


def test_a_full_disk_is_a_clear_error_that_keeps_the_old_output(trained, lipcue, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    arguments = (trained / "data/dev", tmp_path)
    lipcue("resync", "--shift", "shape=0", *arguments)
    before = archives(tmp_path)
    for jobs in (1, 2):
        done = lipcue("resync", "--nj", jobs, *arguments, fails=True, preexec_fn=limit_file_size)
        assert re.search(f"{tmp_path}.*: File too large", done.stderr)
    assert archives(tmp_path) == before
    lipcue("resync", *arguments)
    assert archives(tmp_path) == archives(trained / "data/dev_resync")


def test_of_two_runs_in_one_directory_only_one_does_the_work(trained, tmp_path):
    runs = [start(*training(trained, tmp_path, "--passes", "4")) for _ in range(2)]
    reports = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert sum("up to date" in report for report in reports) == 1


def test_a_stage_never_destroys_what_it_did_not_write(trained, lipcue, tmp_path):
    arguments = (trained / "data/dev", tmp_path)
    (tmp_path / "text").write_text("mine")
    (tmp_path / "notes").write_text("mine")
    assert "text: this stage did not write it" in lipcue("resync", *arguments, fails=True).stderr
    assert (tmp_path / "text").read_text() == "mine"

    (tmp_path / "text").unlink()
    lipcue("resync", *arguments)
    (tmp_path / "text").write_text("my correction")
    lipcue("resync", "--shift", "shape=20", *arguments)
    assert next(tmp_path.glob(".backup/*/text")).read_text() == "my correction"
    assert (tmp_path / "notes").read_text() == "mine"
    assert "both an input and the output" in lipcue("resync", tmp_path, tmp_path, fails=True).stderr


def test_any_runner_works_and_a_rerun_submits_only_the_missing_jobs(
    trained, lipcue, root, tmp_path
):
    runner = tmp_path / "lab_queue.sh"
    runner.write_text(
        f'#!/bin/bash\necho "$1" >>"{tmp_path}/submitted"\n'
        f'exec "{root}/utils/run_local.sh" "${{RANGE:-$1}}" "${{@:2}}"\n'
    )
    runner.chmod(0o755)
    out = tmp_path / "é $(touch hacked) 'JOB'; out"
    arguments = ("resync", "--nj", 4, "--cmd", runner, trained / "data/dev", out)
    failed = lipcue(*arguments, fails=True, env=os.environ | {"RANGE": "TASK=2:3"}, cwd=tmp_path)
    assert "2 / 4 failed, log is in" in failed.stderr
    lipcue(*arguments, cwd=tmp_path)
    assert sorted((tmp_path / "submitted").read_text().split()) == [
        "TASK=1:1",
        "TASK=1:4",
        "TASK=4:4",
    ]
    assert archives(out) == archives(trained / "data/dev_resync")
    lipcue("validate-data-dir", out)
    assert not (tmp_path / "hacked").exists()
