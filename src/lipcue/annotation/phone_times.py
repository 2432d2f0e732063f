"""When each phone was said, from the lips alone or the sound alone, with no trained model.

A table says roughly what each sound does. Each phone is a segment of a likely length, and its time
is averaged over every way of dividing the sentence, so its doubt is known too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipcue.annotation.signals import Signal
from lipcue.core.arrays import Floats

_SECONDS = {False: 0.1, True: 0.15}  # of a consonant and a vowel, before the rate is allowed for
_LENGTH_DEVIATION, _LONGEST_PHONE = 0.45, 0.9  # as a logarithm; seconds
_PAUSE = -4.0  # the log probability of one between two words
_TAILS = 4.0  # degrees of freedom, since the table is rough
_FIRST_LAG, _FIRST_SPREAD = 0.1, 0.3  # seconds
_SLOWEST = 3.0  # times the usual lengths


class Spoken(NamedTuple):
    expected: Floats  # the signal's values during it
    is_vowel: bool
    may_pause: bool  # after it


@dataclass(frozen=True)
class PhoneTimes:
    starts: Floats
    ends: Floats
    doubts: Floats  # deviations, in seconds
    fit: float  # correlation of the signal with what these phones should do to it

    @property
    def middles(self) -> Floats:
        return (self.starts + self.ends) / 2


def phone_times(
    signal: Signal, phones: Sequence[Spoken], seconds: float, anchors: Floats, spread: float
) -> PhoneTimes | None:
    """They last about `seconds` in all. None if they cannot fit into the signal.

    `anchors` are other times of the same phones, or NaN. They only keep the signal from slipping by
    a syllable: how far it lies from them is found first, and each phone may `spread` around that.
    """
    rough = _divided(signal, phones, seconds, anchors + _FIRST_LAG, _FIRST_SPREAD)
    if rough is None or np.isnan(anchors).all():
        return rough
    return _divided(
        signal, phones, seconds, anchors + np.nanmedian(rough.middles - anchors), spread
    )


def _divided(
    signal: Signal, phones: Sequence[Spoken], seconds: float, anchors: Floats, spread: float
) -> PhoneTimes | None:
    frames, usual = len(signal.values), np.array([_SECONDS[each.is_vowel] for each in phones])
    if frames <= len(phones):
        return None
    usual *= np.clip(seconds / usual.sum(), 0.5, _SLOWEST)
    lengths = [_lengths(round(each, 3), signal.period) for each in usual]
    times = signal.start + signal.period * np.arange(frames)
    strays = np.nan_to_num(_surprise((times - anchors[:, None]) / spread))
    scores = [
        -signal.weight * _surprise((signal.values - phone.expected) / signal.deviation).sum(axis=1)
        - stray * signal.period / length
        for phone, stray, length in zip(phones, strays, usual, strict=True)
    ]
    pauses = [0.0, *(_PAUSE if phone.may_pause else -np.inf for phone in phones[:-1]), 0.0]
    resting = signal.weight * signal.resting

    before = _forward(scores, lengths, pauses, resting)
    after = _forward([s[::-1] for s in scores[::-1]], lengths[::-1], pauses[::-1], resting[::-1])
    (starts, start_doubts), (ends, end_doubts) = (
        _moments(first + second[::-1, ::-1])
        for first, second in zip(before, after[::-1], strict=True)
    )
    inside = [signal.values[int(a) : int(b) + 1].mean(0) for a, b in zip(starts, ends, strict=True)]
    fit = compute_correlation(np.array(inside), np.array([phone.expected for phone in phones]))
    origin, period = signal.start - signal.period / 2, signal.period
    doubts = period * (start_doubts + end_doubts) / 2
    return PhoneTimes(origin + period * starts, origin + period * ends, doubts, fit)


def _surprise(deviations: Floats) -> Floats:
    """Under Student's t, up to a constant."""
    return np.asarray((_TAILS + 1) / 2 * np.log1p(deviations**2 / _TAILS))


@cache
def _lengths(usual: float, period: float) -> Floats:
    """Log probabilities of lasting from the longest time down to one frame."""
    seconds = period * np.arange(round(_LONGEST_PHONE / period), 0, -1)
    scores = -((np.log(seconds / usual) / _LENGTH_DEVIATION) ** 2) / 2 - np.log(seconds)
    return np.asarray(scores - np.logaddexp.reduce(scores))


def _forward(
    scores: Sequence[Floats], lengths: Sequence[Floats], pauses: Sequence[float], resting: Floats
) -> tuple[Floats, Floats]:
    """For each phone and frame boundary: the score of all before its start, and before its end."""
    rested = np.append(0, np.cumsum(resting))
    ready, starts, ends = rested, [], []
    for own, length, pause in zip(scores, lengths, pauses[1:], strict=True):
        total = np.append(0, np.cumsum(own))
        padded = np.append(np.full(len(length), -np.inf), ready - total)
        ways = sliding_window_view(padded, len(length))[:-1] + length
        best = ways.max(axis=1).clip(min=-1e30)
        with np.errstate(divide="ignore"):
            done = total + best + np.log(np.exp(ways - best[:, None]).sum(axis=1))
        starts.append(ready)
        ends.append(done)
        ready = np.logaddexp(done, pause + rested + np.logaddexp.accumulate(done - rested))
    return np.array(starts), np.array(ends)


def _moments(scores: Floats) -> tuple[Floats, Floats]:
    chances = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    frames = np.arange(scores.shape[1], dtype=float)
    means = chances @ frames
    return means, np.sqrt(np.maximum(chances @ frames**2 - means**2, 0))


def compute_correlation(observed: Floats, expected: Floats) -> float:
    """Return the correlation of two (phones, measures) arrays, pooled over the measures."""
    observed, expected = observed - observed.mean(axis=0), expected - expected.mean(axis=0)
    norm = np.linalg.norm(observed) * np.linalg.norm(expected)
    return float((observed * expected).sum() / (norm + 1e-9))
