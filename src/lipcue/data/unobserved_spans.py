"""Spans of a recording in which speech went on but could not be tracked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum

from lipcue.data.ctm import UNRECOGNISED_LABEL, Segment


class TrackingLoss(Enum):
    """Why a span was not observed. Each value is the cause and its remedy."""

    HAND = "the hand is lost while the lips go on", "keep it in view and well lit"
    FACE = "the person is lost during a sentence", "keep them in view, facing the camera"
    FRAMES = "the timestamps jump during a sentence", "check the recording for missing frames"


@dataclass(frozen=True)
class UnobservedSpan:
    """A span that is neither recognised nor silent. `start` and `end` are in seconds."""

    start: float
    end: float
    cause: TrackingLoss

    def describe(self) -> str:
        """Return a message with the times, the cause and the remedy."""
        cause, hint = self.cause.value
        return f"from {self.start:.1f} s to {self.end:.1f} s, {cause}; {hint}"


def mark_unobserved_spans(
    segments: Sequence[Segment], spans: Iterable[UnobservedSpan]
) -> list[Segment]:
    """Return `segments`, which are in time order, with `UNRECOGNISED_LABEL` over each span.

    A segment whose midpoint lies in a span is a guess, and is removed. Each mark is clipped to
    its neighbours, so that the result has no overlaps.
    """
    marked = list(segments)
    for span in spans:
        before = [segment for segment in marked if segment.start + segment.end < 2 * span.start]
        after = [segment for segment in marked if segment.start + segment.end > 2 * span.end]
        start = max(span.start, before[-1].end) if before else span.start
        end = min(span.end, after[0].start) if after else span.end
        if end <= start:  # long segments cover the whole span, so they are partly guessed
            before = [segment for segment in marked if segment.end <= span.start]
            after = [segment for segment in marked if segment.start >= span.end]
            start, end = marked[len(before)].start, marked[-len(after) - 1].end
        marked = [*before, Segment(UNRECOGNISED_LABEL, round(start, 3), round(end, 3), 0.0), *after]
    return _merge_adjacent_marks(marked)


def _merge_adjacent_marks(segments: Iterable[Segment]) -> list[Segment]:
    """Join each run of `UNRECOGNISED_LABEL` segments that touch or overlap."""
    merged: list[Segment] = []
    for segment in segments:
        is_mark_pair = merged and merged[-1].label == segment.label == UNRECOGNISED_LABEL
        if is_mark_pair and segment.start <= merged[-1].end:
            merged[-1] = Segment(UNRECOGNISED_LABEL, merged[-1].start, segment.end, 0.0)
        else:
            merged.append(segment)
    return merged
