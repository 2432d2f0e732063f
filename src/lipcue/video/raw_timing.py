"""Timestamps for raw video, such as MJPEG or an H.264 elementary stream, which has none."""

import logging
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from itertools import chain
from queue import Full, Queue

import av
from av.container import InputContainer

from lipcue.core.errors import UtteranceError, fault

TIME_BASE_SECONDS = Fraction(1, 1_000_000)
# Packets that were buffered while the stream was opened arrive in a burst within this time.
_SETTLING_SECONDS = 0.3
_CALIBRATION_SECONDS = 1.0
_MAX_CAMERA_FPS = 130.0
_MAX_BUFFERED_PACKET_COUNT = 600
_MIN_FRAME_INTERVAL_SECONDS = 0.001
_RATE_TOLERANCE_FRACTION = 0.08
_MAX_REAL_TIME_RATIO = 1.5  # of the arrival rate to the stated one; above it, a file is being sent
_POLL_SECONDS = 0.1
_RATE_HINT = "specify it with --source-fps"

log = logging.getLogger(__name__)
type _TimedPacket = tuple[float, av.Packet[av.VideoStream]]


def has_timestamps(container: InputContainer) -> bool:
    """Return False for formats whose timestamps FFmpeg makes up, at 25 fps by default."""
    name, flags = container.format.name, av.format.Flags(container.format.flags)
    is_image_sequence = name.endswith("_pipe") or name == "image2pipe"
    return not is_image_sequence and av.format.Flags.no_timestamps not in flags


def assign_timestamps(
    packets: Iterator[av.Packet[av.VideoStream]],
    name: str,
    source_fps: float | None,
    stated_fps: float | None,
    is_live: bool,
) -> Generator[av.Packet[av.VideoStream]]:
    """Set each packet's `dts`, in `TIME_BASE_SECONDS`.

    The user's `source_fps` has priority. Otherwise a live source is timed by arrival, and a file
    by `stated_fps`, the rate in the codec's headers. If no rate is known, `UtteranceError` is
    raised at the second frame.
    """
    if is_live and not source_fps:
        timed_packets = _time_by_arrival(packets, name, stated_fps)
    else:
        timed_packets = _time_by_rate(packets, name, source_fps or stated_fps)
    with closing(timed_packets):
        for seconds, packet in timed_packets:
            if packet.size:  # an empty packet flushes the decoder
                packet.pts = packet.dts = round(seconds / TIME_BASE_SECONDS)
            yield packet


def _time_by_rate(
    packets: Iterable[av.Packet[av.VideoStream]], name: str, fps: float | None
) -> Generator[_TimedPacket]:
    for index, packet in enumerate(packets):
        if index and packet.size and not fps:
            message = "this raw video has no timestamps and states no frame rate"
            raise UtteranceError(fault(name, None, message, _RATE_HINT))
        yield index / (fps or 1), packet


def _time_by_arrival(
    packets: Iterator[av.Packet[av.VideoStream]], name: str, stated_fps: float | None
) -> Generator[_TimedPacket]:
    """Measure the arrival rate, and use `stated_fps` if it agrees or the data is not real-time."""
    with closing(_record_arrivals(packets)) as arrivals:
        initial_arrivals, arrival_fps = _measure_arrival_rate(arrivals)
        if arrival_fps is None or (stated_fps and _is_stated_rate_valid(stated_fps, arrival_fps)):
            all_packets = (packet for _, packet in chain(initial_arrivals, arrivals))
            yield from _time_by_rate(all_packets, name, stated_fps)
            return
        log.info(
            "%s has no timestamps, so frames are timed by arrival, now at %.3g fps; "
            "if it is not sent in real time, specify its rate with --source-fps",
            name,
            arrival_fps,
        )
        yield from _time_by_rate((packet for _, packet in initial_arrivals), name, arrival_fps)
        seconds = (len(initial_arrivals) - 1) / arrival_fps
        origin = initial_arrivals[-1][0] - seconds
        for arrival_time, packet in arrivals:
            seconds = max(arrival_time - origin, seconds + _MIN_FRAME_INTERVAL_SECONDS)
            yield seconds, packet


def _is_stated_rate_valid(stated_fps: float, arrival_fps: float) -> bool:
    ratio = arrival_fps / stated_fps
    return abs(ratio - 1) < _RATE_TOLERANCE_FRACTION or ratio > _MAX_REAL_TIME_RATIO


def _measure_arrival_rate(
    arrivals: Iterator[_TimedPacket],
) -> tuple[list[_TimedPacket], float | None]:
    """Return the first `arrivals` and their rate in fps, or None if no camera would send so."""
    initial_arrivals: list[_TimedPacket] = []
    settled_times: list[float] = []
    for arrival_time, packet in arrivals:
        initial_arrivals.append((arrival_time, packet))
        if len(initial_arrivals) >= _MAX_BUFFERED_PACKET_COUNT:
            return initial_arrivals, None
        if packet.size and arrival_time - initial_arrivals[0][0] > _SETTLING_SECONDS:
            settled_times.append(arrival_time)
            if arrival_time - settled_times[0] >= _CALIBRATION_SECONDS:
                break
    duration = settled_times[-1] - settled_times[0] if settled_times else 0
    if duration < _SETTLING_SECONDS:
        return initial_arrivals, None
    fps = (len(settled_times) - 1) / duration
    return initial_arrivals, fps if fps <= _MAX_CAMERA_FPS else None


def _record_arrivals(packets: Iterator[av.Packet[av.VideoStream]]) -> Generator[_TimedPacket]:
    """Yield each packet with its arrival time, read by a thread that the consumer cannot delay."""
    queue = Queue[_TimedPacket | Exception | None](_MAX_BUFFERED_PACKET_COUNT)
    is_closed = threading.Event()

    def enqueue_item(item: _TimedPacket | Exception | None) -> bool:
        while not is_closed.is_set():
            with suppress(Full):
                queue.put(item, timeout=_POLL_SECONDS)
                return True
        return False

    def read_packets() -> None:
        try:
            all(enqueue_item((time.monotonic(), packet)) for packet in packets)
        except Exception as error:
            enqueue_item(error)
        enqueue_item(None)

    thread = threading.Thread(target=read_packets, daemon=True)
    thread.start()
    try:
        while (item := queue.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item
    finally:
        is_closed.set()
        thread.join()  # the container must not be closed during a read
