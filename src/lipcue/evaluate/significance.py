"""How far a score can be trusted. Utterances, not words, are the independent units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import LipcueError
from lipcue.evaluate.scoring import REFERENCE, Score
from lipcue.evaluate.units import TokenProfile, validate_same_units

Interval = tuple[float, float]  # 95%
RESAMPLES = 2000
FEWEST_SENTENCES = 10  # with fewer, a bootstrap interval is far too narrow
SIGNIFICANCE_LEVEL = 0.05
_SIGN_FLIPS = 10_000


@dataclass(frozen=True)
class Comparison:
    gain: float  # points of accuracy, the second system less the first
    interval: Interval | None
    p_value: float  # two-sided


def interval_of(values: Floats) -> Interval:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)


def percentage_interval(parts: Ints, wholes: Ints) -> Interval | None:
    """The bootstrap interval of 100 * sum(parts) / sum(wholes), if there are enough of them."""
    if len(parts) < FEWEST_SENTENCES:
        return None
    random = np.random.default_rng(0)
    draws = (random.integers(len(parts), size=len(parts)) for _ in range(RESAMPLES))
    return interval_of(np.array([100 * parts[d].sum() / (wholes[d].sum() or 1) for d in draws]))


def compare(first: Score, second: Score) -> Comparison:
    """A paired test: between like systems, each utterance's difference could have either sign."""
    sizes = first.column("size")
    if first.side(REFERENCE) != second.side(REFERENCE):
        profiles = (
            TokenProfile.from_transcripts(score.side(REFERENCE).values())
            for score in (first, second)
        )
        hint = "decode both in the same units"
        validate_same_units(next(profiles), next(profiles), "one score", "the other", hint)
        raise LipcueError(
            "the two systems were scored on different references; decode the same set"
        )
    gains = first.column("errors") - second.column("errors")
    magnitudes, counts = np.unique(np.abs(gains), return_counts=True)
    positive = np.random.default_rng(0).binomial(counts, 0.5, (_SIGN_FLIPS, len(counts)))
    as_extreme = np.abs((2 * positive - counts) @ magnitudes) >= abs(gains.sum())
    p_value = (1 + as_extreme.sum()) / (1 + _SIGN_FLIPS)
    return Comparison(100 * gains.sum() / sizes.sum(), percentage_interval(gains, sizes), p_value)


def is_significantly_better(candidate: Score, baseline: Score) -> bool:
    """Return whether `candidate` has fewer errors by a two-sided paired t-test over utterances.

    The permutation test of `compare` cannot reach `SIGNIFICANCE_LEVEL` on five utterances, however
    large the difference. Error counts are integers, so their deviation is taken to be at least 1.
    """
    gains = baseline.column("errors") - candidate.column("errors")
    if len(gains) < 2 or gains.sum() <= 0:
        return False
    from scipy.special import stdtr

    t_statistic = gains.mean() * np.sqrt(len(gains)) / max(gains.std(ddof=1), 1)
    return bool(2 * stdtr(len(gains) - 1, -t_statistic) < SIGNIFICANCE_LEVEL)


def mean_over_splits(scores: Sequence[float], test_share: float) -> tuple[float, Interval]:
    """Random splits share most of their data, so this has Nadeau and Bengio's correction."""
    from scipy.special import stdtrit

    count, mean = len(scores), float(np.mean(scores))
    variance = np.var(scores, ddof=1) * (1 / count + test_share / (1 - test_share))
    margin = float(stdtrit(count - 1, 0.975) * np.sqrt(variance))
    return mean, (mean - margin, mean + margin)
