"""Every file of a corpus is used, or listed with its reason."""

from itertools import chain

import cv2
import numpy as np
import pytest
from filming import film, hide

from lipcue.data.datadir import DataDir
from lipcue.data.tables import read_table


def utterances(local):
    return {name: DataDir(local / name).utterances for name in ("train", "dev", "test")}


def unused(local, corpus):
    lines = (local / "unused.txt").read_text("utf-8").replace(f"{corpus}/", "").splitlines()
    return dict(line.split(": ", 1) for line in lines)


def test_no_name_hides_a_recording_and_the_rest_is_listed(lipcue, tmp_path):
    corpus, local = tmp_path / "corpus", tmp_path / "local"
    names = ["anna/citation01", "anna/notice", "ben/readme2", "log/s1", "q/s2", "split1/s3"]
    for number, name in enumerate(names):
        film(corpus / f"{name}.csv", number)
    lipcue("prepare-lang", corpus / "anna", corpus / "ben", fails=True)
    assert (corpus / "ben/.lipcue").exists()
    others = ["README.md", "notes.txt", ".hidden.csv", "anna/s9.xyz", "photos/1.jpg", "todo.xlsx"]
    for name in others:
        (corpus / name).parent.mkdir(exist_ok=True)
        (corpus / name).write_bytes("s1 ratée".encode("cp1252"))
    (corpus / "again").symlink_to(corpus)

    told = lipcue("import-corpus", corpus, local).stderr
    assert sorted(chain(*utterances(local).values())) == [n.replace("/", "-") for n in names]
    assert set(unused(local, corpus)) == {*others, "again", "photos"} - {"photos/1.jpg"}
    assert "used 12 of 19 files, 6 of them recordings" in told
    assert [name for name in unused(local, corpus) if name not in told] == []


def test_a_test_recording_at_fault_is_still_to_be_scored(lipcue, tmp_path):
    corpus, local = tmp_path / "corpus", tmp_path / "local"
    for number, name in enumerate(["train", "train", "dev", "test"]):
        film(corpus / f"{name}/s{number}.csv", number)
    film(corpus / "test/s4.csv", 4, change=hide("hand", slice(None)))
    lipcue("import-corpus", "--skip-bad", "true", corpus, local)
    assert list(DataDir(local / "test").references()) == ["cuer-test-s4", "cuer-test-s3"]
    assert "no hand" in unused(local, corpus)["test/s4.csv"]


def test_a_recording_far_longer_than_its_transcript_is_a_fault(lipcue, tmp_path):
    film(tmp_path / "corpus/long.csv", 0, phones=list("pami") * 60)
    (tmp_path / "corpus/long.txt").write_text("p a m i")
    told = lipcue("import-corpus", tmp_path / "corpus", tmp_path / "local", fails=True).stderr
    assert "too long for 4 phones" in told


@pytest.mark.parametrize("shared", [1, 6])
def test_a_new_cuers_sentences_leave_train_unless_that_would_empty_it(lipcue, tmp_path, shared):
    corpus, local = tmp_path / "corpus", tmp_path / "local"
    for cuer, count in (("anna", 6), ("ben", 6), ("test/cleo", shared)):
        for number in range(count):
            film(corpus / f"{cuer}/s{number}.csv", number)
    told = lipcue("import-corpus", corpus, local).stderr
    sets = utterances(local)
    assert len(sets["train"] + sets["dev"]) == (10 if shared == 1 else 12)
    assert ("shares 12 of its 12 sentences" in told) == (shared == 6)
    assert ("anna/s0.csv" in unused(local, corpus)) == (shared == 1)


def test_import_recordings_reads_the_folder_as_import_corpus_does(lipcue, tmp_path):
    for name in ("v/anna/A b.MOV", "v/anna/._A b.MOV", "v/ben/e.avi", "w/a_b.wav", "w/c.wav"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "v/ben/c").mkdir()
    cv2.imwrite(str(tmp_path / "v/ben/c/1.png"), np.zeros((4, 4), np.uint8))
    (tmp_path / "v/ipa.txt").write_text("an ɑ̃", "utf-8")
    (tmp_path / "a.mlf").write_text('#!MLF!#\n"*/a b.lab"\n#\nS\nan\n.\n"*/C.lab"\n+\ni\n.\n')
    lipcue("import-recordings", "--audio-dir", "w", "v", "a.mlf", "out", cwd=tmp_path)
    assert read_table(tmp_path / "out/all/text") == {"anna-A_b": "S an", "ben-c": "i"}
    assert read_table(tmp_path / "out/all/wav.scp")["ben-c"] == str(tmp_path / "w/c.wav")
    assert set(unused(tmp_path / "out", tmp_path / "v")) == {"anna/._A b.MOV", "ben/e.avi"}
