"""Aligns a transcript with a recording's cues, and times it by the lips and by the sound."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from lipcue.annotation.annotation import Annotation, SeenCue, Syllable
from lipcue.annotation.phone_times import PhoneTimes, Spoken
from lipcue.annotation.sentence_timing import SentenceTimer
from lipcue.annotation.sentences import CuedSentence
from lipcue.annotation.transcript import Cueing, Transcript, align_cues
from lipcue.core.arrays import Floats
from lipcue.data.ctm import Segment
from lipcue.data.unobserved_spans import UnobservedSpan
from lipcue.lang.articulation import articulation_of
from lipcue.lang.language import language_named

_MAX_TIME_STD_SECONDS = 0.06
_MAX_LEAD_SECONDS = 0.75  # a phone that is further from its cue was misaligned
# Unrelated sound matches a sentence by chance now and then, but not many of a recording's.
_MIN_SYNCHRONOUS_FRACTION = 1 / 3


@dataclass(frozen=True)
class _Row:
    """A syllable before it is timed."""

    syllable: Syllable
    phone_indices: range  # empty if the transcript has nothing for it
    sentence_index: int


def add_transcript(
    annotation: Annotation,
    sentences: Sequence[CuedSentence],
    transcript: Transcript,
    samples: Floats | None,
) -> Annotation:
    """Return `annotation` with the syllables, words and phones of `transcript`."""
    spans_by_gap: dict[int, list[UnobservedSpan]] = {}
    for span in annotation.unobserved_spans:
        gap_index = bisect_left(annotation.cues, span.start, key=lambda cue: cue.target)
        spans_by_gap.setdefault(gap_index, []).append(span)
    cueing = transcript.cueing([cue.cue for cue in annotation.cues], spans_by_gap)
    rows = _align_rows(sentences, spans_by_gap, transcript, cueing)
    groups = [list(group) for _, group in groupby(rows, lambda row: row.sentence_index)]
    timers = [
        _create_timer(sentences[group[0].sentence_index], group, transcript, cueing)
        if sentences
        else None
        for group in groups
    ]
    audio_times, warnings = _time_by_audio(timers, samples)
    result = replace(annotation, warnings=annotation.warnings + warnings)
    result = replace(result, syllables=[], words=[], phones=[], syllable_spans=[])
    for group, timer, audio in zip(groups, timers, audio_times, strict=True):
        lips = timer.time_by_lips(audio) if timer else None
        result.syllables.extend(_time_syllables(group, timer, lips, audio))
        if timer and (times := audio or lips):
            _add_segments(result, group, timer.phone_indices, times, transcript, cueing)
    return result


def _align_rows(
    sentences: Sequence[CuedSentence],
    spans_by_gap: Mapping[int, Sequence[UnobservedSpan]],
    transcript: Transcript,
    cueing: Cueing,
) -> Iterator[_Row]:
    """Yield a row for each syllable, extra cue, and unobserved span that holds no syllable.

    `spans_by_gap` is keyed by the number of cues before each span. A syllable without a cue belongs
    to the sentence of the previous cue.
    """
    cues = [(cue, index) for index, sentence in enumerate(sentences) for cue in sentence.cues]
    accepted_cues = [syllable.accepted_cues for syllable in cueing.expected]
    pairs = align_cues(accepted_cues, [cue.cue for cue, _ in cues], spans_by_gap)
    gap_index = sentence_index = 0
    deleted_indices: list[int] = []

    def create_row(index: int, cue: SeenCue | None, span: UnobservedSpan | None = None) -> _Row:
        expected = cueing.expected[index]
        word = transcript.words[cueing.word_of[expected.phones[-1]]].label
        syllable = Syllable(
            cue,
            *expected.select_cue(cue.position if cue else None),
            word=word if transcript.are_words else "",
            phones=tuple(cueing.phones[phone_index] for phone_index in expected.phones),
            unobserved_span=span,
        )
        return _Row(syllable, expected.phones, sentence_index)

    def create_gap_rows() -> Iterator[_Row]:
        spans = spans_by_gap.get(gap_index)
        span = replace(spans[0], end=spans[-1].end) if spans else None
        yield from (create_row(index, None, span) for index in deleted_indices)
        if span and not deleted_indices:
            yield _Row(Syllable(None, unobserved_span=span), range(0), sentence_index)

    for expected_index, detected_index in pairs:
        if detected_index is None:
            assert expected_index is not None
            deleted_indices.append(expected_index)
            continue
        yield from create_gap_rows()
        cue, sentence_index = cues[detected_index]
        gap_index, deleted_indices = detected_index + 1, []
        if expected_index is None:
            yield _Row(Syllable(cue), range(0), sentence_index)
        else:
            yield create_row(expected_index, cue)
    yield from create_gap_rows()


def _create_timer(
    sentence: CuedSentence, rows: Sequence[_Row], transcript: Transcript, cueing: Cueing
) -> SentenceTimer | None:
    """Return None if the sentence has no syllable of the transcript.

    Unobserved syllables at either end lie outside the sentence's frames, and are not timed.
    """
    observed = [row for row in rows if row.phone_indices and not row.syllable.unobserved_span]
    if not observed:
        return None
    indices = range(observed[0].phone_indices.start, observed[-1].phone_indices.stop)
    targets = np.full(len(indices), np.nan)
    for row in observed:
        if row.syllable.seen:
            targets[row.phone_indices[-1] - indices.start] = row.syllable.seen.target
    language, vowels = language_named(transcript.language or ""), transcript.chart.vowels
    templates = []
    for index in indices:
        phone = cueing.phones[index]
        ipa_phone = language.nearest_sound(transcript.ipa.get(phone, (phone,))[0])
        is_vowel = phone in vowels
        is_word_end = cueing.word_of[index : index + 2] != [cueing.word_of[index]] * 2
        templates.append(Spoken(articulation_of(ipa_phone, is_vowel), is_vowel, is_word_end))
    return SentenceTimer(sentence, indices, templates, targets)


def _time_by_audio(
    timers: Sequence[SentenceTimer | None], samples: Floats | None
) -> tuple[list[PhoneTimes | None], list[str]]:
    """Return each sentence's phone times where the sound is synchronous, and warnings elsewhere."""
    no_times: list[PhoneTimes | None] = [None] * len(timers)
    if samples is None:
        return no_times, []
    times = [timer.time_by_audio(samples) if timer else None for timer in timers]
    failed = [timer for timer, result in zip(timers, times, strict=True) if timer and not result]
    message = (
        "the sound does not follow the transcript in time with the hand and the lips, "
        "so there are no leads over the sound, and only the lips time the words"
    )
    synchronous_count = sum(map(bool, times))
    if synchronous_count < _MIN_SYNCHRONOUS_FRACTION * (synchronous_count + len(failed)):
        return no_times, [message]
    spans = ((timer.sentence.cues[0].start, timer.sentence.cues[-1].end) for timer in failed)
    return times, [f"from {start:.1f} s to {end:.1f} s, {message}" for start, end in spans]


