"""What `lipcue transcribe` does with several files, odd ones among them."""

import shutil
import subprocess
import sys

import pytest

from lipcue import Recogniser
from lipcue.core.errors import UtteranceError
from lipcue.data.landmarks import read_landmarks
from lipcue.data.tables import read_table
from lipcue.features import front_end


@pytest.fixture
def model(trained):
    return trained / "exp/tri"


@pytest.fixture
def recording(trained):
    return trained / min(read_table(trained / "data/test/landmarks.scp").values())


def test_files_of_one_name_are_told_apart(lipcue, model, recording, tmp_path):
    names = ["a/x/s1.csv", "b/x/s1.csv", "c/s1.csv", "c/s1.txt", "c/s2.csv"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(recording, tmp_path / name)
    printed = lipcue("transcribe", model, *names, f"./{names[0]}", cwd=tmp_path).stdout
    keys = [line.split()[0] for line in printed.splitlines()]
    assert keys == ["a-x-s1", "b-x-s1", "s1.csv", "s1.txt", "s2"]
    lipcue("transcribe", "--output-dir", "out", model, *names, cwd=tmp_path)
    assert sorted(file.stem for file in (tmp_path / "out").iterdir()) == keys


def test_a_textgrid_ends_with_the_recording(lipcue, model, recording):
    grid = lipcue("transcribe", "--format", "textgrid", model, recording).stdout
    end = float(grid.partition("xmax =")[2].split()[0])
    assert end == pytest.approx(len(read_landmarks(recording)) / 50)


def test_each_bad_file_costs_only_itself(lipcue, model, recording, tmp_path):
    content = recording.read_bytes()
    bad = {
        "padded.csv": content[: len(content) // 2] + bytes(300_000),
        "wide.csv": content + b"1," * 100_000,
        "late.csv": content + b"1e15," + content.splitlines()[-1].partition(b",")[2][:-9],
        "noise.mp4": bytes(range(256)) * 99,
    }
    for name, damaged in bad.items():
        (tmp_path / name).write_bytes(damaged)
    done = lipcue("transcribe", model, *bad, recording, cwd=tmp_path, fails=True)
    assert [line.split()[0] for line in done.stdout.splitlines()] == [recording.stem]
    assert [name for name in bad if name not in done.stderr] == []


def test_whatever_a_reader_raises_is_blamed_on_the_file(model, recording, monkeypatch):
    monkeypatch.setattr(front_end, "landmark_blocks", lambda *_: 1 / 0)
    with pytest.raises(UtteranceError, match=f"{recording.name}: cannot be read"):
        Recogniser(model).symbols(recording)


def test_images_need_their_frame_rate(lipcue, model, tmp_path):
    (tmp_path / "1.pgm").write_bytes(b"P5 1 1 255 a")
    assert "--image-fps" in lipcue("transcribe", model, tmp_path, fails=True).stderr
    assert "no face" in lipcue("transcribe", "--image-fps", 25, model, tmp_path, fails=True).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_full_standard_output_is_named(model, recording):
    script = '"$0" -m lipcue transcribe "$1" "$2" >/dev/full'
    command = ["bash", "-c", script, sys.executable, model, recording]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert "standard output: No space" in done.stderr
