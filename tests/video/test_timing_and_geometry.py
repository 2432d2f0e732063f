"""Frame times and aspect ratios come from the source: raw video, cameras, and changing sizes."""

import errno
import http.server
import io
import logging
import os
import sys
import threading
import time
from contextlib import suppress
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import lipcue as api
from lipcue.data.landmarks import UntimedFiles
from lipcue.video import raw_timing
from lipcue.video.camera_options import CameraOptions
from lipcue.video.reader import read_frames


def draw_square(width, height, pixel_aspect_ratio=1):
    """Return an image with a centred white region that is square when displayed."""
    image = np.zeros((height, width, 3), np.uint8)
    half_height = min(width, height) // 4
    half_width = round(half_height / pixel_aspect_ratio)
    x, y = width // 2, height // 2
    image[y - half_height : y + half_height, x - half_width : x + half_width] = 255
    return image


def measure_aspect_ratio(frame):
    _, _, width, height = cv2.boundingRect((frame.image[..., 1] > 128).astype(np.uint8))
    return width / height


def encode_video(container_format, codec, image, frame_count=6, pixel_aspect_ratio=1, **options):
    """Return the bytes of a 10 fps video that repeats `image`."""
    buffer = io.BytesIO()
    with av.open(buffer, "w", format=container_format) as container:
        stream = container.add_stream(codec, rate=10, options=options)
        stream.cctx.height, stream.cctx.width = image.shape[:2]
        stream.cctx.pix_fmt = {"mjpeg": "yuvj420p", "png": "rgb24"}.get(codec, "yuv420p")
        stream.cctx.sample_aspect_ratio = Fraction(pixel_aspect_ratio)
        for _ in range(frame_count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    return buffer.getvalue()


@pytest.mark.parametrize("options", [{}, {"flags": "+ildct+ilme"}], ids=["frames", "interlaced"])
def test_changes_of_size_and_pixel_aspect_ratio_do_not_distort(tmp_path, options):
    modes = [(256, 144, 1), (144, 256, 1), (320, 240, 1), (128, 144, 2), (128, 144, 1)]
    (tmp_path / "video.ts").write_bytes(
        b"".join(
            encode_video("mpegts", "libx264", draw_square(*mode), 6, mode[2], **options)
            for mode in modes
        )
    )
    frames = list(read_frames(tmp_path / "video.ts"))
    assert [frame.size for frame in frames] == [(256, 144)] * 30
    assert list(map(measure_aspect_ratio, frames)) == pytest.approx([1] * 30, abs=0.06)


def test_rotation_metadata_applies_from_the_frame_where_it_changes(tmp_path):
    """Each JPEG has an Exif orientation: 1 is upright, and 3 is rotated by 180 degrees."""
    image = draw_square(64, 48)
    image[:8] = 255
    content = b""
    for orientation, stored_image in ((1, image), (3, image[::-1, ::-1]), (1, image)):
        exif = b"Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0%c" % orientation + bytes(6)
        jpeg = cv2.imencode(".jpg", stored_image)[1].tobytes()
        content += jpeg[:2] + b"\xff\xe1\0%c" % (len(exif) + 2) + exif + jpeg[2:]
    (tmp_path / "video.mjpeg").write_bytes(content)
    frames = read_frames(tmp_path / "video.mjpeg", source_fps=10)
    assert [frame.image[:6].mean() > 200 for frame in frames] == [True] * 3


@pytest.mark.parametrize("seed", range(3))
def test_images_of_mixed_sizes_are_not_distorted(tmp_path, seed):
    sizes = np.random.default_rng(seed).integers(200, 400, (5, 2)).tolist()
    for index, size in enumerate(sizes):
        cv2.imwrite(str(tmp_path / f"{index}.png"), draw_square(*size))
    frames = list(read_frames(tmp_path, 25))
    assert [list(frame.size) for frame in frames] == sizes[:1] * 5
    assert list(map(measure_aspect_ratio, frames)) == pytest.approx([1] * 5, abs=0.04)


@pytest.mark.parametrize(
    ("container_format", "codec", "options"),
    [
        ("mjpeg", "mjpeg", {}),
        ("image2pipe", "png", {}),
        ("hevc", "libx265", {"x265-params": "log-level=none:vui-timing-info=0"}),
    ],
)
def test_raw_file_without_a_rate_requires_source_fps(tmp_path, container_format, codec, options):
    path = tmp_path / "video.raw"
    path.write_bytes(encode_video(container_format, codec, draw_square(64, 64), 12, **options))
    with pytest.raises(api.LipcueError, match=r"video\.raw: .*no frame rate.*--source-fps"):
        list(read_frames(path, image_fps=50))
    times = [frame.time for frame in read_frames(path, source_fps=12.5)]
    assert times == pytest.approx(np.arange(12) / 12.5)


def open_pipe(tmp_path, content, source_fps=None):
    """Return a `Source` for a named pipe to which `content` is written all at once."""
    os.mkfifo(path := tmp_path / "pipe")
    threading.Thread(target=path.write_bytes, args=(content,), daemon=True).start()
    return api.Source(str(path), api.RecordingOptions(untimed=UntimedFiles(source_fps)))


def test_raw_h264_is_timed_by_the_rate_in_its_headers(tmp_path):
    content = encode_video("h264", "libx264", draw_square(64, 48), 12)
    (tmp_path / "video.h264").write_bytes(content)
    for frames in (read_frames(tmp_path / "video.h264"), open_pipe(tmp_path, content)):
        assert [frame.time for frame in frames] == pytest.approx(np.arange(12) / 10)


@pytest.mark.parametrize("container_format", ["mjpeg", "mpjpeg"])
@pytest.mark.parametrize("source_fps", [None, 15])
def test_mjpeg_piped_faster_than_real_time_requires_source_fps(
    tmp_path, source_fps, container_format
):
    content = encode_video(container_format, "mjpeg", draw_square(64, 48))
    source = open_pipe(tmp_path, content, source_fps)
    if source_fps:
        assert [frame.time for frame in source] == pytest.approx(np.arange(6) / 15, abs=1e-5)
    else:
        with pytest.raises(api.LipcueError, match="--source-fps"):
            list(source)


@pytest.mark.parametrize(("stated_fps", "expected_fps"), [(None, 10), (25, 10), (10.5, 10.5)])
def test_arrival_times_ignore_the_initial_burst_and_keep_gaps(
    monkeypatch, stated_fps, expected_fps
):
    send_times = np.r_[0:40, 60:80] / 10
    arrivals = [(max(seconds, 1.2), av.Packet(b"frame")) for seconds in send_times]
    monkeypatch.setattr(raw_timing, "_record_arrivals", lambda _: (item for item in arrivals))
    packets = raw_timing.assign_timestamps(iter([]), "camera", None, stated_fps, is_live=True)
    times = [float(packet.dts * raw_timing.TIME_BASE_SECONDS) for packet in packets]
    expected_times = send_times if expected_fps == 10 else np.arange(60) / expected_fps
    assert times == pytest.approx(expected_times, abs=1e-5)


@pytest.mark.filterwarnings("error::av.UnusedOptionWarning")
def test_http_mjpeg_camera_is_timed_by_arrival_while_the_consumer_stalls(caplog, monkeypatch):
    fps, frame_count = 12, 44
    jpeg = cv2.imencode(".jpg", draw_square(64, 48))[1].tobytes()
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)

    class CameraHandler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
            self.end_headers()
            start_time = time.monotonic()
            for index in range(frame_count):
                time.sleep(max(0, start_time + index / fps - time.monotonic()))
                self.wfile.write(part + jpeg + b"\r\n")

    monkeypatch.setattr(raw_timing.log, "handlers", [caplog.handler])
    caplog.set_level(logging.INFO, raw_timing.log.name)
    times = []
    with http.server.HTTPServer(("127.0.0.1", 0), CameraHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with suppress(api.LipcueError):  # the camera disconnects at the end
            for frame in api.Source(f"http://user:secret@127.0.0.1:{server.server_port}/video"):
                time.sleep(0 if times else 1.5)
                times.append(frame.time)
    assert times == pytest.approx(np.arange(frame_count) / fps, abs=0.5)
    assert "timed by arrival" in caplog.text
    assert "secret" not in caplog.text


@pytest.fixture
def camera_requests(monkeypatch):
    """Mock a camera that offers only 25 fps, and return the options of each attempt to open it."""
    requests, open_container = [], av.open
    content = encode_video("matroska", "mjpeg", draw_square(64, 48))

    def open_camera(device, format, container_options):
        requests.append(container_options)
        default_rate = "ntsc" if format == "avfoundation" else "25"
        if container_options.get("framerate", default_rate) != "25":
            raise av.FFmpegError(errno.EIO, "Input/output error")
        return open_container(io.BytesIO(content))

    monkeypatch.setattr(av, "open", open_camera)
    return requests


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_camera_opens_at_its_own_rate(camera_requests, monkeypatch, platform):
    monkeypatch.setattr(sys, "platform", platform)
    assert next(iter(api.Source("0"))).size == (64, 48)


def test_camera_options_reach_the_driver(camera_requests, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    with pytest.raises(api.LipcueError, match="--camera-fps"):
        api.Source("0", camera_options=CameraOptions(60, "1280x720", "mjpeg"))
    expected = {"framerate": "60", "video_size": "1280x720", "input_format": "mjpeg"}
    assert camera_requests == [expected]
