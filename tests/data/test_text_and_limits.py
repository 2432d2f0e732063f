"""Text in each encoding, the forms that Kaldi and HTK accept, and input that is too large."""

import random
import struct
import tracemalloc
from dataclasses import replace

import pytest
from toys import arpa_table

from lipcue.core import files
from lipcue.core.errors import LipcueError
from lipcue.data.archive import ArchiveError, read_matrix
from lipcue.data.datadir import DataDir
from lipcue.data.landmarks import read_landmarks, write_landmarks
from lipcue.data.mlf import read_mlf
from lipcue.data.recordings import RecordingOptions
from lipcue.data.validate import find_faults
from lipcue.features.cue_front_end import CueFrontEnd
from lipcue.lang.arpa import read_arpa
from lipcue.lang.grammar import read_grammar
from lipcue.simulate.cuer import Cuer, as_tracked, perform

WESTERN = ["a", "b", "é", "è", "ç", "à", "œ", "É", "…", "«", "»", "’", "n°", "€", "|", "#"]
PHONETIC = ["ɔ̃", "ʒ", "ʁ", "ɛ̃", "ø", "ɥ", "ɲ", "ˈ", "ː", "e^", "2", "@", "你", "好"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_any_text_reads_back_in_each_encoding(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr(files, "_HEAD", 16)  # so that it often ends within a character
    chance, pool = random.Random(encoding), WESTERN + PHONETIC * (encoding != "cp1252")
    for _ in range(300):
        lines = ["é " + " ".join(chance.choices(pool, k=chance.randint(1, 9))) for _ in range(3)]
        (tmp_path / "a").write_text(
            "\n".join(lines), encoding, newline=chance.choice(["\r\n", "\r"])
        )
        assert [line for _, line in files.numbered_lines(tmp_path / "a")] == lines


def test_htks_octal_bytes_keep_words_apart_in_either_encoding(tmp_path):
    (tmp_path / "a").write_text('#!MLF!#\n"*/u.lab"\nd\\351s\nd\\350s\nd\\303\\251s\n.\n')
    assert [segment.label for segment in read_mlf(tmp_path / "a")["u"]] == ["dés", "dès", "dés"]


def test_two_folders_of_an_mlf_may_not_share_a_name(tmp_path):
    (tmp_path / "a").write_text('#!MLF!#\n"*/anna/u.lab"\na\n.\n"*/ben/u.lab"\nb\n.\n')
    with pytest.raises(LipcueError, match=r"a:5: .*same name"):
        read_mlf(tmp_path / "a")


def test_a_text_matrix_may_begin_with_a_whole_number(tmp_path):
    (tmp_path / "a").write_text("a [ 0 0.5\n 1.5 2 ]\n")
    assert read_matrix(f"{tmp_path}/a:2").tolist() == [[0, 0.5], [1.5, 2]]


def test_an_n_grams_word_may_hold_a_no_break_space(tmp_path):
    text = "\\data\\\n\\1-grams:\n0 <s>\n-1 </s>\n-3\toui\u00a0!\t-0.1\n\\end\\\n"
    (tmp_path / "a").write_text(text, "utf-8")
    assert arpa_table(read_arpa(tmp_path / "a"))["oui\u00a0!",][0] == -3


@pytest.mark.parametrize(
    ("text", "words"),
    [("/* a\nb */ ( c/**/b )", "cb"), ("( a%% b%B )", "ab"), ("( a\n# b\n c )", "a#bc")],
)
def test_a_grammar_is_read_as_hparse_reads_it(tmp_path, text, words):
    (tmp_path / "a").write_text(text)
    assert "".join(word or "" for *_, word in read_grammar(tmp_path / "a", set("abc#"))) == words


def test_segments_may_have_tabs(tmp_path):
    (tmp_path / "r.wav").touch()
    tables = {"utt2spk": "u\ts", "spk2utt": "s u", "segments": "u\tr\t0\t1"}
    for name, line in (tables | {"wav.scp": f"r\t{tmp_path}/r.wav"}).items():
        (tmp_path / name).write_text(line + "\n")
    assert (find_faults(tmp_path), DataDir(tmp_path).segment("u")) == ([], ("r", 0, 1))


@pytest.fixture
def landmarks():
    return as_tracked(perform(Cuer(fps=30), 0), Cuer(fps=30), 0)


@pytest.mark.parametrize("per_second", [30, 1e7, 1 / 60])
def test_a_time_column_in_other_units_is_refused(tmp_path, landmarks, per_second):
    write_landmarks(tmp_path / "a.csv", [replace(landmarks, times=landmarks.times * per_second)])
    with pytest.raises(LipcueError, match=r"a\.csv:2: .*not in seconds"):
        read_landmarks(tmp_path / "a.csv")


def peak_of_refusal(call, message, kind=LipcueError):
    tracemalloc.start()
    with pytest.raises(kind, match=message):
        call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_a_huge_row_is_refused_before_it_is_held(tmp_path):
    (tmp_path / "a.csv").write_text("time,lip_x0,lip_y0,lip_z0\n" + "1," * 30_000_000)
    assert peak_of_refusal(lambda: read_landmarks(tmp_path / "a.csv"), ":2: a line of over") < 2e7


def test_a_matrix_is_not_trusted_for_its_size(tmp_path):
    (tmp_path / "a").write_bytes(b"\0BFM " + struct.pack("<bibi", 4, 10**8, 4, 4) + bytes(99))
    assert peak_of_refusal(lambda: read_matrix(f"{tmp_path}/a"), "cut short", ArchiveError) < 1e6


def test_a_long_recording_is_refused_without_being_read_to_its_end(tmp_path, landmarks):
    period = len(landmarks) / 30
    blocks = (replace(landmarks, times=landmarks.times + n * period) for n in range(30))
    write_landmarks(tmp_path / "a.csv", blocks)
    with (tmp_path / "a.csv").open("a") as file:
        file.write("a row that would be another fault\n")
    front_end = CueFrontEnd()
    with pytest.raises(LipcueError, match="exceeds the limit of 10 s"):
        front_end.extract(tmp_path / "a.csv", RecordingOptions(), longest=10)
