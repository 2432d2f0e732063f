"""Reads the spoken text of SubRip, WebVTT and SubStation Alpha subtitles."""

import html
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import all_lines, whole_text
from lipcue.data.ctm import Segment

SUBTITLE_FORMATS = {".ass": "ass", ".srt": "srt", ".ssa": "ssa", ".vtt": "vtt"}
_TIMESTAMP = r"(?:\d{1,4}:)?\d{1,2}:\d{1,2}[.,]\d{1,3}"
_TIMING_LINE = re.compile(rf"\s*{_TIMESTAMP}\s*-+>\s*{_TIMESTAMP}")
_INLINE_TIMESTAMP = re.compile(rf"<{_TIMESTAMP}>")
# `[?]` is not a sound description: it marks speech that was not recognised.
_SOUND_DESCRIPTION = re.compile(
    r"\[(?!\?\])[^\[\]]*\]|\([^()]*\)|\*[^*]+\*"
    r"|[♪♫] *(?i:musique|music|générique)\b[^♪♫\n]*|[♪♫]"  # lyrics are kept: songs are cued too
)
_SPEAKER_DASH = re.compile(r"(?:^|(?<=[.!?…] ))(?:[-‐–—]+(?!\d)|>>+) *")
_SPEAKER_LABEL = re.compile(r"([^\W\d_][\w'’. -]{0,40}?)\s?:(?:\s+|$)")


def read_subtitle_turns(path: Path) -> list[tuple[Segment, bool]]:
    """Return each speaker's text in each subtitle, and whether it starts a new speaker's turn.

    Tags, sound descriptions, speaker dashes and speaker labels are removed.
    """
    events = list(_read_events(path))
    label_count = sum(bool(_SPEAKER_LABEL.match(event.label)) for event in events)
    labels_every_event = len(events) > 1 and label_count == len(events)
    turns: list[tuple[Segment, bool]] = []
    for event in events:
        event_turns: list[tuple[list[str], bool]] = []
        for line in _SOUND_DESCRIPTION.sub(" ", event.label).splitlines():
            for index, text in enumerate(_SPEAKER_DASH.split(" ".join(line.split()))):
                starts_turn = index > 0
                label = _SPEAKER_LABEL.match(text)
                is_capitalised = label and label[1].isupper() and not text[label.end() :].isupper()
                if label and (is_capitalised or (labels_every_event and not event_turns)):
                    text, starts_turn = text[label.end() :], not labels_every_event
                if starts_turn or (text and not event_turns):
                    event_turns.append(([], starts_turn))
                if text:
                    event_turns[-1][0].append(text)
        turns += [
            (Segment(join_fragments(lines), event.start, event.end), starts_turn)
            for lines, starts_turn in event_turns
            if lines
        ]
    return turns


def join_fragments(fragments: list[str]) -> str:
    """Join with spaces, except after an elided word (`l'`) or within a compound (`peut-`)."""
    return re.sub(r"(?<=[^\W\d_]['’-])\n(?=\w)", "", "\n".join(fragments)).replace("\n", " ")


def _read_events(path: Path) -> Iterator[Segment]:
    """Yield the subtitles in time order, without tags or the lines that scrolling repeats."""
    import pysubs2

    format_name = SUBTITLE_FORMATS[path.suffix.lower()]
    content = whole_text(path)
    is_scrolling = bool(_INLINE_TIMESTAMP.search(content))
    may_be_empty = not content.strip() or content.lstrip().startswith(("WEBVTT", "[Script Info]"))
    if format_name in ("srt", "vtt"):
        format_name = "vtt" if content.lstrip().startswith("WEBVTT") else format_name
        content = "".join(_read_cue_lines(path, format_name))
    try:
        with warnings.catch_warnings(action="ignore"):
            subtitles = pysubs2.SSAFile.from_string(content, format_name)
    except (ValueError, LookupError, pysubs2.Pysubs2Error) as error:
        message = f"invalid {format_name} subtitles ({error})"
        raise LipcueError(fault(path, None, message, "export the file again")) from None
    if not (subtitles or may_be_empty):
        raise LipcueError(fault(path, None, f"no {format_name} subtitles", "check its extension"))
    previous_lines: list[str] = []
    for event in sorted(subtitles.get_text_events(), key=lambda event: event.start):
        lines = [line.strip() for line in html.unescape(event.plaintext).splitlines()]
        lines = list(filter(None, lines))
        is_repeated = is_scrolling and lines[:1] == previous_lines[-1:]
        previous_lines = lines
        yield Segment("\n".join(lines[is_repeated:]), event.start / 1000, event.end / 1000)


def _read_cue_lines(path: Path, format_name: str) -> list[str]:
    """Return only the timing and text lines of a SubRip or WebVTT file.

    pysubs2 would append cue identifiers and NOTE blocks to the previous cue's text, and would
    parse a line with two inline timestamps as a timing line.
    """
    lines: list[str] = []
    block_start = 0
    is_in_cue = False
    for line_number, line in enumerate(all_lines(path), 1):
        if _TIMING_LINE.match(line):
            has_index = len(lines) > block_start and lines[-1].strip().isdigit()
            if has_index or (not is_in_cue and len(lines) == block_start + 1):
                lines.pop()
            lines.append(line.replace(",", ".") if format_name == "vtt" else line)
            is_in_cue, block_start = True, len(lines)
        elif "-->" in line and re.match(r"\s*\d+:", line):
            hint = "write it as 00:00:01,000 --> 00:00:03,500"
            raise LipcueError(fault(path, line_number, "invalid subtitle timing", hint))
        elif not line.rstrip("\n"):
            is_in_cue, block_start = False, len(lines)
        elif is_in_cue or format_name == "srt":
            lines.append(_INLINE_TIMESTAMP.sub("", line))
    return lines
