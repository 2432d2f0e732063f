"""Decoding a container's video stream into timed frames, with the geometry that a player shows."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from itertools import chain, groupby
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.filter import Graph
from av.video.reformatter import VideoReformatter

from lipcue.core.arrays import Image
from lipcue.data.frames import TICK, Frame
from lipcue.video.container import Clock, declared_seconds, video_stream
from lipcue.video.raw_timing import TIME_BASE_SECONDS, assign_timestamps, has_timestamps

# These store only decoding timestamps, so FFmpeg guesses their presentation timestamps.
_FORMATS_WITHOUT_PTS = ("avi", "asf")
_YCGCO_COLOUR_SPACE = 8  # which FFmpeg's scaler cannot read
_FILTER_TIME_BASE_SECONDS = Fraction(1, 25)
_IDENTITY_DISPLAY_MATRIX: tuple[int, ...] = (1, 0, 0, 1)

log = logging.getLogger(__name__)


class _DecodedFrame(NamedTuple):
    time: float
    frame: av.VideoFrame
    pixel_aspect_ratio: float


def decode_frames(
    container: InputContainer,
    name: str,
    source_fps: float | None = None,
    is_live: bool = False,
    is_input_exhausted: Callable[[], bool] = lambda: False,
) -> Generator[Frame]:
    """Yield the frames with square pixels, rotated and mirrored as their metadata specifies.

    Their size may change. `source_fps` applies only to formats with no timestamps. A demuxing
    error ends a file with a warning, but is raised if `is_live`. FFmpeg reports the normal end of
    multipart JPEG as such an error, so there it is ignored if `is_input_exhausted()`.
    """
    if not (stream := video_stream(container)):
        return
    stream.cctx.thread_count = 1
    period = 1 / float(stream.guessed_rate or stream.average_rate or 25)
    packets = _demux_packets(container, stream, name, is_live, is_input_exhausted)
    stated_fps = float(stream.cctx.framerate or 0) or None
    is_retimed = not has_timestamps(container) and bool(source_fps or is_live or not stated_fps)
    if is_retimed:
        packets = assign_timestamps(packets, name, source_fps, stated_fps, is_live)
        period = 1 / source_fps if source_fps else period
    converter, display_matrix, time = VideoReformatter(), _IDENTITY_DISPLAY_MATRIX, 0.0
    with closing(packets):
        decoded_frames = _decode_packets(packets, container, stream, name, period, is_retimed)
        for time, frame, pixel_aspect_ratio in _filter_where_needed(decoded_frames):
            display_matrix = _get_display_matrix(frame) or display_matrix
            width = round(frame.width * pixel_aspect_ratio)
            image = converter.reformat(frame, width, format="rgb24", threads=1).to_ndarray()
            image = _apply_display_matrix(np.asarray(image, np.uint8), display_matrix)
            yield Frame(round(time, 6), image)
    if time > 0 and time + 3 * period < 0.98 * (declared := declared_seconds(container)):
        log.warning(
            "%s: only %.2f s of the declared %.2f s can be read", name, time + period, declared
        )


def _demux_packets(
    container: InputContainer,
    stream: av.VideoStream,
    name: str,
    is_live: bool,
    is_input_exhausted: Callable[[], bool],
) -> Generator[av.Packet[av.VideoStream]]:
    try:
        yield from container.demux(stream)
    except av.FFmpegError as error:
        if container.format.name == "mpjpeg" and is_input_exhausted():
            return
        if is_live:
            raise
        log.warning("%s: skipped the damaged end of the file (%s)", name, error.strerror)


def _decode_packets(
    packets: Iterable[av.Packet[av.VideoStream]],
    container: InputContainer,
    stream: av.VideoStream,
    name: str,
    period: float,
    is_retimed: bool,
) -> Iterator[_DecodedFrame]:
    """Skip damaged packets; later frames keep their timestamps.

    `period` is the nominal frame interval, which replaces a missing or invalid timestamp.
    `is_retimed` means that `packets` come from `assign_timestamps`.
    """
    uses_dts = is_retimed or container.format.name in _FORMATS_WITHOUT_PTS
    time_base = TIME_BASE_SECONDS if is_retimed else stream.time_base or 0
    first_ticks = None if is_retimed else 0  # frame reordering delays the first assigned timestamp
    clock, time, damaged_count = Clock(container), -period, 0
    # The container's ratio overrides the codec's, until the codec's changes.
    pixel_aspect_ratio, codec_ratio = float(stream.sample_aspect_ratio or 1), None
    for packet in packets:
        try:
            frames = packet.decode()
        except av.FFmpegError:
            damaged_count += 1
            continue
        for frame in frames:
            if frame.key_frame:  # the codec's ratio changes earlier, by the reordering delay
                previous_ratio, codec_ratio = codec_ratio, stream.cctx.sample_aspect_ratio or 1
                if previous_ratio not in (None, codec_ratio):
                    pixel_aspect_ratio = float(codec_ratio)
            ticks = frame.dts if uses_dts else frame.best_effort_timestamp
            first_ticks = (ticks or 0) if first_ticks is None else first_ticks
            timestamp = None if ticks is None else float((ticks - first_ticks) * time_base)
            time = clock.time_of(timestamp, time + period, period - TICK)
            yield _DecodedFrame(time, frame, pixel_aspect_ratio)
    if damaged_count:
        log.warning("%s: skipped %d damaged frames", name, damaged_count)


def _filter_where_needed(decoded_frames: Iterator[_DecodedFrame]) -> Iterator[_DecodedFrame]:
    """Deinterlace, and convert from YCgCo, from the first frame that needs it.

    A filter graph accepts one size and pixel format, so each run of those gets its own.
    """
    for _, run in groupby(
        decoded_frames, lambda item: (item.frame.width, item.frame.height, item.frame.format.name)
    ):
        for decoded in run:
            if decoded.frame.interlaced_frame or decoded.frame.colorspace == _YCGCO_COLOUR_SPACE:
                yield from _run_filter_graph(decoded.frame, chain([decoded], run))  # noqa: B031
            else:
                yield decoded


def _run_filter_graph(
    first_frame: av.VideoFrame, decoded_frames: Iterable[_DecodedFrame]
) -> Iterator[_DecodedFrame]:
    graph, pending_frames = Graph(), deque[_DecodedFrame]()
    width, height, pixel_format = first_frame.width, first_frame.height, first_frame.format
    filters = [
        graph.add_buffer(None, width, height, pixel_format, time_base=_FILTER_TIME_BASE_SECONDS),
        graph.add("bwdif", "mode=send_frame:deint=interlaced"),
    ]
    if first_frame.colorspace == _YCGCO_COLOUR_SPACE:
        filters.append(graph.add("colorspace", "all=bt709:iall=bt709:ispace=ycgco:fast=1"))
    graph.link_nodes(*filters, graph.add("buffersink")).configure()

    def pull_frames() -> Iterator[_DecodedFrame]:
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                frame = graph.vpull()
                yield pending_frames.popleft()._replace(frame=frame)

    for index, decoded in enumerate(decoded_frames):
        pending_frames.append(decoded)
        decoded.frame.pts, decoded.frame.time_base = index, _FILTER_TIME_BASE_SECONDS
        graph.vpush(decoded.frame)
        yield from pull_frames()
    graph.vpush(None)
    yield from pull_frames()


def _get_display_matrix(frame: av.VideoFrame) -> tuple[int, ...] | None:
    """Return a, b, c, d such that the point x, y is shown at ax + cy, bx + dy, if specified."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return None
    return tuple(np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].tolist())


def _apply_display_matrix(image: Image, display_matrix: tuple[int, ...]) -> Image:
    a, b, c, d = display_matrix
    if abs(b) > abs(a):
        image, a, d = np.asarray(cv2.transpose(image)), c, b
    if a < 0 or d < 0:
        image = np.asarray(cv2.flip(image, 0 if a > 0 else 1 if d > 0 else -1))
    return image
