"""No message repeats any part of a URL except its scheme, host and port."""

import errno
import pickle
import random
import string
from pathlib import Path

import pytest

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import InputFileError
from lipcue.core.urls import redact_url, redact_urls

URL = "https://user:hunter2@127.0.0.1:9/hunter2/a,b.mp4?token=hunter2"


@pytest.mark.parametrize(
    ("location", "expected"),
    [
        (URL, "https://127.0.0.1:9"),
        (str(Path("/data", URL)), "https://127.0.0.1:9"),
        ("RTSP://admin:p@ss word@[::1]:554", "RTSP://[::1]:554"),
        ("rtmp://host/live/stream-key", "rtmp://host"),
        ("http://user:slash/in@password@host/", "http://..."),
        ("take:/10:30 a@b.mp4", "take:/10:30 a@b.mp4"),
    ],
)
def test_redact_url_keeps_only_the_host(location, expected):
    assert redact_url(location) == expected


def test_no_password_character_defeats_redaction():
    rng = random.Random(0)
    for _ in range(500):
        separator = "".join(rng.choices(string.punctuation + " ", k=3))
        url = f"http://user:left{separator}right@host/path"
        for location in (url, Path(url)):
            message = str(LipcueError(fault(location, None, "failed", "retry")))
            assert message in ("http://host: failed; retry", "http://...: failed; retry")


def test_redact_urls_keeps_the_surrounding_text():
    message = f"cannot open '{URL}', or {URL}; retry"
    expected = "cannot open 'https://127.0.0.1:9', or https://127.0.0.1:9; retry"
    assert redact_urls(message) == expected
    assert str(pickle.loads(pickle.dumps(LipcueError(message)))) == expected


def test_command_given_a_url_shows_the_host_and_suggests_live(lipcue, tmp_path):
    stderr = lipcue("overlay", URL, "out.mp4", fails=True, cwd=tmp_path).stderr
    assert "https://127.0.0.1:9: " in stderr
    assert "lipcue live" in stderr
    assert "hunter2" not in stderr
    assert not list(tmp_path.iterdir())


def test_missing_file_error_keeps_its_arguments_through_pickle():
    error = pickle.loads(pickle.dumps(InputFileError(errno.ENOENT, "No such file", "a.txt")))
    assert (error.errno, error.filename) == (errno.ENOENT, "a.txt")
