"""The probability of a phone sequence under CTC, summed over all its alignments."""

import math

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.compiled import kernel
from lipcue.hmm.topology import BLANK


@kernel
def log_likelihood(probabilities: Floats, labels: Ints) -> float:
    """`probabilities` is (frames, units). The even states are blanks, and the odd ones labels."""
    forward, total = np.zeros(2 * len(labels) + 1), 0.0
    forward[0] = 1
    for frame in probabilities:
        mass = 0.0
        for state in range(len(forward) - 1, -1, -1):
            unit = labels[state // 2] if state % 2 else BLANK
            may_skip = state % 2 and state > 1 and unit != labels[state // 2 - 1]
            arriving = forward[state] + (forward[state - 1] if state else 0)
            forward[state] = (arriving + (forward[state - 2] if may_skip else 0)) * frame[unit]
            mass += forward[state]
        if mass == 0:
            return -math.inf
        forward /= mass
        total += math.log(mass)
    return total + math.log(forward[-1] + (forward[-2] if len(labels) else 0))
