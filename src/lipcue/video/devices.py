"""Frames from a camera, a network stream or a pipe."""

import errno
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from types import SimpleNamespace

import av
from av.container import InputContainer

from lipcue.core.errors import LipcueError, fault
from lipcue.data.frames import Frame
from lipcue.video.camera_options import CameraOptions
from lipcue.video.container import RECORDING_FORMATS
from lipcue.video.decoding import decode_frames
from lipcue.video.reader import letterbox_to_first_size

_TIMEOUT = 10.0  # seconds of silence, after which a stream is taken to be broken
_BRIEF_PROBE = {"analyzeduration": "500000"}  # microseconds; FFmpeg would hold back 5 s
# A stream may name other streams, as a playlist does, but no file of this machine.
_PROTOCOLS = "crypto,http,https,rtmp,rtmps,rtp,rtsp,rtsps,srt,srtp,tcp,tls,udp"
# AVFoundation opens a camera only at a rate that it offers, and cannot be asked for its default.
_AVFOUNDATION_RATES_FPS = (30, 29.97, 25, 60, 59.94, 50, 24, 20, 15, 10)
_CAMERA_FAULTS = {
    errno.ENOENT: (
        "no such camera",
        "plug it in, or try another number; `ls /dev/video*` lists them",
    ),
    errno.EBUSY: ("the camera is busy", "close the program that is using it"),
    errno.EACCES: ("no permission to use the camera", "join the group `video`, and log in again"),
}


def camera_frames(name: str, options: CameraOptions) -> Iterator[Frame]:
    """Open the camera whose number or device is `name`."""
    driver = "avfoundation" if sys.platform == "darwin" else "v4l2"
    device = f"/dev/video{int(name)}" if name.isdecimal() and driver == "v4l2" else name
    try:
        camera = _open_camera(device, driver, options)
    except av.FFmpegError as error:
        hint = "try another number, or another --camera-fps, --camera-size or --camera-format"
        default_error = (f"the camera cannot be opened ({error.strerror})", hint)
        raise LipcueError(
            fault(device, None, *_CAMERA_FAULTS.get(error.errno or 0, default_error))
        ) from None

    def frames() -> Iterator[Frame]:
        lost = ("the camera stopped", "check that it is still plugged in")
        yield from _until_broken(camera, device, None, *lost)
        raise LipcueError(fault(device, None, *lost))

    return frames()


def _open_camera(device: str, driver: str, options: CameraOptions) -> InputContainer:
    """Request only what `options` specifies, so that the camera keeps its own mode otherwise."""
    if driver == "avfoundation" and not options.camera_fps:
        *rates, last_rate = _AVFOUNDATION_RATES_FPS
        for fps in rates:
            with suppress(av.FFmpegError):
                return _open_camera(device, driver, replace(options, camera_fps=fps))
        options = replace(options, camera_fps=last_rate)
    requested = {
        "framerate": options.camera_fps,
        "video_size": options.camera_size,
        "input_format" if driver == "v4l2" else "pixel_format": options.camera_format,
    }
    container_options = {key: str(value) for key, value in requested.items() if value}
    return av.open(device, format=driver, container_options=container_options)


def stream_frames(url: str, name: str, source_fps: float | None) -> Iterator[Frame]:
    """`name` stands for the URL in messages."""
    options = _BRIEF_PROBE | {"protocol_whitelist": _PROTOCOLS}
    if url.lower().startswith("udp:"):
        options["overrun_nonfatal"] = "1"
    remedy = "check the address, and that the sender is running"
    try:
        stream = av.open(url, container_options=options, timeout=_TIMEOUT)
    except av.FFmpegError as error:
        problem = f"the stream cannot be opened ({_reason(error)})"
        raise LipcueError(fault(name, None, problem, remedy)) from None
    return _until_broken(stream, name, source_fps, "the stream broke off", remedy)


def piped_frames(file: io.BufferedReader, name: str, source_fps: float | None) -> Iterator[Frame]:
    remedy = "pipe a landmark table, or video in a form that streams, such as Matroska or MPEG-TS"
    options = _BRIEF_PROBE | {"format_whitelist": RECORDING_FORMATS}
    # Unlike `read`, `read1` does not wait for a whole buffer.
    readable = file if file.seekable() else SimpleNamespace(read=file.read1)
    try:
        pipe = av.open(readable, "r", container_options=options)
    except av.FFmpegError:
        raise LipcueError(fault(name, None, "no video or landmarks", remedy)) from None
    return _until_broken(
        pipe, name, source_fps, "the video broke off", remedy, lambda: not file.peek()
    )


def _until_broken(
    source: InputContainer,
    name: str,
    source_fps: float | None,
    problem: str,
    remedy: str,
    is_input_exhausted: Callable[[], bool] = lambda: False,
) -> Iterator[Frame]:
    frame = None
    frames = decode_frames(
        source, name, source_fps, is_live=True, is_input_exhausted=is_input_exhausted
    )
    with source, closing(frames):
        try:
            for frame in letterbox_to_first_size(frames):
                yield frame
        except av.FFmpegError as error:
            raise LipcueError(fault(name, None, f"{problem} ({_reason(error)})", remedy)) from None
    if frame is None:
        raise LipcueError(fault(name, None, "no frame can be read", remedy))


def _reason(error: av.FFmpegError) -> str:
    return f"nothing for {_TIMEOUT:g} s" if isinstance(error, av.ExitError) else str(error.strerror)
