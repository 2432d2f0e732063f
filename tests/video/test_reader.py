import shutil
import tracemalloc
import wave
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from lipcue.core.errors import UtteranceError
from lipcue.data.frames import Frame, Replay
from lipcue.data.recordings import Command
from lipcue.features.audio import SAMPLE_RATE, mfcc, read_sound
from lipcue.video.reader import read_frames
from lipcue.video.writer import write_video

STEP = 8  # grey levels from one numbered picture to the next


def picture(number, size=(32, 48)):
    return np.full((*size, 3), STEP * number % 256, np.uint8)


def numbers(frames):
    return [round(frame.image.mean() / STEP) for frame in frames]


def encode(path, images, stamps=None, codec="mjpeg", prepare=lambda stream: None):
    """Writes without lipcue's writer. `stamps` count hundredths of a second."""
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=25)
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        prepare(stream)
        for index, image in enumerate(images):
            for packet in stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")):
                if stamps:
                    packet.time_base = Fraction(1, 100)
                    packet.pts = packet.dts = stamps[index]
                file.mux(packet)
        file.mux(stream.encode())
    return path


def test_variable_frame_rate_keeps_its_times_and_is_resampled(tmp_path):
    path = encode(tmp_path / "v.mkv", [picture(n) for n in range(5)], [0, 2, 4, 15, 20])
    assert [frame.time for frame in read_frames(path)] == [0, 0.02, 0.04, 0.15, 0.2]
    assert numbers(Replay(read_frames(path)).at(np.arange(6) / 25)) == [0, 2, 2, 3, 3, 4]


@pytest.mark.parametrize("seed", range(20))
def test_resampling_takes_the_nearest_frame(seed):
    rng = np.random.default_rng(seed)
    times, fps = np.cumsum(rng.uniform(0.005, 0.1, 25)), rng.choice([25, 29.97, 50, 100])
    replay = Replay(Frame(time, picture(n)) for n, time in enumerate(times))
    wanted = np.sort(rng.uniform(0, times[-1] + 0.1, round(fps)))
    frames = [*replay.at(wanted[:9]), *replay.at(wanted[9:])]
    assert [frame.time for frame in frames] == pytest.approx(wanted)
    nearest = np.abs(times - wanted[:, None]).min(axis=1)
    assert np.abs(times[numbers(frames)] - wanted) == pytest.approx(nearest, abs=2e-4)


def test_repeated_timestamps_become_increasing_and_cause_no_drift(tmp_path):
    path = encode(tmp_path / "v.mkv", [picture(n) for n in range(6)], [0, 4, 4, 4, 16, 20])
    assert [frame.time for frame in read_frames(path)] == [0, 0.04, 0.08, 0.12, 0.16, 0.2]


def test_time_goes_on_where_two_files_were_joined(tmp_path):
    part = encode(tmp_path / "part.ts", [picture(n) for n in range(10)], codec="mpeg2video")
    (tmp_path / "both.ts").write_bytes(part.read_bytes() * 2)
    times = [frame.time for frame in read_frames(tmp_path / "both.ts")]
    assert times == pytest.approx(np.arange(20) / 25)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_pictures_are_turned_as_a_player_turns_them(tmp_path, quarter_turns, mirrored):
    stored = picture(0)
    stored[:16, :16] = 255

    def prepare(stream):
        stream.set_display_rotation(90 * quarter_turns, hflip=mirrored)

    [frame] = read_frames(encode(tmp_path / "v.mov", [stored], prepare=prepare))
    shown = np.rot90(stored, quarter_turns)
    np.testing.assert_allclose(frame.image, shown[:, ::-1] if mirrored else shown, atol=8)


def test_wide_pixels_are_made_square(tmp_path):
    def prepare(stream):
        stream.cctx.sample_aspect_ratio = Fraction(4, 3)

    [frame] = read_frames(encode(tmp_path / "v.mov", [picture(1)], prepare=prepare))
    assert frame.size == (64, 32)


def test_a_cut_file_gives_what_it_holds_with_a_warning(tmp_path, caplog):
    path = encode(tmp_path / "v.mkv", [picture(n) for n in range(30)])
    assert len(list(read_frames(path))) == 30
    assert not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    found = numbers(read_frames(path))
    assert 5 < len(found) < 25
    assert found == list(range(len(found)))
    assert "of the declared 1.20 s" in caplog.text


