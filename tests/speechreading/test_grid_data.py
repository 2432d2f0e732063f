"""How the GRID recipe divides its talkers and sentences."""

import subprocess
import sys

import pytest

from lipcue.data.tables import read_table

SENTENCES = [f"bba{letter}{digit}n" for letter in "fls" for digit in range(10)]


@pytest.fixture
def script(root, tmp_path):
    """Runs one of the recipe's on three talkers, and one who has no video, as GRID's s21."""
    for talker in ("s1", "s2", "s10", "s21"):
        (tmp_path / "grid/alignments" / talker).mkdir(parents=True)
        for name in SENTENCES:
            (tmp_path / f"grid/alignments/{talker}/{name}.align").write_text("0 9000 bin\r\n")
            if talker != "s21":
                (tmp_path / "grid" / talker).mkdir(exist_ok=True)
                (tmp_path / f"grid/{talker}/{name}.mpg").touch()
    (tmp_path / "grammar.txt").write_text("( bin )")

    def run(name, arguments):
        command = [sys.executable, root / f"egs/grid/local/{name}.py", *arguments.split()]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_held_out_talkers_are_in_no_set_and_no_sentence_is_in_two(script, tmp_path):
    script("prepare_data", "--talkers all --held-out S2 grid grammar.txt data").check_returncode()
    script("other_talkers", "grid data/train others").check_returncode()
    sets = [read_table(tmp_path / f"data/{name}/utt2spk") for name in ("train", "dev", "test")]
    assert all(set(each.values()) == {"s1", "s10"} for each in sets)
    sentences = [{key.split("-")[1] for key in each} for each in sets]
    assert sorted(name for each in sentences for name in each) == sorted(SENTENCES)
    assert read_table(tmp_path / "others/utt2spk") == {f"s2-{name}": "s2" for name in SENTENCES}


def test_a_talker_who_is_not_there_is_named(script):
    failed = script("prepare_data", "--talkers s1,s21 grid grammar.txt data")
    assert failed.returncode == 1
    assert "no video and alignments of s21; choose among: s1, s10, s2" in failed.stderr
