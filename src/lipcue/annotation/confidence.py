"""The probability that a detected cue is right, by logistic regression on the networks' outputs.

The networks are overconfident on a person whose hand differs from the training hands. Such a hand
gives uncertain shapes in single frames throughout a sentence, so that is a feature of each cue.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.hmm.confidence import chances, fitted

_MIN_PROBABILITY = 0.005


class ConfidenceFeatures(NamedTuple):
    """The regression's inputs for one cue, in the order of a reader's stored weights."""

    constant: float
    cue_log_odds: float  # of the cue, averaged over the networks
    frame_shape_log_odds: float  # of its shape, from its frames without their context
    mean_frame_shape_log_odds: float  # the same, averaged over the sentence's cues


# Rounded from a fit on two French cuers' dev sets. They serve a reader that was never calibrated,
# and are the mean of the prior in a fit.
DEFAULT_CONFIDENCE_WEIGHTS = (-2.5, 0.55, 0.1, 0.7)


def compute_confidence_features(
    cue_probabilities: Sequence[float], frame_shape_probabilities: Sequence[float]
) -> Floats:
    """Return (cues, `ConfidenceFeatures`) for the cues of one sentence, of which it has some."""
    probabilities = np.clip(
        [cue_probabilities, frame_shape_probabilities], _MIN_PROBABILITY, 1 - _MIN_PROBABILITY
    )
    cue_log_odds, shape_log_odds = np.log(probabilities / (1 - probabilities))
    ones = np.ones(len(cue_log_odds))
    return np.column_stack([ones, cue_log_odds, shape_log_odds, ones * shape_log_odds.mean()])


def predict_confidences(weights: tuple[float, ...], features: Floats) -> Floats:
    """Return the probability that each cue, a row of `features`, is right."""
    return chances(weights, features)


def fit_confidence_weights(features: Floats, is_right: Sequence[bool]) -> tuple[float, ...]:
    """Return the maximum a posteriori weights for cues with these features and outcomes."""
    return fitted(DEFAULT_CONFIDENCE_WEIGHTS, features, np.array(is_right))