def test_frames_after_a_damaged_one_keep_their_times(tmp_path, caplog):
    path = encode(tmp_path / "v.mov", [picture(n) for n in range(8)])
    with av.open(str(path)) as file:
        start, size = [(packet.pos, packet.size) for packet in file.demux()][3]
    content = bytearray(path.read_bytes())
    content[start : start + size] = bytes(size)
    path.write_bytes(content)
    frames = list(read_frames(path))
    assert numbers(frames) == [round(frame.time * 25) for frame in frames] == [0, 1, 2, 4, 5, 6, 7]
    assert "1 damaged" in caplog.text


@pytest.mark.parametrize("content", [b"", b"not a video"])
def test_a_file_that_is_no_video_is_named(tmp_path, content):
    (tmp_path / "v.mp4").write_bytes(content)
    with pytest.raises(UtteranceError, match=r"v\.mp4: cannot be opened"):
        list(read_frames(tmp_path / "v.mp4"))


def test_images_go_by_number_and_a_missing_one_delays_nothing(tmp_path):
    for number in (8, 9, 10, 12):
        cv2.imwrite(str(tmp_path / f"take2_é {number}.PNG"), picture(number))
    (tmp_path / "take2_é 11.png").write_bytes(b"")
    (tmp_path / "notes 1.txt").write_text("")
    frames = list(read_frames(tmp_path, 50))
    assert numbers(frames) == [8, 9, 10, 12]
    assert [frame.time for frame in frames] == [0, 0.02, 0.04, 0.08]


def test_a_folder_must_hold_one_recording(tmp_path):
    with pytest.raises(UtteranceError, match="no frame"):
        list(read_frames(tmp_path))
    for name in ("a1.png", "b1.png"):
        cv2.imwrite(str(tmp_path / name), picture(0))
    with pytest.raises(UtteranceError, match="same number"):
        list(read_frames(tmp_path, 50))


def test_memory_does_not_grow_with_the_length(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = type(tmp_path)("10:30 é $x.mp4")
    write_video(path, (Frame(n / 50, picture(n, (96, 128))) for n in range(400)))
    tracemalloc.start()
    count = sum(1 for _ in Replay(read_frames(path)).at(np.arange(400) / 50))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 400
    assert peak < 20 * picture(0, (96, 128)).nbytes


def beep(rate):
    """One second, silent but for a tone from 0.4 to 0.6 s."""
    time = np.arange(rate) / rate
    return 0.5 * np.sin(2 * np.pi * 1000 * time) * (np.abs(time - 0.5) < 0.1)


def loud_span(samples):
    return np.flatnonzero(np.abs(samples) > 0.25)[[0, -1]] / SAMPLE_RATE


@pytest.fixture
def stereo_wav(tmp_path):
    with wave.open(str(tmp_path / "a b.wav"), "wb") as file:
        file.setparams((2, 2, 44100, 0, "NONE", ""))
        file.writeframes(np.repeat(beep(44100) * 32767, 2).astype("<i2").tobytes())
    return tmp_path / "a b.wav"


def test_a_videos_sound_keeps_step_with_its_pictures(tmp_path):
    frames = (Frame(n / 25, picture(n)) for n in range(25))
    write_video(tmp_path / "v.mp4", frames, (beep(22050), 22050))
    assert next(read_frames(tmp_path / "v.mp4")).time == 0
    assert loud_span(read_sound(tmp_path / "v.mp4")) == pytest.approx([0.4, 0.6], abs=0.003)


@pytest.mark.parametrize("entry", ["{}", "cat '{}' |", "sox '{}' -t wav -r 8000 - |"])
def test_wav_scp_entries(stereo_wav, entry):
    if entry.startswith("sox") and not shutil.which("sox"):
        pytest.skip("sox is not installed")
    source = Command(entry.format(stereo_wav)) if entry.endswith("|") else stereo_wav
    assert loud_span(read_sound(source)) == pytest.approx([0.4, 0.6], abs=0.003)


def test_missing_sound_is_explained(tmp_path):
    with pytest.raises(UtteranceError, match="no sound"):
        read_sound(encode(tmp_path / "v.mov", [picture(0)]))
    with pytest.raises(UtteranceError, match="failed: broken"):
        read_sound(Command("{ echo broken >&2; false; } | cat |"))
    with pytest.raises(UtteranceError, match="gave no sound"):
        read_sound(Command("echo text |"))


def test_mfcc_frames_know_their_times():
    features = mfcc(beep(SAMPLE_RATE))
    energy = features.streams["audio"][:, 0]
    assert features.streams["audio"].shape == (100, 13)
    assert features.times[energy > energy.mean()].mean() + 0.005 == pytest.approx(0.5, abs=0.002)
