import numpy as np
import pytest
from scipy.optimize import minimize

from lipcue.data.ctm import Segment
from lipcue.evaluate.confidences import confidence_figures
from lipcue.hmm.confidence import Calibration, chances, fitted

START = Calibration.unfitted(is_ctc=False).words


@pytest.mark.parametrize("seed", range(3))
def test_a_fit_is_the_peak_that_scipy_finds(seed):
    random = np.random.default_rng(seed)
    evidence = np.column_stack([np.ones(300), random.normal(size=(300, len(START) - 1))])
    rights = random.random(300) < chances(tuple(random.normal(size=len(START))), evidence)
    precision = np.array([0.4, *[4.0] * (len(START) - 1)])

    def cost(weights):
        odds = np.where(rights, 1, -1) * (evidence @ weights)
        return np.logaddexp(0, -odds).sum() + precision @ (weights - START) ** 2 / 2

    np.testing.assert_allclose(fitted(START, evidence, rights), minimize(cost, START).x, atol=1e-3)


def test_a_dev_set_with_no_error_gives_finite_weights():
    evidence = np.tile(np.eye(len(START))[0], (500, 1))
    [chance] = chances(fitted(START, evidence, np.ones(500, bool)), evidence[:1])
    assert 0.99 < chance < 1


def test_the_curve_counts_an_insertion_as_wrong_and_ignores_a_deletion():
    heard = [("a", 0.95), ("x", 0.25), ("b", 0.91), ("y", 0.21)]
    segments = [Segment(label, 0, 1, confidence) for label, confidence in heard]
    figures = confidence_figures({"1": ["a", "b", "c"], "2": ["d"]}, {"1": segments, "2": []})
    assert figures == {
        "confidence": 58,
        "right": 50,
        "confidence_curve": [(23, 0, 2), (93, 100, 2)],
    }
