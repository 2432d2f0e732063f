"""Detects the cues of a whole recording, a sentence at a time, and what could not be observed."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lipcue.annotation.annotation import Annotation, SeenCue
from lipcue.annotation.glimpses import glimpses_of
from lipcue.annotation.hand import Hand
from lipcue.annotation.movements import timed
from lipcue.annotation.reader import CueReader
from lipcue.core.errors import UtteranceError, fault
from lipcue.data.landmarks import Landmarks
from lipcue.data.recordings import Recording, RecordingOptions
from lipcue.data.unobserved_spans import TrackingLoss, UnobservedSpan
from lipcue.features.cue_front_end import CueFrontEnd
from lipcue.features.hand_loss import TrackingLossDetector, measure_articulation
from lipcue.lang.chart import CueChart

# A hand that is still moving when it vanishes, or in place when it reappears, has no real target.
_SPAN_MARGIN_SECONDS = 0.06
# Of a sentence's frames. Positions are measured from the face, so with less they are unknown.
_MIN_FACE_FRACTION = 0.1


@dataclass(frozen=True)
class CuedSentence:
    """The frames between two pauses, and their cues, of which there is at least one."""

    landmarks: Landmarks
    cues: list[SeenCue]


def detect_sentences(
    recording: Recording, recording_options: RecordingOptions, reader: CueReader, chart: CueChart
) -> tuple[Annotation, list[CuedSentence]]:
    """Return the annotation of `recording` without a transcript, and its sentences."""
    front_end = CueFrontEnd().with_recording_options(recording_options)
    cutter, loss_detector = front_end.cutter(), TrackingLossDetector()
    sentences: list[CuedSentence] = []
    spans: list[UnobservedSpan] = []
    warnings: list[str] = []
    last_times, has_cuer = [0.0], False

    def read_tracks(tracks: Iterable[Landmarks]) -> None:
        for track in tracks:
            start, end = track.times[[0, -1]].tolist()
            if track.face_seen.sum() < max(_MIN_FACE_FRACTION * len(track), 2):
                spans.append(UnobservedSpan(start, end, TrackingLoss.FACE))
                continue
            hand = Hand.of(track, front_end.hand_side)
            if hand.quality_warning:
                warnings.append(f"from {start:.1f} s to {end:.1f} s, {hand.quality_warning}")
            sentences.append(CuedSentence(track, timed(glimpses_of(reader, hand, chart), hand)))

    for block in front_end.blocks(recording, recording_options):
        read_tracks(cutter.take(block))
        spans += loss_detector.accept(measure_articulation(block))
        last_times = [*last_times, *block.times[-2:].tolist()][-2:]
        has_cuer |= bool((block.face_seen & block.hand_seen).any())
    read_tracks(cutter.finish())
    if not has_cuer:
        message = "no hand was found beside a face"
        raise UtteranceError(fault(recording, None, message, "check that both are in view"))
    spans = _merge_spans([*spans, *loss_detector.finish()])
    sentences = [
        CuedSentence(sentence.landmarks, cues)
        for sentence in sentences
        if (cues := [cue for cue in sentence.cues if not _is_unobserved(cue.target, spans)])
    ]
    annotation = Annotation(
        cues=[cue for sentence in sentences for cue in sentence.cues],
        duration=round(2 * last_times[-1] - last_times[-2], 3),
        unobserved_spans=spans,
        warnings=[*(span.describe() for span in spans), *warnings],
    )
    return annotation, sentences


def _merge_spans(spans: Iterable[UnobservedSpan]) -> list[UnobservedSpan]:
    """Return disjoint spans in time order, rounded to milliseconds. A union has its first cause."""
    merged: list[UnobservedSpan] = []
    for span in sorted(spans, key=lambda span: span.start):
        start, end, cause = round(span.start, 3), round(span.end, 3), span.cause
        if merged and start < merged[-1].end:
            previous = merged.pop()
            start, end, cause = previous.start, max(previous.end, end), previous.cause
        merged.append(UnobservedSpan(start, end, cause))
    return merged


def _is_unobserved(time: float, spans: Sequence[UnobservedSpan]) -> bool:
    """Return whether `time` is in or beside one of `spans`, which are disjoint and in order."""
    index = bisect_left(spans, time - _SPAN_MARGIN_SECONDS, key=lambda span: span.end)
    return index < len(spans) and spans[index].start - _SPAN_MARGIN_SECONDS <= time
