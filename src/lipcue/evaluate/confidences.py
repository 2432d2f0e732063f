"""Whether confidences tell the truth: each against whether its word was right."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lipcue.core.arrays import Bools
from lipcue.data.ctm import Segment
from lipcue.evaluate.scoring import GAP, align, counted

_BINS = 10


def are_right(reference: Sequence[str], hypothesis: Sequence[str]) -> Bools:
    """For each word of the hypothesis."""
    pairs = align(counted(reference), counted(hypothesis))
    return np.array([said == heard for said, heard in pairs if heard != GAP], bool)


def confidence_figures(
    references: Mapping[str, Sequence[str]], hypotheses: Mapping[str, Sequence[Segment]]
) -> dict[str, Any]:
    """In percent of the recognised words. The curve has (confidence, right, words) by tenths."""
    confidences = np.array([word.confidence for words in hypotheses.values() for word in words])
    if not len(confidences):
        return {}
    labels = {key: [word.label for word in words] for key, words in hypotheses.items()}
    rights = np.concatenate([are_right(references[key], heard) for key, heard in labels.items()])

    def figures(chosen: Bools) -> tuple[float, float, int]:
        confidence, right = (round(100 * each[chosen].mean(), 2) for each in (confidences, rights))
        return float(confidence), float(right), int(chosen.sum())

    bins = np.minimum(confidences * _BINS, _BINS - 1).astype(int)
    confidence, right, _ = figures(bins >= 0)
    curve = [figures(bins == number) for number in np.unique(bins)]
    return {"confidence": confidence, "right": right, "confidence_curve": curve}
