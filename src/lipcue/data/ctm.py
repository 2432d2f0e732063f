"""Timed labels, and the CTM files that hold them."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import numbered_lines, symbols

UNRECOGNISED_LABEL = "[?]"  # spans cueing that was not observed, or whose result was rejected


@dataclass(frozen=True)
class Segment:
    label: str
    start: float  # seconds in the recording
    end: float
    confidence: float | None = None


def ctm_lines(utterance: str, segments: Iterable[Segment]) -> Iterator[str]:
    for segment in segments:
        start, end = round(segment.start, 3), round(segment.end, 3)
        confidence = "" if segment.confidence is None else f" {segment.confidence:.2f}"
        yield f"{utterance} 1 {start:.3f} {end - start:.3f} {segment.label}{confidence}"


def read_ctm(path: Path) -> dict[str, list[Segment]]:
    utterances: dict[str, list[Segment]] = {}
    for number, line in numbered_lines(path):
        if line.startswith(";;"):
            continue
        try:
            utterance, _, start, duration, label, *_ = symbols(line)
            segment = Segment(label, float(start), round(float(start) + float(duration), 6))
            if not -math.inf < segment.start <= segment.end + 1e-6 < math.inf:
                raise ValueError
        except ValueError:
            remedy = "write `UTTERANCE CHANNEL START DURATION LABEL`, in seconds"
            raise LipcueError(fault(path, number, "not a CTM line", remedy)) from None
        utterances.setdefault(utterance, []).append(segment)
    for segments in utterances.values():
        segments.sort(key=lambda segment: segment.start)
    return utterances
