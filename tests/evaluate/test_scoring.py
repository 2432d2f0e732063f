import functools
import random
import tracemalloc

import kaldialign
import numpy as np
import pytest
from scipy.stats import binomtest

from lipcue.core.errors import LipcueError
from lipcue.evaluate import scoring
from lipcue.evaluate.scoring import Counts, Score, align
from lipcue.evaluate.significance import compare, percentage_interval
from lipcue.evaluate.splits import split_by_sentence

COSTS = {"kaldi": (1, 1), "hresults": (10, 7), "sclite": (4, 3)}


@pytest.mark.parametrize("costs", COSTS)
def test_alignments_have_the_least_cost(costs):
    substitution, gap = COSTS[costs]

    @functools.cache
    def least(a, b):
        if not (a and b):
            return gap * len(a + b)
        swap = least(a[1:], b[1:]) + substitution * (a[0] != b[0])
        return min(swap, gap + least(a[1:], b), gap + least(a, b[1:]))

    chooser = random.Random(0)
    for _ in range(200):
        said, heard = ("".join(chooser.choices("abc", k=chooser.randint(0, 7))) for _ in "12")
        pairs = align(list(said), list(heard), costs)
        counts = Counts.of(pairs)
        assert ["".join(pair[side] for pair in pairs) for side in (0, 1)] == [said, heard]
        cost = substitution * counts.substitutions + gap * (counts.deletions + counts.insertions)
        assert cost == least(said, heard)


def test_score_prints_both_styles_and_counts_a_missing_hypothesis_as_deletions(lipcue, tmp_path):
    (tmp_path / "ref").write_text("u1 a b c d\nu2 a b\nu3 e f\nu4 a b\n")
    (tmp_path / "hyp").write_text("u1 a x c d e\nu2 a b\nu4 a b\n")
    lines = lipcue("score", "ref", "hyp", "--details", "out", cwd=tmp_path).stdout.splitlines()
    assert lines[:5] == [
        "SENT: %Correct=50.00 [H=2, S=2, N=4]",
        "WORD: %Corr=70.00, Acc=60.00 [H=7, D=2, S=1, I=1, N=10]",
        "%WER 40.00 [ 4 / 10, 1 ins, 2 del, 1 sub ] [PARTIAL]",
        "%SER 50.00 [ 2 / 4 ]",
        "Scored 4 sentences, 1 not present in hyp.",
    ]
    assert "u1 op  C S C C I" in (tmp_path / "out/per_utt.txt").read_text()
    header, *rows = map(str.split, (tmp_path / "out/confusion.txt").read_text().splitlines())
    assert {row[0]: row[header.index("x")] for row in rows}["b"] == "1"


def test_bootstrap_intervals_cover_the_truth_about_as_often_as_they_claim():
    generator = np.random.default_rng(0)
    samples = (generator.binomial(20, generator.beta(8, 2, 60)) for _ in range(40))
    intervals = [percentage_interval(right, np.full(60, 20)) for right in samples]
    assert sum(low < 80 < high for low, high in intervals) >= 34
    assert max(high - low for low, high in intervals) < 11


def test_the_paired_test_equals_the_sign_test_when_differences_are_single_errors():
    references = {f"u{n:02}": ["a"] for n in range(30)}
    first = {key: ["a" if n < 4 or n >= 18 else "b"] for n, key in enumerate(references)}
    second = {key: ["b" if n < 4 else "a"] for n, key in enumerate(references)}
    result = compare(Score.of(references, first), Score.of(references, second))
    assert result.gain == pytest.approx(100 * 10 / 30)
    assert result.p_value == pytest.approx(binomtest(14, 18).pvalue, abs=0.006)


@pytest.mark.parametrize("seed", range(5))
def test_repetitions_of_a_sentence_stay_in_one_set(seed):
    text = {f"u{n}": [str(n // 2)] for n in range(100)}
    sets = split_by_sentence(text, {"test": 0.2, "dev": 0.08}, seed)
    assert [len(sets[name]) for name in ("train", "dev", "test")] == [72, 8, 20]
    assert sum(len({text[key][0] for key in keys}) for keys in sets.values()) == 50


@pytest.mark.parametrize("costs", COSTS)
def test_keeping_few_rows_changes_no_alignment(costs, monkeypatch):
    chooser = random.Random(0)
    cases = [[chooser.choices("abc", k=chooser.randrange(40)) for _ in "12"] for _ in range(100)]
    whole = [align(said, heard, costs) for said, heard in cases]  # kaldi's are kaldialign's own
    monkeypatch.setattr(scoring, "_WHOLE_TABLE", -1)
    monkeypatch.setattr(scoring, "_ROWS_KEPT", 3)
    assert [align(said, heard, costs) for said, heard in cases] == whole


def test_a_long_recording_is_scored_in_linear_memory():
    chooser = random.Random(0)
    said = chooser.choices("abcdefgh", k=6000)
    heard = [chooser.choice("abcdefgh") if chooser.random() < 0.2 else word for word in said[9:]]
    tracemalloc.start()
    counts = Counts.of(align(said, heard))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    theirs = kaldialign.edit_distance(said, heard)
    assert counts.errors == theirs["total"]
    assert 100 * len(said) < peak < 1500 * len(said)  # the whole table would take 24,000 each


def test_systems_are_compared_only_on_the_same_words():
    first, second = (Score.of({"u": [word]}, {"u": ["a"]}) for word in "ab")
    with pytest.raises(LipcueError, match="different references"):
        compare(first, second)


def test_no_interval_comes_from_a_handful_of_sentences():
    assert percentage_interval(np.arange(9), np.full(9, 10)) is None
    assert percentage_interval(np.arange(10), np.full(10, 10)) is not None
