"""How near an alignment's boundaries are to known ones."""

import logging
import math
from pathlib import Path

import numpy as np

from lipcue.core.errors import LipcueError, fault
from lipcue.data.ctm import Segment, read_ctm
from lipcue.data.silences import SILENCE_NAME
from lipcue.data.tables import read_table

log = logging.getLogger(__name__)


def compare_times(reference: Path, aligned: Path, tolerance: float) -> dict[str, float]:
    """Takes two CTM files, and the milliseconds within which a boundary is right."""
    known, found = _spoken_in(reference), _spoken_in(aligned)
    if not found:
        raise LipcueError(fault(aligned, None, "empty", "name a CTM from steps/align.sh"))
    errors = []
    for key, words in found.items():
        if [word.label for word in words] != [word.label for word in known.get(key, ())]:
            problem = f"{key} has other words than in {reference}"
            raise LipcueError(fault(aligned, None, problem, "align the same transcripts"))
        errors += _errors(known[key], words)
    skipped = read_table(listing) if (listing := aligned.with_name("skipped")).exists() else {}
    for key in (skipped.keys() & known.keys()) - found.keys():
        errors += [math.inf] * len(_errors(known[key], known[key]))
    milliseconds = np.round(1000 * np.array(errors), 3)
    figures = {
        "utterances": len(found),
        "boundaries": len(errors),
        "tolerance": tolerance,
        "within": round(100 * float((milliseconds <= tolerance).mean()), 2),
        "median": float(np.median(milliseconds)),
    }
    log.info("%.1f%% of %d boundaries are within %g ms", figures["within"], len(errors), tolerance)
    return figures


def _spoken_in(ctm: Path) -> dict[str, list[Segment]]:
    return {
        key: [each for each in segments if each.label != SILENCE_NAME]
        for key, segments in read_ctm(ctm).items()
    }


def _errors(known: list[Segment], found: list[Segment]) -> list[float]:
    worst: dict[float, float] = {}
    for true, word in zip(known, found, strict=True):
        for time, guess in ((true.start, word.start), (true.end, word.end)):
            worst[time] = max(worst.get(time, 0), abs(guess - time))
    return list(worst.values())
