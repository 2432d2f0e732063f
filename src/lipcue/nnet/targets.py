"""What each stream shows while a phone is said: the phone, or the hand's part of its cue."""

from collections.abc import Sequence

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.data.ctm import Segment
from lipcue.lang.lang import Lang

NOTHING = 0  # the class of silence, and of the hand outside a cue


def class_names(stream: str, lang: Lang) -> tuple[str, ...]:
    """Without a cue chart, every stream shows phones."""
    cued = {"shape": lang.chart.shapes, "position": lang.chart.positions} if lang.chart else {}
    return ("", *cued[stream]) if stream in cued else lang.phones


def phone_classes(stream: str, phones: Sequence[str], lang: Lang) -> list[int]:
    """The stream's classes in turn: one for each phone, or two where it has two cues."""
    untimed = [Segment(phone, 0, 0) for phone in phones]
    return [shown for _, shown in _classes(stream, untimed, lang)]


def frame_classes(stream: str, segments: Sequence[Segment], times: Floats, lang: Lang) -> Ints:
    """The stream's class at each of these times, on the clock of the segments."""
    classes = np.full(len(times), NOTHING)
    for segment, shown in _classes(stream, segments, lang):
        classes[slice(*np.searchsorted(times, (segment.start, segment.end)))] = shown
    return classes


def _classes(stream: str, phones: Sequence[Segment], lang: Lang) -> list[tuple[Segment, int]]:
    names = class_names(stream, lang)
    if lang.chart is None or names is lang.phones:
        return [(phone, lang.phone_ids[phone.label]) for phone in phones]
    return [(part, names.index(getattr(cue, stream, ""))) for part, cue in lang.chart.timed(phones)]
