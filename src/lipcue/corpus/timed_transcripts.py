"""Chooses the tier that is a recording's transcript, and compares transcripts."""

import re
from collections.abc import Sequence
from pathlib import Path

from lipcue.core.errors import LipcueError, UtteranceError, fault
from lipcue.core.files import symbols
from lipcue.data.elan import Tiers
from lipcue.data.sheets import headed
from lipcue.data.silences import SILENCES
from lipcue.data.tiers import NON_TRANSCRIPT_HEADINGS, WORD_HEADINGS
from lipcue.lang.user_lexicon import PHONES

_WORD_PUNCTUATION = re.compile(r"""[-.,;:!?…«»"“”'’]""")
_LONG_WORD = re.compile(r"[^\W\d_]{4}")


class NoTranscriptError(UtteranceError):
    """The file is something else, and the message says why."""


def find_transcript_columns(headings: Sequence[str], column: str | None) -> list[int]:
    """Return the indices of the heading `column`, or else of those of phones, or else of words."""
    return headed(headings, PHONES, column) or headed(headings, WORD_HEADINGS, column)


def select_transcript(file: Path, tiers: Tiers, column: str | None) -> str:
    """Return the text of the tier named `column`, or else of the only one that can be meant."""
    texts = {name: " ".join(segment.label for segment in tier) for name, tier in tiers.items()}
    if texts.keys() == {""}:
        return texts[""]
    if column in texts:
        return texts[column]
    names = [name for name, text in texts.items() if text or name != "default"]  # ELAN adds it
    if not column and {"shape", "position"} <= texts.keys() and texts.get("words"):
        if texts.get("unobserved"):
            raise NoTranscriptError(
                "its tier `words` may lack what was cued in the spans of its tier `unobserved`; "
                "complete it, and pass --column words"
            )
        return texts["words"]  # `lipcue annotate` derived its phones from these
    candidates = [names[index] for index in find_transcript_columns(names, column)]
    if column and not candidates:
        hint = f"choose among {', '.join(names)} with --column"
        raise LipcueError(fault(file, None, f"no tier is named {column!r}", hint))
    candidates = candidates or [n for n in names if not headed([n], NON_TRANSCRIPT_HEADINGS)]
    if not (candidates and any(texts.values())):
        raise NoTranscriptError(
            f"none of its tiers ({', '.join(texts)}) holds a transcript; "
            "if one does, name it with --column"
        )
    if not all(is_same_transcript(texts[candidates[0]], texts[name]) for name in candidates[1:]):
        hint = f"choose among {', '.join(candidates)} with --column"
        raise LipcueError(fault(file, None, "which tier is the transcript?", hint))
    return texts[candidates[0]]


def is_same_transcript(first: str, second: str) -> bool:
    """Ignore silences, and in words, letter case and punctuation. In phones, those are symbols."""
    texts = [" ".join(s for s in symbols(text) if s not in SILENCES) for text in (first, second)]
    if all(map(_LONG_WORD.search, texts)):
        texts = [" ".join(_WORD_PUNCTUATION.sub(" ", text).casefold().split()) for text in texts]
    return texts[0] == texts[1]
