"""Turns the evidence for each word or phone into the chance that it is right."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Bools, Floats


class Evidence(NamedTuple):
    """For one word or phone, with what its whole recording says. Each has a weight."""

    constant: float
    agreement: float  # log odds that the rival hypotheses have it too
    support: float  # mean log posterior of its phones, from the streams alone
    usual_agreement: float  # over the recording, as a probability
    usual_support: float  # likewise
    strain: float  # log of 1 + the score, for each phone, that the lexicon costs the best frames
    novelty: float  # of the person, from 0 to 1


Weights = tuple[float, ...]
# Rounded from fits on CSF22 and GRID. A CTC network's posteriors are far sharper than an HMM's.
_FOR_CTC = Evidence(-2.9, 0.4, 0.6, 1.2, 3.3, -1.6, -1.4)
_FOR_HMM = Evidence(0.7, 0.4, 0.8, 1.1, 2.2, -1.3, -0.6)
_PRIOR = 4.0  # how firmly a fit holds to the weights that it starts from, as a precision
_NEWTON_STEPS = 25
# The share of its usual confidence that a model needs: for someone whom it knows, and a stranger.
# Even another language's cues give plausible phones, so more is asked of those than of words.
_NEEDED_OF_WORDS, _NEEDED_OF_PHONES = (0.38, 0.65), (0.38, 0.8)
# Of its usual phones a second. A model takes much of another language for no cue at all.
_NEEDED_RATE = 0.7


@dataclass(frozen=True)
class Calibration:
    """Logistic regressions, which steps/tune.sh fits on dev."""

    words: Weights
    phones: Weights
    least: tuple[float, float]  # mean confidence of words that fit: a known person's, a stranger's
    least_rate: float = 0.0  # phones in a second of movement; see Reading.misses_much

    @classmethod
    def unfitted(cls, is_ctc: bool) -> Self:
        """It does not know how good the model is, so it refuses none but strangers."""
        weights = tuple(_FOR_CTC if is_ctc else _FOR_HMM)
        return cls(weights, weights, (0.0, 0.4))

    def expecting(self, usual: float, rate: float, are_phones: bool) -> Self:
        """For a model whose words, which may be phones, usually have this confidence and rate."""
        known, stranger = _NEEDED_OF_PHONES if are_phones else _NEEDED_OF_WORDS
        least = round(known * usual, 3), round(stranger * usual, 3)
        return replace(self, least=least, least_rate=round(_NEEDED_RATE * rate, 3))

    def for_strangers(self) -> Self:
        """Asks of everyone what it asks of a stranger."""
        _, stranger = self.least
        return replace(self, least=(stranger, stranger))

    def least_confidence(self, strangeness: float) -> float:
        """A recording whose words average less does not fit."""
        return float(np.interp(strangeness, (0, 1), self.least))


def chances(weights: Weights, evidence: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(evidence @ weights / 2))


def fitted(start: Weights, evidence: Floats, are_right: Bools) -> Weights:
    """The likeliest weights under a Gaussian prior around `start`, loose for the constant."""
    weights, precision = np.array(start), np.full(len(start), _PRIOR)
    precision[0] /= 10
    for _ in range(_NEWTON_STEPS):
        expected = chances(tuple(weights), evidence)
        slope = (are_right - expected) @ evidence - precision * (weights - start)
        curvature = (evidence.T * expected * (1 - expected)) @ evidence + np.diag(precision)
        step = np.linalg.solve(curvature, slope)
        weights += step / max(1, np.abs(step).max())  # far from the peak, a whole step overshoots
    return tuple(weights.round(4).tolist())
