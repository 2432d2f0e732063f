import pytest

from lipcue.core.errors import LipcueError
from lipcue.data.datadir import DataDir, write_tables
from lipcue.data.label_times import read_label_times

SEGMENTS = {"segments": {"a": "r 0 2", "b": "r 5 7"}}
TRIMMED = {
    "utt2offset": {"a": 0, "b": 5},
    "utt2num_frames": {"a": 100, "b": 100},
    "feats.scp": {"a": "x"},
}


def spans(folder, tables, ctm):
    write_tables(folder, {"utt2spk": {"a": "s", "b": "s"}} | tables)
    (folder / "streams").write_text("lips 1")
    (folder / "frame_shift").write_text("0.02")
    (folder / "phones.ctm").write_text(ctm)
    labels = read_label_times(folder / "phones.ctm", DataDir(folder))
    return {key: (segments[0].start, segments[-1].end) for key, segments in labels.items()}


@pytest.mark.parametrize(
    ("tables", "ctm"),
    [
        (SEGMENTS, "a 1 0 2 x\nb 1 0 1 x\nb 1 1 1 y"),
        (SEGMENTS, "a 1 0 2 x\nb 1 5 2 x"),
        (SEGMENTS, "r 1 0 2 x\nr 1 5 2 x"),
        (TRIMMED, "a 1 0 2 x\nb 1 0 2 x"),
        (TRIMMED, "a 1 0 2 x\nb 1 5 2 x"),
    ],
)
def test_times_count_from_the_recordings_start_however_they_came(tmp_path, tables, ctm):
    assert spans(tmp_path, tables, ctm) == {"a": (0, 2), "b": (5, 7)}


def test_times_from_the_whole_sound_are_not_moved_to_trimmed_features(tmp_path):
    assert spans(tmp_path, TRIMMED, "a 1 0 2 x\nb 1 0 8 x")["b"] == (0, 8)


def test_times_that_could_count_from_either_are_refused(tmp_path):
    with pytest.raises(LipcueError, match="unclear where its times count from"):
        spans(tmp_path, {"segments": {"a": "r 1 9", "b": "r 9 10"}}, "a 1 2 3 x")
