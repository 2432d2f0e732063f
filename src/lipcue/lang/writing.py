"""Converts between a lexicon's words and written text: l' ami, and l'ami."""

from collections.abc import Sequence
from itertools import accumulate

from lipcue.data.ctm import Segment
from lipcue.lang.compounds import SPACE_MARK, get_compound_index
from lipcue.lang.lang import Lang
from lipcue.lang.language import language_named


def as_written(words: Sequence[str], lang: Lang) -> list[str]:
    """Return `words` as written: elisions and hyphens joined, and names with their capitals."""
    return [token for run in _get_runs(words, lang) for token in _write_run(words[run], lang)]


def segments_as_written(segments: Sequence[Segment], lang: Lang) -> list[Segment]:
    """Apply `as_written` to timed words.

    Joined words get the lowest of their confidences. A name that is written with spaces becomes
    several segments, which share its duration in proportion to their lengths.
    """
    words = [segment.label for segment in segments]
    written = []
    for run in _get_runs(words, lang):
        parts, labels = segments[run], _write_run(words[run], lang)
        start, end = parts[0].start, parts[-1].end
        confidence = min(
            (part.confidence for part in parts if part.confidence is not None), default=None
        )
        *offsets, letter_count = accumulate(map(len, labels))
        times = [round(start + (end - start) * offset / letter_count, 3) for offset in offsets]
        spans = zip(labels, [start, *times], [*times, end], strict=True)
        written += [Segment(*span, confidence) for span in spans]
    return written


def as_in_lexicon(words: Sequence[str], lang: Lang) -> list[str]:
    """Return a transcript in the headwords of `lang`. It may be ordinary text, or tokenised."""
    if lang.language and not all(word in lang.lexicon for word in words):
        language = language_named(lang.language)
        words = language.words_of(language.joined(words))
    return get_compound_index(lang).merge_words(words)


def _get_runs(words: Sequence[str], lang: Lang) -> list[slice]:
    return language_named(lang.language or "").runs(words)


def _write_run(words: Sequence[str], lang: Lang) -> list[str]:
    """Return the written form of words that have no space between them, split at its spaces."""
    forms = (word in lang.lexicon and lang.lexicon.entry(word).written for word in words)
    return "".join(
        form.replace(SPACE_MARK, " ") if form else word
        for word, form in zip(words, forms, strict=True)
    ).split(" ")
