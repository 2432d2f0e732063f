"""The GRID recipe on a few dozen real clips."""

import json
import subprocess
import zlib

import pytest

from lipcue.data.tables import read_text
from lipcue.system.recogniser import Recogniser

pytestmark = pytest.mark.slow
ORIGINAL = "lrae3s"  # in train


@pytest.fixture(scope="module")
def work(tmp_path_factory, corpora, root):
    """Stages 0 to 3, with one clip as the source's own .mpg."""
    work, source = tmp_path_factory.mktemp("grid é"), corpora / "grid"
    clips = sorted((source / "s1").glob("*.mp4"))
    by_hash = [[c for c in clips if zlib.crc32(c.stem.encode()) % 10 == n] for n in (0, 1, 3)]
    chosen = [by_hash[0][0], *by_hash[1][::20], *by_hash[2][::3]]
    chosen = [c for c in chosen if c.stem != ORIGINAL] + [source / f"original_mpg/{ORIGINAL}.mpg"]
    for clip in chosen:
        for link, target in (("s1", clip), ("alignments/s1", align_file(source, clip))):
            (work / "corpus" / link).mkdir(parents=True, exist_ok=True)
            (work / "corpus" / link / target.name).symlink_to(target)
    command = [root / "egs/grid/run.sh", "--corpus", work / "corpus", "--work-dir", work]
    subprocess.run([*command, "--stop-stage", "3"], check=True)
    return work


def align_file(corpus, clip):
    return corpus / f"alignments/s1/{clip.stem}.align"


def assert_transcribes_as_decoded(work, system):
    recogniser = Recogniser(work / "exp" / system)
    decoded = read_text(work / f"exp/{system}/decode_dev/hyp.txt")
    for key in list(decoded)[:2]:
        [clip] = (work / "corpus/s1").glob(f"{key}.*")
        assert [word.label for word in recogniser.transcribe(clip)] == decoded[key] != []


def test_the_sound_gives_word_times_and_both_kinds_of_file_are_read(work):
    assert json.loads((work / "exp/boundaries/boundaries.json").read_text())["within"] > 75
    assert ORIGINAL in read_text(work / "data/train/text")


def test_an_edited_table_reaches_a_hybrid_that_transcribes_video(work, lipcue):
    table = work / "exp/visemes/visemes.txt"
    rows = {phone: name for phone, [name, *_] in read_text(table).items() if phone != "#"}
    table.write_text("".join(f"{p} {'Lips' if p in ('p', 'b') else rows[p]}\n" for p in rows))
    for step in (
        "train-visemes data/train_lips data/lang exp/audio_ali_train exp/visemes",
        "prepare-viseme-lang exp/visemes/visemes.txt data/lang lang",
        "spell-in-visemes lang data/train_lips train",
        "spell-in-visemes lang data/dev_lips dev",
        "train-mono --deltas 2 --long-silences true --passes 8 train lang exp/hmm",
        "align train lang exp/hmm exp/ali",
        "mkgraph lang exp/hmm exp/hmm/graph",
        "train-viseme-net train lang exp/ali exp/tdnn",
        "make-hybrid exp/hmm exp/tdnn exp/cascade",
        "decode exp/cascade/graph dev exp/cascade/decode_dev",
    ):
        lipcue(*step.split(), cwd=work)
    for key, visemes in read_text(work / "train/text").items():
        assert (visemes[0] == "Lips") == (key[0] in "bp")  # bin and place
    assert_transcribes_as_decoded(work, "cascade")


def test_the_mouth_network_reads_words_from_video(work, lipcue, root):
    options = "--epochs 50 --width 96 --muon-rate 0.02"
    step = f"train-mouth-net {options} data/train exp/audio exp/audio_ali_train exp/net"
    lipcue(*step.split(), cwd=work)
    grammar = root / "egs/grid/conf/grammar.txt"
    lipcue("mkgraph", "--grammar", grammar, "data/lang", "exp/net", "exp/net/graph", cwd=work)
    lipcue("decode", "exp/net/graph", "data/dev", "exp/net/decode_dev", cwd=work)
    # Guessing within the grammar gets 19% right.
    assert json.loads((work / "exp/net/decode_dev/score.json").read_text())["acc"] > 50
    assert_transcribes_as_decoded(work, "net")
