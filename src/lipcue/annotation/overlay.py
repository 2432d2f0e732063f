"""Draws each cue on the frames in which it is made."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence

from lipcue.annotation.annotation import SeenCue
from lipcue.data.frames import Frame
from lipcue.video.overlay import write_text

_MOVING, _HELD = (200, 200, 200), (0, 255, 0)


def with_cues(frames: Iterable[Frame], cues: Sequence[SeenCue]) -> Iterator[Frame]:
    """A cue's name is grey while the hand moves to it, and green from its target on."""
    starts = [cue.start for cue in cues]
    for frame in frames:
        number = bisect_right(starts, frame.time)
        if number and frame.time < (cue := cues[number - 1]).end:
            text = f"cue {number}: shape {cue.shape}, {cue.position} ({cue.confidence:.2f})"
            write_text(frame.image, text, 1, _HELD if frame.time >= cue.target else _MOVING)
        yield frame
