"""A recording's file as a player opens it: which streams it takes, and how it counts their time."""

from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from lipcue.core.errors import UtteranceError, fault, reject_url

# These hold no recording, but the names of other files to open.
_PLAYLISTS = {"concat", "dash", "hls", "image2", "imf", "vobsub"}
RECORDING_FORMATS = ",".join(sorted(av.formats_available - _PLAYLISTS))
_LONGEST_SKIP = 10.0  # seconds, as in FFmpeg


def open_recording(path: Path) -> InputContainer:
    reject_url(path)
    try:
        # The prefix keeps a name with a colon from being taken for a URL.
        return av.open(f"file:{path}", container_options={"format_whitelist": RECORDING_FORMATS})
    except av.FFmpegError as error:
        problem = f"cannot be opened as a recording ({error.strerror})"
        raise UtteranceError(fault(path, None, problem, "check that it plays")) from None


def video_stream(recording: InputContainer) -> av.VideoStream | None:
    """The default one, and among equals the largest, as FFmpeg chooses. Cover art is no video."""
    still = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [s for s in recording.streams.video if s.cctx and not s.disposition & still]
    return max(streams, key=lambda s: (_is_default(s), s.cctx.width * s.cctx.height), default=None)


def audio_stream(recording: InputContainer) -> av.AudioStream | None:
    """The default one, and among equals the one with most channels."""
    streams = [stream for stream in recording.streams.audio if stream.cctx]
    return max(streams, key=lambda s: (_is_default(s), s.cctx.layout.nb_channels), default=None)


def _is_default(stream: av.VideoStream | av.AudioStream) -> bool:
    return bool(stream.disposition & Disposition.default)


def declared_seconds(recording: InputContainer) -> float:
    """Zero where the header does not say, or may count a break or a late start of its clock."""
    if _may_jump(recording) or (recording.start_time or 0) > av.time_base:
        return 0.0
    stream = video_stream(recording)
    if stream and stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return (recording.duration or 0) / av.time_base


def _may_jump(recording: InputContainer) -> bool:
    """MPEG's streams can be joined end to end, each with a clock of its own."""
    return av.format.Flags.ts_discont in av.format.Flags(recording.format.flags)


class Clock:
    """Turns one stream's timestamps into seconds from the start of the recording."""

    def __init__(self, recording: InputContainer) -> None:
        self._origin = (recording.start_time or 0) / av.time_base
        self._longest_skip = _LONGEST_SKIP if _may_jump(recording) else float("inf")
        self._last = -float("inf")
        self._shift = 0.0  # what puts the present clock in step with the one before it

    def time_of(self, stamp: float | None, expected: float, slack: float) -> float:
        """A stamp that is missing, or `slack` or more too early, gives way to the expected time."""
        if stamp is None:
            return expected
        time, last, self._last = stamp - self._origin, self._last, stamp - self._origin
        if self._shift > 0 and time > expected - slack:  # it was one bad stamp, and no new clock
            self._shift = 0.0
        if time < last or time + self._shift - expected > self._longest_skip:
            self._shift = expected - time
        return time + self._shift if time + self._shift > expected - slack else expected
