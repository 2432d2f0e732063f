import subprocess

import pytest


@pytest.fixture
def runner(root, tmp_path):
    def run(*words):
        command = [root / "utils/run_local.sh", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def test_each_job_gets_its_number_and_a_log_in_kaldis_form(runner, tmp_path):
    done = runner(
        "--mem", "2G", "JOB=2:3", "log/a.JOB.log", "echo", "MYJOBS  JOB", "|", "tee", "out.JOB"
    )
    assert done.returncode == 0
    assert (tmp_path / "out.3").read_text() == "MYJOBS  3\n"
    lines = (tmp_path / "log/a.2.log").read_text().splitlines()
    assert lines[0] == '# echo "MYJOBS  2" | tee out.2'
    assert lines[3] == "MYJOBS  2"
    assert lines[-1].startswith("# Ended (code 0)")


def test_a_failure_anywhere_in_a_pipe_fails_the_array(runner):
    done = runner("JOB=1:4", "a.JOB.log", "test", "JOB", "-gt", "2", "|", "true")
    assert done.returncode == 1
    assert "2 / 4 failed, log is in a.*.log" in done.stderr


@pytest.mark.parametrize(
    "words", [("JOB=1:2", "a.log"), ("JOB=0:2", "JOB.log"), ("JOB=3:2", "JOB.log")]
)
def test_a_bad_request_runs_nothing(runner, tmp_path, words):
    assert runner(*words, "touch", "ran").returncode == 1
    assert not list(tmp_path.iterdir())
