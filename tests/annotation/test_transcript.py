"""Pairing cues with a transcript, and timing its phones, against brute force."""

from itertools import combinations, product

import numpy as np
import pytest

from lipcue.annotation import phone_times as timing
from lipcue.annotation import transcript as pairing
from lipcue.annotation.phone_times import Spoken, phone_times
from lipcue.annotation.signals import Signal
from lipcue.annotation.transcript import Transcript, Word, align_cues
from lipcue.lang.chart import Cue, CueChart

CHART = CueChart.read()
SOUNDS = ["t", "z", "l", "a", "i", "e"]


def cues_of(phones):
    return [each.cue for each in CHART.syllables(phones)]


def distance(expected, seen):
    if not (expected and seen):
        return pairing._GAP * (len(expected) + len(seen))
    wrong = sum(a != b for a, b in zip(expected[0], seen[0], strict=True))
    return min(
        pairing._HALF_WRONG * wrong + distance(expected[1:], seen[1:]),
        pairing._GAP + distance(expected[1:], seen),
        pairing._GAP + distance(expected, seen[1:]),
    )


def cost_of(pairs, expected, seen):
    return sum(
        distance([] if a is None else [expected[a]], [] if b is None else [seen[b]])
        for a, b in pairs
    )


@pytest.mark.parametrize("seed", range(30))
def test_the_forms_and_pairs_are_the_best_of_all(seed):
    random = np.random.default_rng(seed)

    def phones(most):
        return tuple(random.choice(SOUNDS, random.integers(1, most + 1)).tolist())

    words = [Word(str(n), list(dict.fromkeys([phones(2), phones(2)]))) for n in range(3)]
    seen = cues_of(phones(6))[: random.integers(6)]
    cueing = Transcript(words, CHART, are_words=False).cueing(seen)
    expected = [syllable.accepted_cues[0] for syllable in cueing.expected]
    assert expected == cues_of(cueing.phones)

    def cost(forms):
        rarer = sum(form != word.variants[0] for form, word in zip(forms, words, strict=True))
        return distance(cues_of(sum(forms, ())), seen) + pairing._RARER_FORM * rarer

    said = list(zip(cueing.phones, cueing.word_of, strict=True))
    chosen = [tuple(phone for phone, word in said if word == n) for n in range(3)]
    assert cost(chosen) == min(map(cost, product(*(word.variants for word in words))))
    pairs = align_cues([(cue,) for cue in expected], seen)
    assert cost_of(pairs, expected, seen) == distance(expected, seen)


def test_a_cuer_may_break_off_between_words_but_not_between_phones():
    words, apart = [Word("il", [("i", "l")]), Word("a", [("a",)])], ["5 mouth", "6 side", "5 side"]
    seen = [Cue(*cue.split()) for cue in apart]
    syllables = Transcript(words, CHART, True).cueing(seen).expected
    assert [syllable.accepted_cues[0] for syllable in syllables] == seen
    assert len(Transcript(words, CHART, False).cueing(seen).expected) == 2
    assert Transcript(words, CHART, True).cueing(seen[:2]).expected[1].phones == range(1, 3)


@pytest.mark.parametrize("seed", range(4))
def test_phone_times_are_the_mean_over_every_division(seed):
    random, frames, period = np.random.default_rng(seed), 11, 0.1
    signal = Signal(
        2.0, period, random.normal(size=(frames, 2)), random.normal(-2, 1, frames), slice(2), 1, 1
    )
    phones = [Spoken(random.normal(size=2), True, may_pause=False) for _ in range(2)]
    lengths = timing._lengths(0.15, period)[::-1]
    scores = [-timing._surprise(signal.values - each.expected).sum(axis=1) for each in phones]
    ways = [w for w in combinations(range(frames + 1), 3) if np.diff(w).max() <= len(lengths)]
    weights = np.exp(
        [
            signal.resting[:a].sum() + scores[0][a:b].sum() + scores[1][b:c].sum()
            + signal.resting[c:].sum() + lengths[b - a - 1] + lengths[c - b - 1]
            for a, b, c in ways
        ]
    )  # fmt: skip
    bounds = 2.0 + period * (np.average(ways, 0, weights) - 0.5)
    found = phone_times(signal, phones, 0.3, np.full(2, np.nan), 1)
    np.testing.assert_allclose([*found.starts, *found.ends], bounds[[0, 1, 1, 2]])
