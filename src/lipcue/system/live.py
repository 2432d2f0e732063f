"""Captions for frames or landmarks as they come, by the same chain and search as a file's."""

import logging
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.frames import Clip, Frame, Replay
from lipcue.data.landmarks import Landmarks, normalise_landmarks
from lipcue.data.streams import Features
from lipcue.data.tracks import Track
from lipcue.data.unobserved_spans import UnobservedSpan, mark_unobserved_spans
from lipcue.features.front_end import LandmarkFrontEnd, TrackingFrontEnd
from lipcue.features.hand_loss import TrackingLossDetector
from lipcue.system.misfit import Heard
from lipcue.system.recogniser import Recogniser

_REFRESH = 0.12  # seconds between two guesses at a sentence, at the least
_GUESSING_SHARE = 1 / 3  # of the time, at the most
_RECENT = 5  # sentences by which a stranger is judged, since one alone may fit by luck
_HELD_ROWS = 360  # of the frames, for a front end that reads a sentence's again
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Caption:
    """The sentence under way, which may yet change, or else a finished one."""

    time: float  # of the latest frame
    face_seen: bool
    hand_seen: bool
    text: str = ""
    is_final: bool = False
    words: Sequence[Segment] = ()  # of a finished sentence, with times and confidences
    misfit: str = ""  # why a finished sentence is refused; it then has no words


def captions(recogniser: Recogniser, source: Iterable[Frame | Landmarks]) -> Iterator[Caption]:
    """Yields one a few times a second, and one as each sentence ends.

    If the source fails, the sentence under way is finished before the error is raised.
    """
    front_end = recogniser.model.chain.front_end
    if not isinstance(front_end, TrackingFrontEnd):
        raise LipcueError("this model's front end reads only whole recordings; use transcribe")
    front_end.prepare()
    _warm_up(recogniser)
    front_end = front_end.with_recording_options(recogniser.recordings)
    return _Captioner(recogniser, front_end).run(iter(source))


def _warm_up(recogniser: Recogniser) -> None:
    """A network and the search load on first use, which would hold up the first word."""
    layout = recogniser.model.scorer.layout
    blank = np.zeros((round(1 / layout.frame_shift), sum(layout.widths)), np.float32)
    recogniser.decoder.start().accept(recogniser.decoder.scorer.scores(layout.split(blank)))


class _Captioner:
    def __init__(self, recogniser: Recogniser, front_end: TrackingFrontEnd[Any]) -> None:
        self._recogniser, self._front_end, self._cutter = recogniser, front_end, front_end.cutter()
        self._frames, self._recent = deque[Frame](), deque[Heard](maxlen=_RECENT)
        self._failure: LipcueError | None = None
        self._loss_detector = TrackingLossDetector()
        self._pending_spans: list[UnobservedSpan] = []  # not yet in a caption

    def run(self, source: Iterator[Frame | Landmarks]) -> Iterator[Caption]:
        now, due = Caption(0, False, False), -np.inf
        for track in self._tracks(source):
            seen = bool(track.face_seen[-1]), bool(track.hand_seen[-1])
            now = Caption(float(track.times[-1]), *seen)
            articulation = self._front_end.measure_articulation(track)
            self._add_spans(self._loss_detector.accept(articulation))
            yield from self._finished(self._cutter.take(track), now)
            while len(self._frames) > 1 and self._frames[1].time <= self._cutter.start:
                self._frames.popleft()
            if now.time >= due:
                started, text = time.perf_counter(), self._guess()
                due = now.time + max(_REFRESH, (time.perf_counter() - started) / _GUESSING_SHARE)
                yield replace(now, text=text)
        self._add_spans(self._loss_detector.finish())
        yield from self._finished(self._cutter.finish(), now)
        if self._failure:
            raise self._failure

    def _add_spans(self, spans: Iterable[UnobservedSpan]) -> None:
        for span in spans:
            log.warning("%s", span.describe())
            self._pending_spans.append(span)

    def _pop_spans(self, end: float) -> list[UnobservedSpan]:
        """Remove and return the pending spans that start before `end`, in seconds."""
        spans = [span for span in self._pending_spans if span.start < end]
        del self._pending_spans[: len(spans)]
        return spans

    def _tracks(self, source: Iterator[Frame | Landmarks]) -> Iterator[Track]:
        items = self._in_order(source)
        if (first := next(items, None)) is None:
            return iter([])
        rest: Iterator[Any] = chain([first], items)
        if isinstance(first, Frame):
            from lipcue.video.reader import letterbox_to_first_size

            rest = letterbox_to_first_size(rest)
            frames = self._held(rest) if self._front_end.reads_pictures else rest
            return self._front_end.follow(frames, self._recogniser.recordings, lookahead=0)
        if not isinstance(self._front_end, LandmarkFrontEnd):
            raise LipcueError("this model reads pictures, and was given landmarks; give it video")
        return normalise_landmarks(rest, keep_origin=True)

    def _in_order(self, source: Iterator[Frame | Landmarks]) -> Iterator[Frame | Landmarks]:
        """A source that fails ends like any other, so that what it gave is not lost."""
        last, kinds = -np.inf, set()
        try:
            for item in source:
                kinds.add(type(item))
                if kinds not in ({Frame}, {Landmarks}):
                    raise LipcueError("give each image as a Frame(time, image), or else Landmarks")
                times = [item.time] if isinstance(item, Frame) else item.times
                if not (np.diff(times, prepend=last) > 0).all():
                    raise LipcueError(f"time does not rise after {last} s; give frames in order")
                if len(times):
                    last = times[-1]
                    yield Clip.of([item]).frames[0] if isinstance(item, Frame) else item
        except LipcueError as error:
            self._failure = error

    def _held(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        from lipcue.video.reader import reduced

        for frame in frames:
            self._frames.append(reduced(frame, min(frame.size) / _HELD_ROWS))
            yield self._frames[-1]

    def _guess(self) -> str:
        sentence = self._cutter.so_far()
        piece = (
            None if sentence is None else self._front_end.measured(sentence, Replay(self._frames))
        )
        return " ".join(self._recogniser.so_far(piece)) if isinstance(piece, Features) else ""

    def _finished(self, sentences: Iterable[Track], now: Caption) -> Iterator[Caption]:
        recogniser = self._recogniser
        for sentence in sentences:
            heard = recogniser.hear(self._front_end.measured(sentence, Replay(self._frames)))
            misfit = recogniser.misfit_of([heard])
            if heard.reading and heard.reading.is_of_a_stranger and not heard.doubt:
                self._recent.append(heard)
                misfit = misfit or recogniser.misfit_of(self._recent)
            spans = self._pop_spans(heard.end)
            if misfit:
                yield replace(now, is_final=True, misfit=misfit)
            elif words := mark_unobserved_spans(recogniser.to_read(heard), spans):
                yield _make_final_caption(now, words)
        if self._pending_spans and self._cutter.so_far() is None:
            yield _make_final_caption(now, mark_unobserved_spans([], self._pop_spans(np.inf)))


def _make_final_caption(now: Caption, words: Sequence[Segment]) -> Caption:
    text = " ".join(word.label for word in words)
    return replace(now, text=text, is_final=True, words=words)
