import os
import pickle
import shutil

import kaldiio
import numpy as np
import pytest

from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.data.archive import ArchiveError, read_matrix
from lipcue.data.datadir import DataDir
from lipcue.data.tables import read_table, read_text
from lipcue.data.validate import find_faults

MATRIX = np.arange(30, dtype=np.float32).reshape(10, 3)


def write(directory, **files):
    directory.mkdir(exist_ok=True)
    for name, content in files.items():
        (directory / name.replace("_scp", ".scp")).write_bytes(content.encode())
    return directory


@pytest.fixture
def data(tmp_path):
    """Written by kaldiio itself, as a user's own feature stage would."""
    folder = write(
        tmp_path / "data",
        utt2spk="a-1 a\na-2 a\nb-1 b\n",
        spk2utt="a a-1 a-2\nb b-1\n",
        text="a-1 p a\na-2 t a\nb-1 k a\n",
        streams="lips 2\nshape 1\n",
        frame_shift="0.02\n",
    )
    matrices = dict.fromkeys(["a-1", "a-2", "b-1"], MATRIX)
    kaldiio.save_ark(str(tmp_path / "feats.ark"), matrices, scp=str(folder / "feats.scp"))
    return folder


def test_validation_lists_every_fault_with_file_line_and_remedy(data):
    assert find_faults(data) == []
    write(data, text="a-2 t <s>\na-1 p a\nc-1 k\nc-1 k\n", utt2spk="a-1 a\na-2 a x\nb-1 b")
    faults = find_faults(data)
    for expected in (
        "text:1: a-2: '<s>' is reserved",
        "text:2: a-1 sorts before a-2 on line 1",
        "text:3: c-1 is not in utt2spk",
        "text:4: c-1 is also on line 3",
        "utt2spk:2: a-2: more than two columns",
        "utt2spk:3: b-1 is not in text",
        "utt2spk:3: no newline",
    ):
        assert any(expected in fault for fault in faults), expected
    assert all("; " in fault for fault in faults)


def test_a_speaker_order_fault_names_both_lines(tmp_path):
    write(tmp_path, utt2spk="13_1 13\n1_2 1\n", spk2utt="1 1_2\n13 13_1\n")
    [fault] = find_faults(tmp_path)
    assert "utt2spk:2: 1_2 sorts after 13_1 on line 1" in fault


def test_fix_mends_a_windows_file_and_keeps_the_original(data, lipcue):
    original = "\ufeffa-2\tt a\r\n\r\na-1 p a\r\na-1 p a"
    write(data, text=original)
    assert "kept 2 of 3" in lipcue("fix-data-dir", data).stdout
    assert find_faults(data) == []
    assert (data / "text").read_text() == "a-1 p a\na-2 t a\n"
    assert next(data.glob(".backup/*/text")).read_bytes().decode() == original


def test_fix_does_not_choose_between_two_transcripts(data, lipcue):
    write(data, text="a-1 p a\na-1 b a\n")
    assert "text:2: a-1 is also on line 1" in lipcue("fix-data-dir", data, fails=True).stderr


def test_split_parts_combine_into_the_whole(data, lipcue, tmp_path):
    assert "using 3 jobs, not 5" in lipcue("split-data", data, 5, data / "split5").stderr
    lipcue("combine-data", *data.glob("split5/[0-9]"), tmp_path / "whole")
    assert DataDir(tmp_path / "whole").tables() == DataDir(data).tables()
    assert find_faults(tmp_path / "whole") == []
    assert (
        "also in an earlier"
        in lipcue("combine-data", data, data, tmp_path / "x", fails=True).stderr
    )


def test_subsets_keep_only_what_their_utterances_need(data, lipcue, tmp_path):
    write(data, segments="a-1 r 0 1\na-2 r 1 2\nb-1 s 0 1\n", wav_scp="r cat r |\ns cat s |\n")
    lipcue("subset-data-dir", "--speakers", "b", data, tmp_path / "b")
    assert read_table(tmp_path / "b/wav.scp") == {"s": "cat s |"}
    assert find_faults(tmp_path / "b") == []


def test_a_missing_streams_file_names_the_remedy(data):
    (data / "streams").unlink()
    with pytest.raises(LipcueError, match="Kaldi's scripts drop it"):
        DataDir(data).features("a-1")


def test_ranges_include_both_ends(data):
    entry = read_table(data / "feats.scp")["a-1"]
    np.testing.assert_array_equal(read_matrix(entry + "[2:4]"), MATRIX[2:5])
    np.testing.assert_array_equal(read_matrix(entry + "[0:0,1:2]"), MATRIX[:1, 1:])


def test_an_entry_without_an_offset_gives_file_line_key_and_form(data, tmp_path):
    write(data, feats_scp=f"a-1 {tmp_path}/feats.ark\n")
    with pytest.raises(LipcueError, match=r"feats.scp:1: a-1: .*FILE.ark:OFFSET"):
        DataDir(data).features("a-1")


def test_neither_a_pickle_nor_a_pipe_is_ever_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "ark").write_bytes(b"u PKL" + pickle.dumps(Trap()))
    with pytest.raises(ArchiveError, match="pickle"):
        read_matrix(f"{tmp_path}/ark:2")
    with pytest.raises(ArchiveError, match=r"only wav\.scp"):
        read_matrix(f"mkdir {tmp_path}/ran |")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("lost", [1, 4, 12, 125])
def test_a_truncated_archive_is_an_error(data, tmp_path, lost):
    os.truncate(tmp_path / "feats.ark", (tmp_path / "feats.ark").stat().st_size - lost)
    with pytest.raises(LipcueError, match=r"feats.scp:3: b-1: .*cut short"):
        DataDir(data).features("b-1")


def test_nan_and_overlong_features_fail_only_their_utterance(data, tmp_path):
    matrices = {"a-1": MATRIX * np.nan, "a-2": np.zeros((50_000, 3)), "b-1": MATRIX}
    kaldiio.save_ark(str(tmp_path / "feats.ark"), matrices, scp=str(data / "feats.scp"))
    for key, reason in (("a-1", "NaN"), ("a-2", "longer than 15 minutes")):
        with pytest.raises(UtteranceError, match=reason):
            DataDir(data).features(key)
    assert [key for key, _ in DataDir(data).usable_features()] == ["b-1"]


def test_nasal_vowels_and_accents_read_alike_however_typed(tmp_path):
    write(tmp_path, composed="u bon õ ɑ̃ é\n", decomposed="u bon o\u0303 ɑ̃ e\u0301\n")
    assert read_text(tmp_path / "decomposed") == read_text(tmp_path / "composed")
    assert read_text(tmp_path / "composed")["u"][2] == "ɑ\u0303"


def test_segments_cut_a_recording_and_keep_its_times(trained, lipcue, tmp_path):
    recording = shutil.copy(next(trained.glob("corpus/landmarks/*")), tmp_path / "long.csv")
    write(
        tmp_path / "in", utt2spk="u s\n", segments="u r 1.0 1.5\n", landmarks_scp=f"r {recording}\n"
    )
    lipcue("make-cue-feats", tmp_path / "in", tmp_path / "out")
    features = DataDir(tmp_path / "out").features("u")
    assert (features.offset, len(features)) == (1.0, 25)
