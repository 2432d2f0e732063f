"""HTK cannot be run here, so its files are checked by readers that share no code with the writers:
Kaldi's for parameter files, and one below that follows the HTK Book's grammar for MMFs."""

import re
import struct
from dataclasses import replace

import kaldiio
import numpy as np
import pytest
from scipy.special import logsumexp

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import read_ctm
from lipcue.data.datadir import DataDir
from lipcue.data.mlf import read_mlf
from lipcue.interop.mmf import logical_models
from lipcue.system.model import Model


def unquoted(token):
    octal = re.sub(rb"\\(\d{3})", lambda n: bytes([int(n[1], 8)]), token.strip('"').encode())
    return octal.decode()


class Mmf:
    def __init__(self, path):
        self.tokens = path.read_text("ascii").split()[::-1]
        self.macros = {"~w": {}, "~s": {}, "~h": {}}
        self.need("~o")
        self.widths = self.vector("<STREAMINFO>").astype(int)
        assert self.number("<VECSIZE>") == sum(self.widths)
        self.need("<NULLD>", "<USER>", "<DIAGC>")
        bodies = {"~w": lambda: self.vector("<SWEIGHTS>"), "~s": self.state, "~h": self.hmm}
        while self.tokens:
            kind, name = self.tokens.pop(), unquoted(self.tokens.pop())
            assert name not in self.macros[kind]
            self.macros[kind][name] = bodies[kind]()

    def need(self, *tags):
        assert tuple(self.tokens.pop() for _ in tags) == tags

    def floats(self, count):
        return np.array([float(self.tokens.pop()) for _ in range(count)])

    def number(self, tag):
        self.need(tag)
        return int(self.tokens.pop())

    def vector(self, tag):
        return self.floats(self.number(tag))

    def used(self, kind):
        self.need(kind)
        return self.macros[kind][unquoted(self.tokens.pop())]

    def state(self):
        self.need("<NUMMIXES>")
        counts, weights, streams = self.floats(len(self.widths)), self.used("~w"), []
        for stream, count in enumerate(counts.astype(int), 1):
            assert self.number("<STREAM>") == stream
            streams.append([self.gaussian(n, count) for n in range(1, count + 1)])
            assert sum(gaussian[0] for gaussian in streams[-1]) == pytest.approx(1)
        return weights, streams

    def gaussian(self, number, count):
        assert count == 1 or self.number("<MIXTURE>") == number
        [weight] = self.floats(1) if count > 1 else [1]
        mean, variance = self.vector("<MEAN>"), self.vector("<VARIANCE>")
        self.need("<GCONST>")
        return weight, mean, variance, *self.floats(1)

    def hmm(self):
        self.need("<BEGINHMM>")
        size, states = self.number("<NUMSTATES>"), []
        for state in range(2, size):
            assert self.number("<STATE>") == state
            states.append(self.used("~s"))
        assert self.number("<TRANSP>") == size
        transitions = self.floats(size * size).reshape(size, size)
        self.need("<ENDHMM>")
        return states, transitions

    def score(self, state, frames):
        parts = np.split(frames, np.cumsum(self.widths)[:-1], axis=1)
        return sum(
            weight
            * logsumexp(
                [np.log(w) - (c + ((part - m) ** 2 / v).sum(1)) / 2 for w, m, v, c in gaussians], 0
            )
            for weight, gaussians, part in zip(*state, parts, strict=True)
        )


