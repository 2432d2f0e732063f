"""Choosing a system on a small dev set, and what the results page says of it."""

import numpy as np
import pytest
from scipy.stats import ttest_rel

from lipcue.evaluate.results import Results
from lipcue.evaluate.scoring import Score
from lipcue.evaluate.selection import select_system
from lipcue.evaluate.significance import is_significantly_better
from lipcue.evaluate.summary import write_scored
from lipcue.jobs.pages import Sources


def make_score(error_counts):
    """Return the score of 20-phone utterances with these numbers of substitutions."""
    hypotheses = {f"u{i}": ["b"] * n + ["a"] * (20 - n) for i, n in enumerate(error_counts)}
    return Score.of(dict.fromkeys(hypotheses, ("a",) * 20), hypotheses)


def write_system(directory, error_counts, subset="dev"):
    (decode_directory := directory / f"decode_{subset}").mkdir(parents=True)
    write_scored(decode_directory, make_score(error_counts))
    return directory


def test_is_significantly_better_agrees_with_scipy():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(40):
        candidate, baseline = rng.integers(0, 12, 5), rng.integers(4, 20, 5)
        result = ttest_rel(baseline, candidate)
        expected = result.statistic > 0 and result.pvalue < 0.05
        assert is_significantly_better(make_score(candidate), make_score(baseline)) == expected
        outcomes.add(expected)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("error_counts", "expected"),
    [
        ({"mono": [3, 9, 2, 6, 4], "tri": [6, 5, 7, 6, 5], "nnet": [7, 6, 5, 8, 4]}, "nnet"),
        ({"mono": [3, 9, 2, 6, 4], "tri": [6, 5, 7, 6, 5], "nnet": [15, 19, 16, 14, 18]}, "tri"),
        ({"mono": [1, 0, 2], "tri": [9, 10, 9]}, "mono"),
        ({"mono": [1, 1], "tri": [2, 2]}, "tri"),
        ({"mono": [0], "tri": [9]}, "tri"),
    ],
)
def test_select_system_prefers_the_last_unless_significantly_worse(
    tmp_path, error_counts, expected
):
    systems = [write_system(tmp_path / name, counts) for name, counts in error_counts.items()]
    assert select_system(systems).system.name == expected


@pytest.mark.parametrize("test_size", [5, 10])
def test_page_explains_the_choice_and_mentions_only_intervals_that_it_has(
    lipcue, root, tmp_path, test_size
):
    for name, counts in {"mono_raw": [3, 9, 2, 6, 4], "nnet": [7, 6, 5, 8, 4]}.items():
        write_system(tmp_path / "exp" / name, counts)
        write_system(tmp_path / "exp" / name, range(test_size), "test")
    lipcue("choose-best", "exp/mono_raw", "exp/nnet", "exp/best", cwd=tmp_path)
    page = Results(Sources(tmp_path)).fill(root / "egs/template/local/RESULTS.in")
    assert "mono_raw (76.0) has the highest accuracy on dev's 5 sentences" in page
    assert "nnet (70.0) was chosen" in page
    assert "Scores on dev (5)" in page
    assert ("95% intervals" in page) == (test_size == 10)
    assert "\0" not in page
