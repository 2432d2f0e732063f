"""`lipcue compare`, in each of its formats."""

import csv
import io
import json
import subprocess

import numpy as np
import pytest

from lipcue.evaluate.comparison import holm

NAMES = "plain,=a_b|c & 5%,<b>"


@pytest.fixture
def files(tmp_path):
    """Twelve sentences of four words. The systems get none, one and two of each wrong."""
    for name, words in (("ref", "abcd"), ("one", "xbcd"), ("two", "xxcd")):
        (tmp_path / name).write_text("".join(f"u{n} {' '.join(words)}\n" for n in range(12)))
    return [tmp_path / name for name in ("ref", "one", "ref", "two")]


def test_json_and_csv_hold_the_same_figures(lipcue, files):
    rows = json.loads(lipcue("compare", "--format", "json", *files).stdout)
    assert [(row["acc"], row.get("gain")) for row in rows] == [(75, None), (100, 25), (50, -25)]
    assert rows[1]["p"] == pytest.approx(2 * 2 / 2**12, abs=0.001)  # two sides, two comparisons
    text = lipcue("compare", "--format", "csv", "--names", NAMES, *files).stdout
    table = list(csv.DictReader(io.StringIO(text)))
    assert [row["system"] for row in table] == ["plain", "'=a_b|c & 5%", "<b>"]
    assert [float(row["acc_low"]) for row in table] == [row["acc_interval"][0] for row in rows]


@pytest.mark.parametrize(
    ("format", "row"),
    [
        ("markdown", r"| =a\_b\|c \& 5% | 100.0 (100.0 to 100.0) |"),
        ("latex", r"=a\_b\textbar{}c \& 5\% & 100.0 (100.0 to 100.0) &"),
        ("text", "C - A: -25.00 points (95%: -25.00 to -25.00)"),
    ],
)
def test_names_stay_text(lipcue, files, format, row):
    assert row in lipcue("compare", "--format", format, "--names", NAMES, *files).stdout


@pytest.mark.requires_program("git")
def test_a_decode_tells_its_commit_and_libraries_and_eight_sentences_get_no_interval(
    lipcue, trained, root
):
    [row] = json.loads(
        lipcue("compare", "--format", "json", trained / "exp/tri/decode_test").stdout
    )
    assert (row["software"]["numpy"], row["acc_interval"]) == (np.__version__, None)
    head = subprocess.run(["git", "rev-parse", "HEAD"], cwd=root, capture_output=True, text=True)
    assert head.stdout[:12] in row["software"]["lipcue"]


def test_wrong_arguments_are_named(lipcue, files):
    assert "2 for 3" in lipcue("compare", "--names", "a,b", *files, fails=True).stderr
    assert "directories" in lipcue("compare", files[0].parent, files[0], fails=True).stderr


def test_holms_correction():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]