def _time_syllables(
    rows: Sequence[_Row],
    timer: SentenceTimer | None,
    lips: PhoneTimes | None,
    audio: PhoneTimes | None,
) -> Iterator[Syllable]:
    """Yield one sentence's syllables, each with the reliable times of its last phone."""

    def get_midpoint(times: PhoneTimes | None, row: _Row) -> float | None:
        if not (timer and times and row.phone_indices) or row.syllable.unobserved_span:
            return None
        index, cue = row.phone_indices[-1] - timer.phone_indices.start, row.syllable.seen
        time = round(float(times.middles[index]), 3)
        is_misaligned = cue and abs(time - cue.target) > _MAX_LEAD_SECONDS
        return None if is_misaligned or times.doubts[index] > _MAX_TIME_STD_SECONDS else time

    for rank, row in enumerate(rows):
        lip_time = get_midpoint(lips, row)
        if timer and lip_time is not None and not timer.has_face_at(lip_time):
            lip_time = None
        position = rank / max(len(rows) - 1, 1)
        yield replace(row.syllable, place=position, lips=lip_time, sound=get_midpoint(audio, row))


def _add_segments(
    annotation: Annotation,
    rows: Sequence[_Row],
    phone_indices: range,
    times: PhoneTimes,
    transcript: Transcript,
    cueing: Cueing,
) -> None:
    """Append one sentence's phones, syllables and words. `times` are those of `phone_indices`."""

    def create_segment(label: str, indices: Sequence[int]) -> Segment:
        start = times.starts[indices[0] - phone_indices.start]
        end = times.ends[indices[-1] - phone_indices.start]
        return Segment(label, round(max(float(start), 0), 3), round(float(end), 3))

    annotation.phones.extend(create_segment(cueing.phones[i], [i]) for i in phone_indices)
    annotation.syllable_spans.extend(
        create_segment(" ".join(row.syllable.phones), row.phone_indices)
        for row in rows
        if row.phone_indices
        and row.phone_indices[0] in phone_indices
        and row.phone_indices[-1] in phone_indices
    )
    if transcript.are_words:
        annotation.words.extend(
            create_segment(transcript.words[word_index].label, list(indices))
            for word_index, indices in groupby(phone_indices, cueing.word_of.__getitem__)
        )
