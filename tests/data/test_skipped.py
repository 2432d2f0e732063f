"""An utterance that failed is still to be scored, through every split and subset."""

import pytest

from lipcue.core.errors import UtteranceError, one_file
from lipcue.data.datadir import DataDir, skip, write_tables

TEXT = {f"{cuer}-{n}": f"{cuer} {n}" for cuer in ("anna", "ben") for n in range(10)}
FAILED = {"anna-0", "anna-4", "ben-7", "ben-8", "ben-9"}


@pytest.fixture
def data(tmp_path):
    tables = {"utt2spk": {key: key.partition("-")[0] for key in TEXT}, "text": TEXT}
    write_tables(tmp_path / "data", skip(tables, dict.fromkeys(FAILED, "no hand")))
    return tmp_path / "data"


def to_be_scored(*directories):
    return sorted(key for directory in directories for key in DataDir(directory).references())


@pytest.mark.parametrize("seed", range(4))
def test_sets_share_them_out_and_combining_brings_them_back(lipcue, data, tmp_path, seed):
    lipcue("make-sets", "--seed", seed, data, tmp_path / "sets")
    sets = [tmp_path / "sets" / name for name in ("train", "dev", "test")]
    lipcue("combine-data", *sets, tmp_path / "all")
    assert to_be_scored(*sets) == to_be_scored(tmp_path / "all") == sorted(TEXT)
    assert set(DataDir(tmp_path / "all").failed) == FAILED


def test_the_parts_of_a_split_share_them_out(lipcue, data):
    lipcue("split-data", data, 3, data / "split3")
    assert to_be_scored(*data.glob("split3/[0-9]")) == sorted(TEXT)


@pytest.mark.parametrize("with_speakers", [True, False], ids=["today's", "first release's"])
@pytest.mark.parametrize(
    ("options", "count"), [((), 20), (("--speakers", "ben"), 10), (("--count", 18), 18)]
)
def test_a_subset_keeps_its_share(lipcue, data, tmp_path, options, count, with_speakers):
    if not with_speakers:
        (data / "skipped_utt2spk").unlink()
    lipcue("subset-data-dir", *options, data, tmp_path / "part")
    assert len(to_be_scored(tmp_path / "part")) == count


def test_fixing_a_directory_keeps_what_it_drops(lipcue, data):
    (data / "utt2dur").write_text("".join(f"{key} 1\n" for key in TEXT if key != "anna-1"))
    lipcue("fix-data-dir", data)
    assert to_be_scored(data) == sorted(TEXT)
    assert "anna-1" in DataDir(data).failed


def test_scoring_against_a_directorys_text_counts_them(lipcue, data):
    (data.parent / "hyp").write_text((data / "text").read_text())
    assert "D=10, S=0, I=0, N=40" in lipcue("score", data / "text", data.parent / "hyp").stdout


def test_a_missing_library_is_not_blamed_on_the_recording():
    with pytest.raises(UtteranceError, match="check that it is whole"), one_file("clip.mp4"):
        raise IndexError
    with pytest.raises(ModuleNotFoundError), one_file("clip.mp4"):
        raise ModuleNotFoundError
