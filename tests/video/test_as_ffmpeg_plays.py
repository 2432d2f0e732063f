"""Frames, their times and the choice of stream, against FFmpeg's own programs."""

import json
import subprocess

import numpy as np
import pytest

from lipcue.core.errors import UtteranceError
from lipcue.features.audio import SAMPLE_RATE, read_sound
from lipcue.video.reader import duration, read_frames

pytestmark = pytest.mark.requires_program("ffmpeg")
PICTURES = "-f lavfi -i testsrc2=size=96x64:rate=25:duration=2"
H264 = "-c:v libx264 -bf 3 -x264-params b-adapt=0"
UNEVEN = "-vf select=lt(mod(n\\,7)\\,4) -fps_mode vfr"
FORMS = {
    **{f"h264.{kind}": H264 for kind in ("avi", "mp4", "mov", "mkv", "ts", "flv", "wmv")},
    **{f"mpeg4.{kind}": "-c:v mpeg4 -bf 2" for kind in ("avi", "mp4", "mkv")},
    **{f"mpeg2.{kind}": "-c:v mpeg2video -bf 2" for kind in ("mpg", "ts", "avi")},
    **{f"uneven.{kind}": f"{UNEVEN} {H264}" for kind in ("mp4", "mkv", "ts")},
    "uneven.avi": f"{UNEVEN} -c:v mjpeg",
    "wmv2.wmv": "-c:v wmv2",
    "vp8.webm": "-c:v libvpx",
    "hevc.mp4": "-c:v libx265 -x265-params log-level=none",
    "late.mkv": f"{H264} -output_ts_offset 100",
    "ntsc.mp4": f"{H264} -r 30000/1001",
}


def ffmpeg(arguments, folder):
    command = ["ffmpeg", "-v", "error", "-nostdin", *arguments.split()]
    return subprocess.check_output(command, cwd=folder)


def played(path, options=""):
    raw = ffmpeg(f"-i {path} {options} -fps_mode passthrough -f rawvideo -pix_fmt rgb24 -", None)
    return np.frombuffer(raw, np.uint8)


def difference(path, options=""):
    ours = np.concatenate([frame.image.ravel() for frame in read_frames(path)])
    return np.abs(ours.astype(int) - played(path, options)).mean()


def probed_times(path):
    entries = "frame=best_effort_timestamp_time:format=start_time"
    command = ["ffprobe", "-v", "error", "-select_streams", "v", "-of", "json", "-show_entries"]
    found = json.loads(subprocess.check_output([*command, entries, path]))
    times = [float(frame.get("best_effort_timestamp_time", "nan")) for frame in found["frames"]]
    return np.array(times) - float(found["format"].get("start_time", 0))


@pytest.mark.parametrize("name", FORMS)
def test_frames_and_times_are_ffmpegs(tmp_path, name):
    ffmpeg(f"{PICTURES} {FORMS[name]} {name}", tmp_path)
    ours = np.array([frame.time for frame in read_frames(tmp_path / name)])
    theirs = probed_times(tmp_path / name)
    theirs = np.where(np.isnan(theirs), ours[0] + np.arange(len(theirs)) / 25, theirs)
    assert ours == pytest.approx(theirs, abs=1e-3)
    assert difference(tmp_path / name) < 1
    assert duration(tmp_path / name) == pytest.approx(2, abs=0.15)


def test_a_cut_that_an_edit_list_hides_stays_hidden(tmp_path):
    ffmpeg(f"{PICTURES} {H264} whole.mp4", tmp_path)
    ffmpeg("-ss 0.6 -i whole.mp4 -c copy cut.mp4", tmp_path)
    assert next(read_frames(tmp_path / "cut.mp4")).time == 0
    assert difference(tmp_path / "cut.mp4") < 1


@pytest.mark.parametrize("order", ["tff", "bff"])
def test_interlaced_frames_are_not_combed(tmp_path, order):
    fields = (
        f"-vf fps=50,scroll=h=0.05,interlace={order} -flags +ilme+ildct -top {int(order == 'tff')}"
    )
    ffmpeg(f"{PICTURES} {fields} -c:v mpeg2video -q:v 2 a.mts", tmp_path)
    times = [frame.time for frame in read_frames(tmp_path / "a.mts")]
    assert times == pytest.approx(np.arange(50) / 25)
    assert (
        difference(tmp_path / "a.mts", "-vf bwdif=send_frame") < 1 < difference(tmp_path / "a.mts")
    )


@pytest.mark.parametrize(
    "streams",
    [
        "-map 1 -map 0 -disposition:0 0 -disposition:1 default a.mkv",
        "-map 0 -map 1 -disposition:0 0 -disposition:1 default a.mkv",
        "-map 1 -map 0 -disposition:0 0 -disposition:1 default a.mp4",
        "-map 1 -map 0 -c:v mpeg2video a.ts",
        "-map 1 -map 0 -c:v:1 png -frames:v:1 1 -disposition:1 attached_pic a.mp4",
    ],
)
def test_the_video_stream_is_the_one_that_ffmpeg_takes(tmp_path, streams):
    ffmpeg(f"{PICTURES} -f lavfi -i smptebars=size=32x32:duration=2 {streams}", tmp_path)
    assert difference(tmp_path / streams.split()[-1]) < 1


def test_the_sound_is_the_default_stream(tmp_path):
    sources = "-f lavfi -i anullsrc=d=1 -f lavfi -i sine=d=1"
    ffmpeg(f"{sources} -map 0 -map 1 -disposition:0 0 -disposition:1 default a.mkv", tmp_path)
    assert read_sound(tmp_path / "a.mkv").std() > 0.05


def test_a_jump_in_a_transport_streams_clock_takes_no_time(tmp_path):
    for name, offset in (("a", 0), ("b", 5000)):
        sound = "-f lavfi -i sine=d=2"
        ffmpeg(f"{PICTURES} {sound} -c:v mpeg2video -output_ts_offset {offset} {name}.ts", tmp_path)
    (tmp_path / "ab.ts").write_bytes(b"".join((tmp_path / f"{n}.ts").read_bytes() for n in "ab"))
    assert duration(tmp_path / "ab.ts") == pytest.approx(4, abs=0.1)
    assert len(read_sound(tmp_path / "ab.ts")) / SAMPLE_RATE == pytest.approx(4, abs=0.1)


def test_ycgco_is_shown_in_its_own_colours(tmp_path):
    """Luma 128 with no green or orange in it is grey; 32 of orange turns it from blue to red."""
    planes = "nullsrc=size=32x32:duration=0.2,format=yuv420p,geq=128:128:160"
    ffmpeg(f"-f lavfi -i {planes} -colorspace ycgco -qp 0 a.mp4", tmp_path)
    frames = list(read_frames(tmp_path / "a.mp4"))
    assert len(frames) == 5
    assert frames[0].image.mean(axis=(0, 1)) == pytest.approx([167, 130, 94], abs=4)


def test_a_playlist_does_not_pass_for_a_video(tmp_path):
    ffmpeg(f"{PICTURES} secret.mp4", tmp_path)
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile secret.mp4\n")
    assert len(played(tmp_path / "a.mp4"))
    with pytest.raises(UtteranceError, match="cannot be opened"):
        next(read_frames(tmp_path / "a.mp4"))
