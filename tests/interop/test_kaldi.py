"""Kaldi's own programs read what we write, and write what we read."""

import json
import os
import re
from dataclasses import replace

import kaldiio
import numpy as np
import pytest

from lipcue.data.ctm import read_ctm
from lipcue.data.datadir import DataDir
from lipcue.hmm.alignment import AlignmentDir
from lipcue.interop.kaldi import read_tree
from lipcue.system.model import Model

FEATS = "scp:data/test_resync/feats.scp"


def rows(text):
    return {key: values for key, *values in map(str.split, text.splitlines())}


def stream_features(columns, export="out"):
    return f"select-feats {columns} {FEATS} ark:- | add-deltas $(<{export}/delta_opts) ark:- ark:-"


@pytest.mark.slow
@pytest.mark.parametrize("system", ["mono", "tri"])
def test_gmm_compute_likes_agrees_with_our_scores(kaldi, lipcue, work, system):
    lipcue("export-kaldi", "data/lang", f"exp/{system}", "out", cwd=work)
    total = {}
    for name, (columns, weight) in rows((work / "out/streams").read_text()).items():
        kaldi(
            f"{stream_features(columns)} | gmm-compute-likes out/{name}.mdl ark:- ark:likes", work
        )
        for key, likes in kaldiio.load_ark(str(work / "likes")):
            total[key] = total.get(key, 0) + float(weight) * likes.astype(float)
    scorer, data = Model.read(work / "exp" / system).scorer, DataDir(work / "data/test_resync")
    assert list(total) == data.utterances
    for key, theirs in total.items():
        np.testing.assert_allclose(scorer.scores(data.features(key)), theirs, rtol=0, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("system", ["mono", "tri"])
def test_kaldi_reads_our_alignments_against_the_exported_model(kaldi, lipcue, work, system):
    lipcue("export-kaldi", "--ali", "exp/mono_ali", "data/lang", f"exp/{system}", "out", cwd=work)
    names = {label: name for name, [label] in rows((work / "out/phones.txt").read_text()).items()}
    heard = rows(kaldi("ali-to-phones --write-lengths out/lips.mdl scp:out/ali.scp ark,t:-", work))
    for key, phones in read_ctm(work / "exp/mono_ali/phones.ctm").items():
        assert [names[label] for label in heard[key][::3]] == [phone.label for phone in phones]
        assert heard[key][1::3] == [str(round((p.end - p.start) / 0.02)) for p in phones]
    # convert-ali looks each state up in the tree afresh, by its phones.
    again = "convert-ali --reorder=false out/lips.mdl out/lips.mdl out/tree scp:out/ali.scp ark,t:-"
    assert kaldi(again, work) == kaldi("copy-int-vector scp:out/ali.scp ark,t:-", work)


@pytest.mark.slow
def test_we_read_the_alignments_that_kaldi_makes_with_our_model(kaldi, lipcue, work):
    lipcue("export-kaldi", "data/lang", "exp/mono", "mono", cwd=work)
    lipcue("export-kaldi", "data/lang", "exp/tri", "out", cwd=work)
    columns, _ = rows((work / "out/streams").read_text())["shape"]
    ctm = kaldi(
        f"""
        mkdir ali; cp data/lang/phones.txt ali
        {stream_features(columns)} >feats
        awk 'NR==FNR {{id[$1]=$2; next}} {{for (i=2;i<=NF;i++) $i=id[$i]; print}}' \
          out/words.txt data/test_resync/text >text
        gmm-align --beam=200 --read-disambig-syms=out/disambig.int out/tree out/shape.mdl \
          out/L_disambig.fst ark:feats ark:text ark:tri.ali
        convert-ali out/shape.mdl mono/shape.mdl mono/tree ark:tri.ali \
          "ark,scp:$PWD/ali/ali.ark,ali/ali.scp"
        ali-to-phones --per-frame out/shape.mdl ark:tri.ali ark,t:-
        """,
        work,
    )
    ours = AlignmentDir(work / "ali")
    assert len(rows(ctm)) == 8
    for key, phones in rows(ctm).items():
        states = ours.read(key, len(phones))
        assert np.repeat(states.phones + 1, states.durations).tolist() == list(map(int, phones))


@pytest.mark.slow
def test_compute_wer_agrees_with_our_error_total(kaldi, work):
    hypotheses = "exp/tri/decode_test/hyp.txt"
    said = kaldi(f"compute-wer --text ark:data/test_resync/text ark:{hypotheses}", work)
    ours = json.loads((work / "exp/tri/decode_test/score.json").read_text())
    errors, size = map(int, re.search(r"\[ (\d+) / (\d+)", said).groups())
    assert (errors, size) == (ours["S"] + ours["D"] + ours["I"], ours["N"])
    assert errors > 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "copy",
    ["copy-feats {} ark,scp:", "copy-feats {} ark,t,scp:"]
    + [f"copy-feats --compress --compression-method={n} {{}} ark,scp:" for n in (2, 3, 5)],
)
def test_a_kaldi_directory_with_ranges_and_segments_is_imported(kaldi, lipcue, work, copy):
    kaldi(
        f"""
        mkdir theirs; {copy.format(FEATS)}feats.ark,whole.scp
        awk '{{print $1 "-a", $2 "[0:9]"; print $1 "-b", $2 "[10:24,0:15]"}}' whole.scp \
          >theirs/feats.scp
        awk '{{print $1 "-a", $1, 0, 0.2; print $1 "-b", $1, 0.2, 0.5}}' whole.scp >theirs/segments
        awk '{{print $1, "s"}}' theirs/feats.scp >theirs/utt2spk
        copy-feats scp:theirs/feats.scp ark:expected.ark
        """,
        work,
    )
    options = ["--streams", "lips=4,hand=12", "--frame-shift", 20]
    lipcue("import-kaldi", *options, "theirs", "ours", cwd=work)
    lipcue("validate-data-dir", work / "ours")
    data, expected = DataDir(work / "ours"), dict(kaldiio.load_ark(str(work / "expected.ark")))
    assert str(data.layout) == "lips:4 hand:12 every 20 ms"
    assert list(expected) == data.utterances
    for key, matrix in expected.items():
        np.testing.assert_allclose(data.features(key).matrix(), matrix, atol=1e-4)
        assert data.features(key).offset == {"a": 0, "b": 0.2}[key[-1]]


