"""Live captions, through files, pipes and a stream on this machine. No camera is used."""

import errno
import json
import os
import pty
import signal
import socket
import subprocess
import sys
import threading
import time
import tracemalloc
from contextlib import suppress
from dataclasses import replace
from itertools import count

import av
import numpy as np
import pytest
from filming import talk

import lipcue as api
from lipcue.data.landmarks import write_landmarks
from lipcue.features.regions import RegionFrontEnd, RegionOptions
from lipcue.hmm.training import MonophoneOptions
from lipcue.simulate.cuer import Cuer, perform
from lipcue.simulate.render import Look, render
from lipcue.video import devices
from lipcue.video.reader import read_frames
from lipcue.video.writer import write_video

STREAM, PARTS = talk(range(200, 203))


@pytest.fixture(scope="module")
def model(trained):
    return trained / "exp/tri"


@pytest.fixture(scope="module")
def expected(model):
    return [" ".join(api.Recogniser(model).symbols(part)) for part in PARTS]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    write_landmarks(file := tmp_path_factory.mktemp("talk") / "talk.csv", [STREAM])
    return file


def singly(stream):
    return (stream[number : number + 1] for number in range(len(stream)))


def start(*arguments, **options):
    command = [sys.executable, "-m", "lipcue", "live", *map(str, arguments)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, text=True, **pipes | options)


def test_sentences_grow_and_end_as_transcribe_gives_them(model, expected):
    recogniser = api.Recogniser(model)
    captions = list(api.captions(recogniser, singly(STREAM)))
    finals = [caption for caption in captions if caption.is_final]
    assert [caption.text for caption in finals] == expected
    assert [word for each in finals for word in each.words] == recogniser.transcribe(STREAM)
    for caption, part in zip(finals, PARTS, strict=True):
        assert 0 < caption.time - part.times[part.hand_seen][-1] < 1
    lengths = {len(each.text.split()) for each in captions if each.time < finals[0].time}
    assert len(lengths) > 4
    assert {each.hand_seen for each in captions} == {False, True}


def test_a_source_that_fails_keeps_its_last_sentence(model):
    def failing():
        yield from singly(STREAM[:120])
        raise api.LipcueError("unplugged")

    finals = []
    with pytest.raises(api.LipcueError, match="unplugged"):
        finals.extend(each for each in api.captions(api.Recogniser(model), failing()) if each.words)
    assert len(finals) == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [([STREAM[5:9], STREAM[:3]], "does not rise"), ([np.zeros((9, 9, 3), np.uint8)], "as a Frame")],
)
def test_what_is_not_frames_in_order_is_refused(model, source, message):
    with pytest.raises(api.LipcueError, match=message):
        list(api.captions(api.Recogniser(model), source))


def test_a_pipe_gets_each_sentence_before_the_next_is_sent(model, table, expected, tmp_path):
    header, *rows = table.read_text().splitlines(keepends=True)
    with start(model, "-", cwd=tmp_path) as live:
        live.stdin.writelines([header, *rows[: len(PARTS[0]) + 15]])
        live.stdin.flush()
        assert live.stdout.readline() == f"{expected[0]}\n"
        rest, errors = live.communicate("".join(rows[len(PARTS[0]) + 15 :]))
    assert (rest.splitlines(), errors, live.returncode) == (expected[1:], "", 0)
    assert not list(tmp_path.iterdir())


def test_subtitles_and_json_are_those_of_transcribe(model, table, lipcue):
    def live(*options):
        return lipcue("live", *options, model, "-", input=table.read_text()).stdout

    assert live("--format", "srt") == lipcue("transcribe", "--format", "srt", model, table).stdout
    lines = list(map(json.loads, live("--format", "json", "--partial", "true").splitlines()))
    whole = json.loads(lipcue("transcribe", "--format", "json", model, table).stdout)
    assert [word for line in lines if line["final"] for word in line["segments"]] == whole[
        "segments"
    ]
    assert any(line["text"] and line["hand"] for line in lines if not line["final"])


def test_a_terminal_shows_the_sentence_grow_and_ctrl_c_finishes_it(model, table):
    ours, theirs = pty.openpty()
    with start(model, table, stderr=theirs) as live:
        os.close(theirs)
        shown = b""
        while b"[face] [hand] \x1b[2m" not in shown or len(shown.rsplit(b"[2m")[-1].split()) < 3:
            shown += os.read(ours, 4096)
        live.send_signal(signal.SIGINT)
        with suppress(OSError):  # which is how a terminal ends
            while more := os.read(ours, 4096):
                shown += more
        printed = live.stdout.read()
    assert (live.returncode, printed.count("\n")) == (0, 1)
    assert b"[face] [no hand]" in shown
    assert b"Traceback" not in shown


def test_ctrl_c_ends_a_wait_for_input(model, table):
    with start(model, "-") as live:
        live.stdin.write(table.read_text())
        live.stdin.flush()
        live.stdout.readline()
        live.send_signal(signal.SIGINT)
        assert live.wait(20) == 0
        assert live.stderr.read() == ""