@pytest.mark.parametrize("system", ["mono", "tri"])
def test_the_mmf_scores_the_exported_features_as_we_do(lipcue, work, system):
    lipcue("export-htk", "--data", "data/test_resync", f"exp/{system}", "out", cwd=work)
    mmf, lines = Mmf(work / "out/hmmdefs"), (work / "out/tiedlist").read_text("ascii").splitlines()
    tied = {unquoted(names[0]): unquoted(names[-1]) for names in map(str.split, lines)}
    assert set(tied.values()) == mmf.macros["~h"].keys()
    assert len(tied) == len(lines)

    scorer, data = Model.read(work / "exp" / system).scorer, DataDir(work / "data/test_resync")
    content = (work / (work / "out/feats.list").read_text().splitlines()[0]).read_bytes()
    count, period, size, kind = struct.unpack(">iihh", content[:12])
    assert (period, size, kind) == (200_000, 4 * sum(mmf.widths), 9)
    frames = np.frombuffer(content[12:], ">f4").reshape(count, -1)
    ours, phones = scorer.scores(data.features(data.utterances[0])), scorer.topology.phones
    for context in np.random.default_rng(0).integers(len(phones), size=(100, 3)):
        left, phone, right = (phones[n] for n in context)
        name = phone if system == "mono" or phone == "sil" else f"{left}-{phone}+{right}"
        states, transitions = mmf.macros["~h"][tied[name]]
        units = scorer.topology.table[tuple(context)]
        theirs = np.column_stack([mmf.score(state, frames) for state in states])
        np.testing.assert_allclose(ours[:, units], theirs, rtol=1e-5, atol=1e-3)
        np.testing.assert_allclose(np.diag(transitions)[1:-1], scorer.stay[units], 1e-6)
        np.testing.assert_allclose(transitions.sum(axis=1), [1, 1, 1, 1, 0], 1e-6)


def test_a_phone_that_htk_would_read_as_a_triphone_is_refused(trained):
    topology = Model.read(trained / "exp/tri").scorer.topology
    with pytest.raises(LipcueError, match=r"a\+"):
        logical_models(replace(topology, phones=(*topology.phones[:-1], "a+")))


def test_features_and_labels_go_to_htk_and_come_back(lipcue, work):
    options = ["--data", "data/train_resync", "--ali", "exp/mono_ali"]
    lipcue("export-htk", *options, "exp/mono", "my é out", cwd=work)
    options = ["--mlf", "my é out/phones.mlf", "--streams", "lips=8,shape=16,position=8"]
    lipcue("import-htk", *options, "my é out/feats.list", "back", cwd=work)
    lipcue("validate-data-dir", work / "back")
    before, after = DataDir(work / "data/train_resync"), DataDir(work / "back")
    assert after.references() == before.references()
    key = before.utterances[-1]
    assert [word.label for word in read_mlf(work / "my é out/words.mlf")[key]] == before.words(key)
    assert np.array_equal(
        after.features(key).streams["shape"][:, :8], before.features(key).streams["shape"]
    )
    assert read_ctm(work / "back/phones.ctm")[key][-1].end == pytest.approx(
        0.02 * len(before.features(key))
    )


def test_speakers_go_in_front_of_ids_that_would_not_sort_by_speaker(lipcue, tmp_path):
    (tmp_path / "all.mfc").write_bytes(struct.pack(">iihh4f", 4, 100_000, 4, 0o406, 1, 2, 3, 4))
    (tmp_path / "list").write_text("u1.mfc=all.mfc[0,0]\nu2.mfc=all.mfc[1,3]\n")
    (tmp_path / "speakers").write_text("u1 zoe\nu2 ann\n")
    said = lipcue("import-htk", "--speakers", "speakers", "list", "out", cwd=tmp_path).stderr
    assert "--deltas 0" in said
    assert DataDir(tmp_path / "out").features("ann-u2").matrix().ravel().tolist() == [2, 3, 4]
    (tmp_path / "mlf").write_text('#!MLF!#\n"*/u1.lab"\na\n.\n')
    done = lipcue("import-htk", "--mlf", "mlf", "list", "out", cwd=tmp_path, fails=True)
    assert "nothing for u2" in done.stderr


@pytest.mark.slow
def test_kaldi_reads_our_parameter_files_and_we_read_its(kaldi, lipcue, work):
    lipcue("export-htk", "--data", "data/test_resync", "exp/mono", "out", cwd=work)
    kaldi(
        """
        for file in out/feats/*.htk; do echo "$(basename "$file" .htk) $file"; done >scp
        copy-feats --htk-in scp:scp ark:read.ark
        mkdir theirs; copy-feats-to-htk --output-dir=theirs --sample-period=200000 ark:read.ark
        ls theirs/* >list
        """,
        work,
    )
    lipcue("import-htk", "list", "back", cwd=work)
    ours, back = DataDir(work / "data/test_resync"), DataDir(work / "back")
    assert (back.utterances, back.layout.frame_shift) == (ours.utterances, 0.02)
    for key, matrix in kaldiio.load_ark(str(work / "read.ark")):
        assert np.array_equal(matrix[:, :4], ours.features(key).streams["lips"])
        assert np.array_equal(matrix, back.features(key).matrix())