@pytest.mark.slow
def test_kaldi_reads_our_data_directory(kaldi, work):
    data = DataDir(work / "data/test_resync")
    by_speaker = f"compute-cmvn-stats --spk2utt=ark:data/test_resync/spk2utt {FEATS} ark:cmvn"
    kaldi(f"{by_speaker}; copy-feats {FEATS} ark:copy; sort -c data/test_resync/utt2spk", work)
    frames = sum(stats[0, -1] for _, stats in kaldiio.load_ark(str(work / "cmvn")))
    assert frames == sum(map(int, data.table("utt2num_frames").values()))
    for key, matrix in kaldiio.load_ark(str(work / "copy")):
        assert np.array_equal(matrix, data.features(key).matrix())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "give it with --frame-shift"),
        (["--frame-shift", 0.02], "did you mean 20"),
        (["--frame-shift", 20, "--streams", "a=1,b=1"], "adds up to 2 columns"),
    ],
)
def test_an_import_guesses_nothing(lipcue, tmp_path, options, message):
    matrices = {"a": np.ones((5, 3), np.float32)}
    kaldiio.save_ark(str(tmp_path / "feats.ark"), matrices, str(tmp_path / "feats.scp"))
    (tmp_path / "utt2spk").write_text("a a\n")
    assert (
        message in lipcue("import-kaldi", *options, tmp_path, tmp_path / "out", fails=True).stderr
    )


def test_a_kaldi_dict_directory_is_read(lipcue, tmp_path):
    files = {
        "lexicon.txt": "ignored a\n",
        "lexiconp.txt": "!SIL 1.0 SIL\n<UNK> 1.0 SPN\nab 1.0 a1 b\nab\t0.5\ta2 b\n",
        "silence_phones.txt": "SIL\nSPN\n",
        "optional_silence.txt": "SIL\n",
        "nonsilence_phones.txt": "a1 a2\nb\n",
        "extra_questions.txt": "SIL SPN\na1\n",
    }
    (tmp_path / "dict").mkdir()
    for name, content in files.items():
        (tmp_path / "dict" / name).write_text(content)
    lipcue("prepare-lang", "--oov", "<UNK>", tmp_path / "dict", tmp_path / "lang")
    assert " ".join(rows((tmp_path / "lang/phones.txt").read_text())) == "<eps> SIL SPN a1 a2 b"
    assert "ab 0.5 a2 b\n" in (tmp_path / "lang/lexiconp.txt").read_text()


@pytest.mark.slow
def test_a_tree_comes_back_from_kaldi_unchanged(kaldi, lipcue, work):
    lipcue("export-kaldi", "data/lang", "exp/tri", "out", cwd=work)
    kaldi("copy-tree out/tree - | copy-tree --binary=false - tree", work)
    topology = Model.read(work / "exp/tri").scorer.topology
    back = replace(topology, tree=read_tree(work / "tree", len(topology.phones)))
    assert np.array_equal(back.table, topology.table)


def test_the_kaldi_engine_names_its_set_up_command(lipcue, work):
    command = ["train-mono", "--engine", "kaldi", "data/train_resync", "data/lang", "mono"]
    elsewhere = os.environ | {"LIPCUE_KALDI": str(work / "nothing")}
    assert "utils/setup_kaldi.sh" in lipcue(*command, cwd=work, env=elsewhere, fails=True).stderr


@pytest.mark.slow
def test_the_kaldi_engine_trains_an_ordinary_model(kaldi, lipcue, work):
    """Viterbi needs more passes from a flat start, and Kaldi's variances a higher floor."""
    engine = "--engine kaldi --variance-floor 0.1"
    for step in [
        f"train-mono {engine} --passes 16 --gaussians 400 data/train_resync data/lang mono",
        "align data/train_resync data/lang mono ali",
        f"train-tri {engine} --passes 4 200 800 data/train_resync data/lang ali tri",
        "mkgraph data/lang tri tri/graph",
        "decode tri/graph data/test_resync tri/decode_test",
    ]:
        lipcue(*step.split(), cwd=work)
    assert json.loads((work / "tri/decode_test/score.json").read_text())["acc"] > 55
    model = Model.read(work / "tri")
    assert model.chain == Model.read(work / "exp/tri").chain
    table = model.scorer.topology.table
    assert np.array_equal(np.unique(table), np.arange(len(model.scorer.stay)))
    assert len(model.scorer.stay) > 3 * len(table)
    losses = [point["loss"] for point in json.loads((work / "mono/curve.json").read_text())]
    # Splitting Gaussians can cost a little, for one pass.
    assert all(later < earlier for earlier, later in zip(losses, losses[2:], strict=False))