def test_a_stranger_is_refused_sentence_by_sentence(model, lipcue, tmp_path):
    trained = api.Model.read(model)
    strict = api.SearchOptions(calibration=replace(trained.calibration, least=(0, 0.9)))
    trained.with_search(trained.graph, strict).write(model := tmp_path / "strict")
    stranger = Cuer(seed=6, individuality=4, shape_lead=-200, speed=1.6)
    write_landmarks(tmp_path / "a.csv", [talk(range(2), stranger)[0]])
    table = (tmp_path / "a.csv").read_text()
    done = lipcue("live", model, "-", input=table, fails=True)
    assert (done.stdout, done.stderr.count("lipcue enrol")) == ("", 2)
    assert lipcue("live", "--misfit", "keep", model, "-", input=table).stdout.count("\n") == 2


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    """A model of the paper's regions, and a video of the two sentences that it was trained on."""
    folder, cuer, look = tmp_path_factory.mktemp("filmed"), Cuer(fps=25), Look(width=200)
    said = {"0": list("pasimu"), "1": list("lemupa")}
    films = [
        list(render(perform(cuer, 0, phones).landmarks, look, np.random.default_rng(0)))
        for phones in said.values()
    ]
    for key, frames in zip(said, films, strict=True):
        write_video(folder / f"{key}.mp4", iter(frames))
    images = (frame.image for frames in films for frame in [*frames, *frames[-1:] * 25])
    write_video(folder / "talk.mkv", (api.Frame(n / 25, image) for n, image in enumerate(images)))
    data = api.MemoryDataset(text=said, recordings={key: folder / f"{key}.mp4" for key in said})
    data = api.extract_features(data, RegionFrontEnd(RegionOptions(25, 4, "colour")))
    lang = api.Lang.of_phones("pasimule")
    api.train_gmm(data, lang, gaussians=27, options=MonophoneOptions(passes=4)).write(
        folder / "model"
    )
    return folder


@pytest.mark.slow
def test_video_comes_through_a_pipe_and_a_loopback_stream(filmed, lipcue):
    model, video, options = filmed / "model", filmed / "talk.mkv", ("--misfit", "keep")
    with subprocess.Popen(["cat", video], stdout=subprocess.PIPE) as sender:
        piped = lipcue("live", *options, model, "-", stdin=sender.stdout).stdout
    assert piped.count("\n") == 2
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with server.accept()[0] as connection:
                connection.sendall(video.read_bytes())

        threading.Thread(target=serve, daemon=True).start()
        url = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        assert lipcue("live", *options, model, url).stdout.count("\n") == 2


def test_frames_give_a_region_model_what_their_file_gives(filmed):
    recogniser = api.Recogniser(filmed / "model", misfit="keep")
    captions = api.captions(recogniser, read_frames(filmed / "talk.mkv"))
    heard = [word.label for caption in captions for word in caption.words]
    whole = {"all": recogniser.symbols(filmed / "talk.mkv")}
    assert api.score(whole, {"all": heard}).total.accuracy > 70


def test_a_slow_reader_loses_frames_and_not_time(filmed, monkeypatch):
    """On a clock of its own, by which each frame takes two and a half frames' time."""
    now = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.append(now.pop() + seconds + 1e-9))
    source, delays, times = api.Source(str(filmed / "talk.mkv")), [], []
    for frame in source:
        delays.append(now[0] - frame.time)
        times.append(frame.time)
        now[0] += 0.07
    assert source.dropped > len(times) / 2
    assert max(delays) < 0.5
    assert np.diff(times).max() < 0.15


def test_a_source_that_is_not_there_is_named_without_its_password(model, lipcue):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        errors = lipcue("live", model, f"http://me:secret@{address}/secret", fails=True).stderr
    assert f"http://{address}: the stream cannot be opened" in errors
    assert "secret" not in errors
    assert "no such file" in lipcue("live", model, "nothing.mp4", fails=True).stderr
    assert "no video or landmarks" in lipcue("live", model, "-", input="hi", fails=True).stderr


@pytest.mark.parametrize(
    ("number", "message"),
    [(errno.ENOENT, "no such camera"), (errno.EBUSY, "is busy"), (errno.EACCES, "no permission")],
)
def test_a_camera_that_cannot_be_opened_says_why(monkeypatch, number, message):
    def refuse(*arguments, **options):
        raise av.FFmpegError(number, os.strerror(number))

    monkeypatch.setattr(av, "open", refuse)
    with pytest.raises(api.LipcueError, match=message):
        api.Source("0")


def test_a_camera_that_is_unplugged_says_so(filmed, monkeypatch):
    def decode_frames(*arguments, **options):
        yield from (api.Frame(n / 30, np.zeros((8, 8, 3), np.uint8)) for n in range(3))
        raise av.FFmpegError(errno.ENODEV, "No such device")

    stand_in = av.open(str(filmed / "talk.mkv"))
    monkeypatch.setattr(av, "open", lambda *arguments, **options: stand_in)
    monkeypatch.setattr(devices, "decode_frames", decode_frames)
    with pytest.raises(api.LipcueError, match=r"camera stopped \(No such device\).*plugged in"):
        list(api.Source("0"))


def test_memory_does_not_grow_with_the_stream(model):
    def endless():
        for lap in count():
            yield replace(STREAM, times=STREAM.times + lap * len(STREAM) / 50)

    tracemalloc.start()
    sizes = []
    for caption in api.captions(api.Recogniser(model), endless()):
        sizes += [tracemalloc.get_traced_memory()[0]] * caption.is_final
        if len(sizes) == 30:
            break
    tracemalloc.stop()
    assert sizes[-1] - sizes[5] < STREAM.face.nbytes
