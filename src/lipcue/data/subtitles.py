"""Divides timed words into subtitles, and writes them as SubRip or WebVTT."""

import html
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Literal

from lipcue.data.ctm import UNRECOGNISED_LABEL, Segment

SubtitleFormat = Literal["srt", "vtt"]
MAX_LINE_CHARACTERS = 42
MIN_DURATION_MS = 834
MAX_DURATION_MS = 7000
_MAX_PAUSE_SECONDS = 1.5  # within one subtitle
_FREE_PAUSE_SECONDS = 0.3  # a pause within a subtitle has a cost beyond this
_COST_SCALE = 1000  # integer costs add exactly, so ties do not depend on earlier sentences
_SUBTITLE_COST = 1.0
_PAUSE_COST_PER_SECOND = 1.0
_FUNCTION_WORD_COST = 0.8  # of ending a subtitle with one
_SINGLE_WORD_COST = 10.0
_SHORT_DURATION_COST = 20.0
_FUNCTION_WORD_COST_CHARACTERS = 10  # of ending a line with one, against the lines' imbalance
# French and English words that belong with the next word.
_FUNCTION_WORD = re.compile(
    r"l[ae]|les|une?|d[eu]|des|aux?|à|en|dans|par|pour|sur|sous|avec|sans|chez|et|ou|mais|qu[ei]"
    r"|ce|ce[st]|cette|[mts](on|a|es)|[nv]o(tre|s)|leurs?|je|tu|ils?|elles?|on|ne|[mts]e|très"
    r"|the|an?|of|to|in|at|for|with|and|or|but|my|your|i|we|he|she|they",
    re.IGNORECASE,
)
_SRT_SUBSTITUTES = str.maketrans("<>{}", "‹›()")  # SubRip has no escapes


class SubtitleWriter:
    """Formats one recording's words, which may arrive a sentence at a time."""

    def __init__(self, subtitle_format: SubtitleFormat) -> None:
        import pysubs2

        self._format = subtitle_format
        self._subtitle_count = 0
        self._previous_end_ms = 0
        self.header_lines = pysubs2.SSAFile().to_string(subtitle_format).splitlines()

    def format_words(self, words: Iterable[Segment]) -> list[str]:
        """Return the lines of the subtitles for `words`, which follow those of earlier calls."""
        import pysubs2

        lines = []
        for group in _group_words(list(_to_unbreakable_units(words))):
            start_ms = max(round(1000 * group[0].start), self._previous_end_ms)
            duration_ms = round(1000 * group[-1].end) - start_ms
            end_ms = start_ms + min(max(duration_ms, MIN_DURATION_MS), MAX_DURATION_MS)
            text = r"\N".join(map(self._escape_markup, _wrap_lines([word.label for word in group])))
            document = pysubs2.SSAFile()
            document.append(pysubs2.SSAEvent(start_ms, end_ms, text))
            block = document.to_string(self._format, keep_ssa_tags=True).splitlines()
            self._subtitle_count += 1
            self._previous_end_ms = end_ms
            # pysubs2 writes whole files, so its header and its index are replaced.
            lines += [str(self._subtitle_count), *block[len(self.header_lines) + 1 :]]
        return lines

    def _escape_markup(self, text: str) -> str:
        """Keep players from reading `text` as tags, entities or SubStation line breaks."""
        text = re.sub(r"\\(?=[Nnh])", "⧵", text)
        if self._format == "vtt":
            return html.escape(text, quote=False)
        return text.translate(_SRT_SUBSTITUTES)


def _to_unbreakable_units(words: Iterable[Segment]) -> Iterator[Segment]:
    """Merge each elided word with the next, and split an unrecognised span that is too long."""
    elided: Segment | None = None
    for word in words:
        if elided:
            label = f"{elided.label} {word.label}"
            if len(label) <= MAX_LINE_CHARACTERS and word.start - elided.end < _MAX_PAUSE_SECONDS:
                word = Segment(label, elided.start, word.end)
            else:
                yield elided
        elided = word if word.label.endswith(("'", "’")) else None
        if word.label == UNRECOGNISED_LABEL:
            part_count = max(math.ceil(1000 * (word.end - word.start) / MAX_DURATION_MS), 1)
            part_seconds = (word.end - word.start) / part_count
            times = (word.start + index * part_seconds for index in range(part_count + 1))
            yield from (Segment(word.label, start, end) for start, end in pairwise(times))
        elif not elided:
            yield word
    if elided:
        yield elided


def _group_words(words: Sequence[Segment]) -> list[Sequence[Segment]]:
    """Return the division of `words` into subtitles with the lowest total cost."""
    best_costs = [0.0] + [math.inf] * len(words)
    best_starts = [0] * (len(words) + 1)
    for start in range(len(words)):
        for stop, cost in _list_candidates(words, start):
            if best_costs[start] + cost < best_costs[stop]:
                best_costs[stop], best_starts[stop] = best_costs[start] + cost, start
    groups, stop = [], len(words)
    while stop:
        groups.append(words[best_starts[stop] : stop])
        stop = best_starts[stop]
    return groups[::-1]


def _list_candidates(words: Sequence[Segment], start: int) -> Iterator[tuple[int, int]]:
    """Yield `(stop, cost)` for each `words[start:stop]` that fits in one subtitle."""
    line_lengths, pause_cost = [-1], 0.0
    for index in range(start, len(words)):
        word = words[index]
        if index > start and line_lengths[-1] + 1 + len(word.label) > MAX_LINE_CHARACTERS:
            line_lengths.append(-1)
        line_lengths[-1] += 1 + len(word.label)
        if index > start:
            pause_seconds = word.start - words[index - 1].end
            is_too_long = 1000 * (word.end - words[start].start) > MAX_DURATION_MS
            if len(line_lengths) > 2 or is_too_long or pause_seconds >= _MAX_PAUSE_SECONDS:
                return
            pause_cost += _PAUSE_COST_PER_SECOND * max(pause_seconds - _FREE_PAUSE_SECONDS, 0)
        # The squared length favours subtitles of similar lengths.
        cost = _SUBTITLE_COST + pause_cost + (sum(line_lengths) / (2 * MAX_LINE_CHARACTERS)) ** 2
        cost += _SINGLE_WORD_COST * (index == start)
        cost += _FUNCTION_WORD_COST * bool(_FUNCTION_WORD.fullmatch(word.label))
        if index + 1 < len(words):
            available_ms = 1000 * (words[index + 1].start - words[start].start)
            cost += _SHORT_DURATION_COST * (available_ms < MIN_DURATION_MS)
        yield index + 1, round(cost * _COST_SCALE)


def _wrap_lines(labels: Sequence[str]) -> list[str]:
    """Return one line if `labels` fit in it, and otherwise two lines of similar lengths."""
    text = " ".join(labels)
    if len(text) <= MAX_LINE_CHARACTERS or len(labels) == 1:
        return [text]
    offsets = list(accumulate(len(label) + 1 for label in labels))

    def compute_break_cost(index: int) -> tuple[int, int]:
        lengths = offsets[index] - 1, len(text) - offsets[index]
        word_cost = _FUNCTION_WORD_COST_CHARACTERS * bool(_FUNCTION_WORD.fullmatch(labels[index]))
        return max(*lengths, MAX_LINE_CHARACTERS), abs(lengths[0] - lengths[1]) + word_cost

    offset = offsets[min(range(len(labels) - 1), key=compute_break_cost)]
    return [text[: offset - 1], text[offset:]]
