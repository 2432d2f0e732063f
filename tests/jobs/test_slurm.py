"""These submit to a real Slurm, such as the one that .ci/services starts."""

import os
import re
import signal
import subprocess
import time

import pytest

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not os.environ.get("LIPCUE_TEST_SLURM"), reason="source .ci/services for a Slurm to test on"
    ),
]


@pytest.fixture
def start(root, tmp_path):
    """Starts a script in its own process group, as a terminal would."""

    def start(script, *arguments):
        command = [root / script, *map(str, arguments)]
        return subprocess.Popen(
            command,
            cwd=tmp_path,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            # Tests that run in the background inherit a Ctrl-C that is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    return start


def ended(process, code):
    _, said = process.communicate(timeout=150)
    assert process.returncode == code, said
    assert "Traceback" not in said
    return said


def task_of(log):
    """Waits until a task runs, and returns Slurm's name for it."""
    for _ in range(600):
        if log.exists() and (found := re.search(r"Slurm task (\S+)", log.read_text())):
            return found[1]
        time.sleep(0.05)
    raise AssertionError(f"nothing ran for {log}")


def states(task):
    query = ["squeue", "-h", "--array", "--states=all", "--format=%T", "-j", task.partition("_")[0]]
    return set(subprocess.check_output(query, text=True).split())


def test_the_contract_holds_in_an_awkward_directory(start, tmp_path):
    folder = tmp_path / "é 100%a $x 'q'"
    (tmp_path / "path.sh").write_text("export FROM_PATH=sourced\n")
    command = ["echo", "MYJOBS JOB", "$OMP_NUM_THREADS", "$FROM_PATH", "|", "tr", "s", "z"]
    options = ["--num-threads", 2, "--mem", "100M", "--max-jobs-run", 2, "JOB=2:4"]
    ended(start("utils/run_slurm.sh", *options, folder / "log/a.JOB.log", *command), 0)
    for task in (2, 3, 4):
        lines = (folder / f"log/a.{task}.log").read_text().splitlines()
        assert lines[0].startswith("# Running on")
        assert lines[3] == f"MYJOBS {task} 2 zourced"
        assert re.fullmatch("# Finished at .* with status 0", lines[-1])


def test_a_gpu_is_asked_for_only_when_wanted(start, tmp_path):
    for count in (0, 1):
        ended(start("utils/run_slurm.sh", "--gpu", count, "a.log", "env"), 0)
        assert ("SLURM_GPUS_ON_NODE=1" in (tmp_path / "a.log").read_text()) == bool(count)


def test_a_refusal_shows_sbatchs_line_and_error(start):
    said = ended(start("utils/run_slurm.sh", "--partition", "nowhere", "a.log", "true"), 1)
    assert re.search(r"(?s)sbatch .*--partition=nowhere.*invalid partition.*run_local.sh", said)


def test_a_failure_in_a_pipe_names_its_log(start):
    command = ["test", "JOB", "!=", 2, "|", "cat"]
    said = ended(start("utils/run_slurm.sh", "JOB=1:3", "log/a.JOB.log", *command), 1)
    assert "1 / 3 failed, log is in log/a.2.log (FAILED)" in said


def test_tasks_that_time_out_are_cancelled_or_die_fail_the_array(start, tmp_path):
    runner = start(
        "utils/run_slurm.sh", "JOB=1:3", "a.JOB.log", "echo", "$PPID>pid.JOB;", "sleep", 600
    )
    first, second, _ = (task_of(tmp_path / f"a.{task}.log") for task in (1, 2, 3))
    subprocess.run(["scontrol", "update", f"JobId={first}", "EndTime=now+2"], check=True)
    subprocess.run(["scancel", second], check=True)
    os.kill(int((tmp_path / "pid.3").read_text()), signal.SIGKILL)
    assert "3 / 3 failed, log is in a.*.log" in ended(runner, 1)
    last_words = [(tmp_path / f"a.{task}.log").read_text().split()[-1] for task in (1, 2, 3)]
    assert last_words == ["TIMEOUT", "CANCELLED", "FAILED"]


def test_a_task_cancelled_before_it_starts_fails(start, tmp_path):
    runner = start("utils/run_slurm.sh", "--max-jobs-run", 1, "JOB=1:3", "a.JOB.log", "sleep", 2)
    subprocess.run(["scancel", task_of(tmp_path / "a.1.log").replace("_1", "_2")], check=True)
    assert "1 / 3 failed, log is in a.2.log" in ended(runner, 1)
    assert "The task ended as" in (tmp_path / "a.2.log").read_text()


def test_a_rerun_cancels_what_a_killed_runner_left(start, tmp_path):
    runner = start("utils/run_slurm.sh", "a.log", "sleep", 600)
    task = task_of(tmp_path / "a.log")
    runner.kill()
    ended(runner, -signal.SIGKILL)
    assert states(task) == {"RUNNING"}
    ended(start("utils/run_slurm.sh", "a.log", "true"), 0)
    assert states(task) == {"CANCELLED"}


@pytest.mark.parametrize("stop", ["Ctrl-C", "kill -9"])
def test_stopping_a_step_cancels_its_tasks_and_a_rerun_does_only_those(
    start, tmp_path, trained, stop
):
    (tmp_path / "path.sh").write_text("[[ $SLURM_ARRAY_TASK_ID == 2 ]] || sleep 600\n")
    model, logs = trained / "exp/tri", tmp_path / "decode/log"
    options = ["--cmd", "run_slurm.sh", "--nj", 3, "--model", model]
    command = ["steps/decode.sh", *options, model / "graph", trained / "data/test_resync", "decode"]
    step = start(*command)
    task = task_of(logs / "decode.1.log")
    while "status 0" not in (finished := (logs / "decode.2.log").read_text()):
        assert step.poll() is None
        time.sleep(0.1)
    if stop == "Ctrl-C":
        os.killpg(step.pid, signal.SIGINT)
    else:
        step.kill()
    ended(step, 130 if stop == "Ctrl-C" else -signal.SIGKILL)
    assert states(task) <= {"CANCELLED", "COMPLETED"}

    (tmp_path / "path.sh").unlink()
    ended(start(*command), 0)
    assert (logs / "decode.2.log").read_text() == finished
    assert (tmp_path / "decode/hyp.txt").read_text() == (model / "decode_test/hyp.txt").read_text()


def test_spread_statistics_give_the_model_of_one_job(start, tmp_path, trained, lipcue):
    inputs = [
        "--passes",
        2,
        "--gaussians",
        200,
        trained / "data/train_resync",
        trained / "data/lang",
    ]
    lipcue("train-mono", *inputs, tmp_path / "here")
    options = ["--cmd", "run_slurm.sh", "--nj", 2, "--utterances-per-job", 10]
    ended(start("steps/train_mono.sh", *options, *inputs, "there"), 0)
    assert "Slurm task" in (tmp_path / "there/log/acc.2.2.log").read_text()
    here, there = (tmp_path / name / "final.safetensors" for name in ("here", "there"))
    assert here.read_bytes() == there.read_bytes()


def test_a_plugin_reaches_the_jobs(start, root, tmp_path, trained):
    options = ["--cmd", "run_slurm.sh", "--nj", 2, "--plugin", root / "egs/plugin/example_parts.py"]
    source = trained / "corpus/dev"
    ended(
        start("steps/extract_feats.sh", *options, "--front-end", "cues_and_speed", source, "a"), 0
    )
    assert "Slurm task" in (tmp_path / "a/log/features.2.log").read_text()
    assert (tmp_path / "a/streams").read_text().endswith("speed 1\n")
