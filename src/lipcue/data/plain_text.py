"""Extracts running text from subtitles and annotation files, for a lexicon or language model."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from statistics import median

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import all_lines
from lipcue.data.ctm import UNRECOGNISED_LABEL, Segment
from lipcue.data.elan import Tiers
from lipcue.data.sheets import headed
from lipcue.data.silences import SILENCES
from lipcue.data.subtitle_text import SUBTITLE_FORMATS, join_fragments, read_subtitle_turns
from lipcue.data.tiers import (
    NON_TRANSCRIPT_HEADINGS,
    TIER_SUFFIXES,
    WORD_HEADINGS,
    read_tiers_by_recording,
)

log = logging.getLogger(__name__)
PLAIN_TEXT_SUFFIXES = frozenset({".txt", *TIER_SUFFIXES}) - {".json"}  # to read in a directory
_PHONE_HEADINGS = r"phon\w*|ipa|api|sampa|pron[ou]nciations?"
_SENTENCE_END = re.compile(r"[.!?…][\s\"»”’)]*$")
_ELLIPSIS = re.compile(r"^(\.\.\.|…)\s*|\s*(\.\.\.|…)$")
_BRACKETED_REMARK = re.compile(r"\[(?!\?\])[^\[\]]*\]|\([^()]*\)|\{[^{}]*\}|<[^<>]*>")
_LABEL_TIMES = re.compile(r"^\s*[\d.]+\s+[\d.]+\s|\s-?\d+\.\d+\s*$")  # and HTK's score
_TIME_SPAN = re.compile(r"\d --> \d|(^|\t)\d[\d.,:]*\t\d[\d.,:]*\t")
_HEAD_LINE_COUNT = 10
_MAX_UNPUNCTUATED_PAUSE_SECONDS = 0.5
_MAX_PUNCTUATED_PAUSE_SECONDS = 1.5


def read_plain_text(path: Path) -> Iterable[str]:
    """Return the lines of `path`, each with its line ending.

    Subtitles, label files and the formats of `read_tiers_by_recording` give their text alone, and
    no sentence spans two lines. Any other file gives its lines unchanged.
    """
    if path.suffix.lower() in SUBTITLE_FORMATS:
        sentences = list(_join_sentences(read_subtitle_turns(path)))
    elif path.suffix.lower() in (".align", ".lab"):
        labels = (_LABEL_TIMES.sub("", line).strip() for line in all_lines(path))
        sentences = [" ".join(label for label in labels if label not in SILENCES)]
    elif (tiers_by_recording := read_tiers_by_recording(path)) is not None:
        sentences = [
            sentence
            for tiers in tiers_by_recording.values()
            for segments in _select_text_tiers(path, tiers)
            for sentence in _join_sentences(_get_tier_turns(segments))
        ]
    else:
        return _read_untimed_lines(path)
    fragments = (part for sentence in sentences for part in sentence.split(UNRECOGNISED_LABEL))
    return [f"{fragment.strip()}\n" for fragment in fragments if fragment.strip()]


def _read_untimed_lines(path: Path) -> Iterator[str]:
    """Yield the lines of `path`, or raise if it starts like a timed format that was not read."""
    lines = all_lines(path)
    head = list(islice(lines, _HEAD_LINE_COUNT))
    for line_number, line in enumerate(head, 1):
        if _TIME_SPAN.search(line):
            hint = "give subtitles their own extension, or keep only the text of a table"
            raise LipcueError(fault(path, line_number, "times would be read as words", hint))
    yield from head
    yield from lines


def _select_text_tiers(path: Path, tiers: Tiers) -> list[list[Segment]]:
    """Return the tiers named as transcripts, or else all that are not named as something else.

    Of two tiers with the same words, such as sentences and their word alignment, the one with
    fewer annotations is kept.
    """
    if tiers.keys() == {""}:
        return [tiers[""]]
    names = [
        name
        for name, segments in tiers.items()
        if any(character.isalpha() for segment in segments for character in segment.label)
        and not headed([name], f"{NON_TRANSCRIPT_HEADINGS}|{_PHONE_HEADINGS}")
    ]
    names = [name for name in names if headed([name], WORD_HEADINGS)] or names
    if not names:
        message = f"none of its tiers ({', '.join(tiers)}) contains words"
        raise LipcueError(fault(path, None, message, "name the tier of words `transcript`"))
    names_by_text: dict[str, str] = {}
    for name in sorted(names, key=lambda name: len(tiers[name])):
        labels = (segment.label for segment, _ in _get_tier_turns(tiers[name]))
        names_by_text.setdefault(re.sub(r"\W", "", "".join(labels)).casefold(), name)
    selected = [name for name in names if name in names_by_text.values()]
    if skipped := [name for name, segments in tiers.items() if segments and name not in selected]:
        log.info("%s: read the tiers %s; skipped %s", path, ", ".join(selected), ", ".join(skipped))
    return [tiers[name] for name in selected]


def _get_tier_turns(segments: list[Segment]) -> list[tuple[Segment, bool]]:
    """Remove remarks and silences. In an unpunctuated tier of phrases, each starts a sentence."""
    cleaned = []
    for segment in segments:
        words = _BRACKETED_REMARK.sub(" ", segment.label).split()
        if label := " ".join(word for word in words if word not in SILENCES):
            cleaned.append(Segment(label, segment.start, segment.end))
    has_phrases = bool(cleaned) and median(len(segment.label.split()) for segment in cleaned) > 1
    starts_sentence = has_phrases and not _is_punctuated(cleaned)
    return [(segment, starts_sentence) for segment in cleaned]


def _is_punctuated(segments: list[Segment]) -> bool:
    return any(_SENTENCE_END.search(segment.label) for segment in segments)


def _join_sentences(turns: list[tuple[Segment, bool]]) -> Iterator[str]:
    """Join consecutive segments up to a final punctuation mark, a new speaker or a pause."""
    is_punctuated = _is_punctuated([segment for segment, _ in turns])
    fragments: list[str] = []
    previous_end = 0.0
    for segment, starts_turn in turns:
        label, pause_seconds = segment.label, segment.start - previous_end
        is_lower_case = _ELLIPSIS.sub("", label)[:1].islower()
        if fragments and is_lower_case and not starts_turn and fragments[-1].endswith(("...", "…")):
            fragments[-1], label = _ELLIPSIS.sub("", fragments[-1]), label.lstrip(".… ")
        if is_punctuated:
            is_after_pause = not is_lower_case and pause_seconds > _MAX_PUNCTUATED_PAUSE_SECONDS
        else:
            is_after_pause = pause_seconds > _MAX_UNPUNCTUATED_PAUSE_SECONDS
        if fragments and (starts_turn or is_after_pause or _SENTENCE_END.search(fragments[-1])):
            yield join_fragments(fragments)
            fragments = []
        fragments.append(label)
        previous_end = segment.end
    yield join_fragments(fragments)
