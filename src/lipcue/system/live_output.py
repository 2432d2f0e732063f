"""Shows captions: finished sentences on standard output, and the one under way in a terminal."""

import json
import logging
import os
import sys
from collections.abc import Iterable
from typing import Literal

from lipcue.core.errors import LipcueError, MisfitError
from lipcue.data.subtitles import SubtitleWriter
from lipcue.system.live import Caption
from lipcue.system.misfit import MOST_DOUBTED

log = logging.getLogger(__name__)
LiveFormat = Literal["text", "json", "srt", "vtt"]
_WIPE, _FAINT, _PLAIN = "\r\x1b[K", "\x1b[2m", "\x1b[0m"


class Display:
    def __init__(self, format: LiveFormat, partial: bool, needs_hand: bool) -> None:
        """With `partial`, JSON also has the sentence under way, whenever it changes."""
        if partial and format != "json":
            raise LipcueError("--partial needs --format json")
        self._format, self._partial, self._needs_hand = format, partial, needs_hand
        self._subtitle_writer = (
            SubtitleWriter(format) if format == "srt" or format == "vtt" else None
        )
        self._sentences = self._refused = 0
        self._shown: tuple[str, bool, bool] | None = None
        self._saw_a_face = False

    def show(self, captions: Iterable[Caption]) -> None:
        if self._subtitle_writer:
            _print(self._subtitle_writer.header_lines)
        try:
            for caption in captions:
                self._saw_a_face |= caption.face_seen
                (self._finished if caption.is_final else self._under_way)(caption)
        finally:
            _status("")

    def require_understood(self, source: str) -> None:
        """As `transcribe` would of the whole recording."""
        if not self._saw_a_face:
            raise LipcueError(f"{source}: no face was found; check that it is in view and well lit")
        if self._refused > MOST_DOUBTED * self._sentences:
            raise MisfitError(
                f"{source}: {self._refused} of {self._sentences} sentences were refused"
            )

    def _finished(self, caption: Caption) -> None:
        _status("")
        self._sentences += 1
        if caption.misfit:
            self._refused += 1
            log.warning("refused the sentence before %.1f s: %s", caption.time, caption.misfit)
        if self._format == "json":
            _print([_as_json(caption)] if self._partial or not caption.misfit else [])
        elif self._subtitle_writer:
            _print(self._subtitle_writer.format_words(caption.words))
        elif not caption.misfit:
            _print([caption.text])

    def _under_way(self, caption: Caption) -> None:
        state = caption.text, caption.face_seen, caption.hand_seen
        if self._partial and state != self._shown:
            _status("")
            _print([_as_json(caption)])
        self._shown = state
        seen = {"face": caption.face_seen} | (
            {"hand": caption.hand_seen} if self._needs_hand else {}
        )
        marks = " ".join(f"[{part if is_seen else f'no {part}'}]" for part, is_seen in seen.items())
        _status(marks, caption.text)


def _as_json(caption: Caption) -> str:
    record = {"time": round(caption.time, 3), "final": caption.is_final, "text": caption.text}
    if not caption.is_final:
        record |= {"face": caption.face_seen, "hand": caption.hand_seen}
    elif caption.misfit:
        record["misfit"] = caption.misfit
    else:
        record["segments"] = [vars(word) for word in caption.words]
    return json.dumps(record, ensure_ascii=False)


def _print(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)
    sys.stdout.flush()


def _status(marks: str, text: str = "") -> None:
    """One line that is written over. A sentence that is too long for it shows its end."""
    if sys.stderr.isatty():
        room = max((os.get_terminal_size(sys.stderr.fileno()).columns or 80) - len(marks) - 2, 1)
        sys.stderr.write(_WIPE + (f"{marks} {_FAINT}{text[-room:]}{_PLAIN}" if marks else ""))
        sys.stderr.flush()
