import struct

import numpy as np
import pytest

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.htk import read_parameters, read_script, write_parameters
from lipcue.data.mlf import UNTIMED, mlf_lines, read_mlf

FRAMES = np.random.default_rng(0).normal(size=(7, 3)).astype(np.float32)
MFCC_0_D_A_T, COMPRESSED, CHECKSUM = 6 | 0x2000 | 0x300 | 0x8000, 0x400, 0x1000


def parameter_file(order, kind):
    count, size, body = len(FRAMES), 12, FRAMES.astype(f"{order}f4").tobytes()
    if kind & COMPRESSED:
        low, high = FRAMES.min(axis=0), FRAMES.max(axis=0)
        scale, bias = 2 * 32767 / (high - low), (high + low) * 32767 / (high - low)
        cells = np.round(scale * FRAMES - bias).astype(f"{order}i2")
        count, size = count + 4, 6
        body = np.array([scale, bias], f"{order}f4").tobytes() + cells.tobytes()
    checksum = b"\1\2" * bool(kind & CHECKSUM)
    return struct.pack(f"{order}iihH", count, 200_000, size, kind) + body + checksum


@pytest.mark.parametrize("order", "><")
@pytest.mark.parametrize("storage", [0, COMPRESSED, CHECKSUM, COMPRESSED | CHECKSUM])
def test_every_way_of_storing_parameters_is_read(tmp_path, order, storage):
    (tmp_path / "a").write_bytes(parameter_file(order, MFCC_0_D_A_T | storage))
    read = read_parameters(tmp_path / "a")
    np.testing.assert_allclose(read.frames, FRAMES, atol=1e-4)
    assert (read.frame_shift, read.has_deltas) == (0.02, True)


def test_parameters_are_written_big_endian_as_user(tmp_path):
    write_parameters(tmp_path / "a", FRAMES, 0.02)
    assert (tmp_path / "a").read_bytes() == parameter_file(">", 9)


@pytest.mark.parametrize(
    "content", [b"", b"text " * 9, parameter_file(">", 9)[:-4], parameter_file(">", 0)]
)
def test_a_file_of_no_features_is_named(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(LipcueError, match="HCopy"):
        read_parameters(tmp_path / "a")


def test_a_script_names_files_or_ranges_of_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_parameters(tmp_path / "a b.htk", FRAMES, 0.02)
    (tmp_path / "list").write_text('"a b.htk"\r\n\r\nc.htk=a b.htk[2,4]\r\nd=a b.htk[2,7]\r\n')
    entries = read_script(tmp_path / "list")
    assert np.array_equal(entries["a_b"].read().frames, FRAMES)
    assert np.array_equal(entries["c"].read().frames, FRAMES[2:5])
    with pytest.raises(LipcueError, match="it has 7 frames"):
        entries["d"].read()
    (tmp_path / "list").write_text("a b.htk\nmissing\n./a b.htk\n")
    with pytest.raises(LipcueError, match=r"(?s)list:2: there is no file.*list:3: a_b is also"):
        read_script(tmp_path / "list")


def mlf(tmp_path, text):
    (tmp_path / "a.mlf").write_text(f"#!MLF!#\n{text}\n")
    return read_mlf(tmp_path / "a.mlf")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("a", ("a", UNTIMED, UNTIMED)),
        ("2", ("2", UNTIMED, UNTIMED)),
        ("a -12.5", ("a", UNTIMED, UNTIMED)),
        ("200000 a", ("a", 0.02, UNTIMED)),
        ("0 200000 9", ("9", 0, 0.02)),
        ("0 200000 9 -51.2", ("9", 0, 0.02)),
        ("0\t200000 b -51.2 bonjour -3.0", ("b", 0, 0.02)),
        (r"0 200000 \303\251", ("é", 0, 0.02)),
        (r"0 200000 \'s", ("'s", 0, 0.02)),
        ('0 200000 "l\'eau"', ("l'eau", 0, 0.02)),
        ("0 200000 a\n///\n0 200000 b", ("a", 0, 0.02)),
    ],
)
def test_each_form_of_label_line(tmp_path, line, expected):
    assert mlf(tmp_path, f'"*/u1.lab"\n{line}\n.') == {"u1": [Segment(*expected)]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"*/u1.lab"\na\n"*/u2.lab"\nb\n.', "a.mlf:2: this entry never ends"),
        ('"*/u1.lab"\n0.0 0.25 a\n.', "a.mlf:3: the time 0.25"),
        ('"*/u1.lab"\na\n.\n"*" -> "labels"', "a.mlf:5: .*labels"),
    ],
)
def test_faults_in_an_mlf_are_placed(tmp_path, text, message):
    with pytest.raises(LipcueError, match=message):
        mlf(tmp_path, text)


def test_awkward_names_survive_an_mlf(tmp_path):
    random, letters = np.random.default_rng(0), [*"a29.'\"\\/é@#~-", "ɔ̃"]
    labels = [".", "///", *("".join(random.choice(letters, 1 + n % 3)) for n in range(200))]
    entries = {
        "é.1": [Segment(label, n / 4, (n + 1) / 4) for n, label in enumerate(labels)],
        "u2": [Segment(label, UNTIMED, UNTIMED) for label in labels],
        "u3": [],
    }
    assert mlf(tmp_path, "\n".join(mlf_lines(entries))) == entries
    assert (tmp_path / "a.mlf").read_bytes().isascii()
