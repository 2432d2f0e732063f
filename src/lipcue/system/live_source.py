"""What `lipcue live` reads: a camera, a stream, standard input or a file, kept to its own pace."""

import io
import math
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, Full, Queue

from lipcue.core.errors import LipcueError, fault, one_file
from lipcue.core.urls import is_url, redact_url
from lipcue.data.frames import Frame
from lipcue.data.landmark_columns import contains_landmark_header
from lipcue.data.landmarks import (
    Landmarks,
    UntimedFiles,
    landmark_blocks,
    landmarks_as_they_come,
)
from lipcue.data.recordings import RecordingOptions
from lipcue.features.front_end import frames_of, holds_landmarks
from lipcue.video.camera_options import CameraOptions

Item = Frame | Landmarks  # of one frame
_QUEUED, _POLL = 8, 0.1  # items; seconds
# Once it is so late, it keeps only a frame in each _SPARSEST; once it is _TOO_LATE, none.
_LATE, _SPARSEST, _TOO_LATE = 0.25, 0.1, 1.0
_STANDARD_INPUT = "standard input"


class Source:
    """Iterate over it once, for frames or landmarks. It drops frames if you fall behind.

    `name` is a camera's number or device, a URL, - for standard input, or a file.
    `untimed_defaults` are a model's assumptions about landmark tables with no times or image size.
    """

    def __init__(
        self,
        name: str,
        recording_options: RecordingOptions = RecordingOptions(),
        camera_options: CameraOptions = CameraOptions(),
        untimed_defaults: UntimedFiles | None = None,
    ) -> None:
        self.dropped, self._is_stopped = 0, False
        self._recording_options, self._untimed_defaults = recording_options, untimed_defaults
        path = Path(name)
        self._is_file = name != "-" and not is_url(name) and (path.is_file() or path.is_dir())
        self.name = _STANDARD_INPUT if name == "-" else redact_url(name)
        with one_file(self.name):
            self._items = (
                self._open_file(path) if self._is_file else self._open_live(name, camera_options)
            )

    def _open_file(self, path: Path) -> Iterator[Item]:
        options = self._recording_options
        if not holds_landmarks(path):
            return frames_of(path, options, math.inf)
        untimed, defaults = options.untimed, self._untimed_defaults
        return _singly(landmark_blocks(path, untimed, defaults, hand_side=options.hand_side))

    def _open_live(self, name: str, camera_options: CameraOptions) -> Iterator[Item]:
        from lipcue.video import devices

        if is_url(name):
            return devices.stream_frames(
                name, self.name, self._recording_options.untimed.source_fps
            )
        if name.isdecimal() or name.startswith("/dev/video") or Path(name).is_char_device():
            return devices.camera_frames(name, camera_options)
        if name != "-" and not Path(name).is_fifo():
            remedy = "give a camera's number such as 0, a URL, - for standard input, or a file"
            raise LipcueError(fault(name, None, "no such file", remedy))
        return self._read_pipe(name)

    def _read_pipe(self, name: str) -> Iterator[Item]:
        from lipcue.video import devices

        # Not sys.stdin, whose lock a waiting thread would still hold as Python exits.
        file = open(0, "rb", closefd=False) if name == "-" else Path(name).open("rb")  # noqa: SIM115
        assert isinstance(file, io.BufferedReader)
        untimed, hand_side = self._recording_options.untimed, self._recording_options.hand_side
        if contains_landmark_header(file.peek().replace(b"\0", b"").decode("latin-1")):
            blocks = landmarks_as_they_come(
                Path(self.name), file, untimed, self._untimed_defaults, hand_side=hand_side
            )
            yield from _singly(blocks)
        else:
            yield from devices.piped_frames(file, self.name, untimed.source_fps)

    def stop(self) -> None:
        """Ends it as if it had run out. Any thread or signal handler may call this."""
        self._is_stopped = True

    def __iter__(self) -> Iterator[Item]:
        """Lateness counts from the last frame that had to be waited for, so clocks may drift."""
        origin, kept = None, 0.0  # the clock's reading at time 0; the last time that was kept
        for item, was_awaited in self._arrivals():
            moment = item.time if isinstance(item, Frame) else float(item.times[-1])
            if origin is not None and was_awaited and not self._is_file:
                origin = time.monotonic() - moment
            late = 0 if origin is None else time.monotonic() - origin - moment
            if self._is_file and origin is not None:
                self._wait_until(origin + moment)
            is_dropped = late > _TOO_LATE or (late > _LATE and moment - kept < _SPARSEST)
            if is_dropped and isinstance(item, Frame):
                self.dropped += 1
                continue
            yield item
            kept = moment
            if origin is None:  # not before, since the trackers load with the first frame
                origin = time.monotonic() - moment

    def _wait_until(self, due: float) -> None:
        while (early := due - time.monotonic()) > 0 and not self._is_stopped:
            time.sleep(min(early, _POLL))

    def _arrivals(self) -> Iterator[tuple[Item, bool]]:
        """A thread does the reading, since a read that waits cannot be interrupted."""
        queue = Queue[Item | LipcueError | None](_QUEUED)
        threading.Thread(target=self._read_into, args=(queue,), daemon=True).start()
        try:
            while not self._is_stopped:
                was_awaited = queue.empty()
                with suppress(Empty):
                    if (item := queue.get(timeout=_POLL)) is None:
                        return
                    if isinstance(item, LipcueError):
                        raise item
                    yield item, was_awaited
        finally:
            self.stop()

    def _read_into(self, queue: Queue[Item | LipcueError | None]) -> None:
        def put(item: Item | LipcueError | None) -> bool:
            while not self._is_stopped:
                with suppress(Full):
                    queue.put(item, timeout=_POLL)
                    return True
            return False

        try:
            with one_file(self.name):
                all(map(put, self._items))
        except LipcueError as error:
            put(error)
        finally:
            self._items = iter([])  # which lets go of the camera
            put(None)


def _singly(blocks: Iterator[Landmarks]) -> Iterator[Landmarks]:
    return (block[frame : frame + 1] for block in blocks for frame in range(len(block)))
