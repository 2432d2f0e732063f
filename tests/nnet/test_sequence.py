import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from lipcue.core import storage
from lipcue.data.streams import Features
from lipcue.hmm.topology import Topology
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Lexicon
from lipcue.nnet.architecture import Architecture, ConvArchitecture
from lipcue.nnet.conv import ConvNetwork, dropout
from lipcue.nnet.options import SequenceOptions
from lipcue.nnet.sentences import Sentence
from lipcue.nnet.sequence_scorer import SequenceScorer
from lipcue.nnet.sequence_training import SequenceTraining
from lipcue.nnet.weights import weights_of

LANG = Lang.of_phones("abc")
SMALL = ConvArchitecture(stream_width=16, width=16, blocks=1)
FRAMES, LOOKS = 12, np.eye(3)  # of a phone


def utterance(random, looks=LOOKS):
    """One stream shows the phone, early; one is noise; one never moves."""
    ids = np.cumsum(random.integers(1, 3, 6)) % 3
    shown = looks[ids.repeat(FRAMES)]
    streams = {
        "early": np.roll(np.pad(shown, ((4, 4), (0, 0)), constant_values=looks.min()), -3, axis=0),
        "noise": random.normal(size=(len(shown) + 8, 2)),
        "still": np.full((len(shown) + 8, 1), 7.0),
    }
    features = Features(
        {name: rows.astype(np.float32) for name, rows in streams.items()}, 0.02, offset=3.0
    )
    return features, ["abc"[index] for index in ids]


def heard(scorer, features):
    best = scorer.scores(features).argmax(axis=1)
    return [LANG.phones[unit] for unit, _ in itertools.groupby(best) if unit]


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    random = np.random.default_rng(0)
    data = [utterance(random) for _ in range(24)]
    sentences = [Sentence(n, len(features), tuple(said)) for n, (features, said) in enumerate(data)]
    layout, options = data[0][0].layout, SequenceOptions(15, 0.03, 0.01, batch_size=6)
    training = SequenceTraining(sentences, lambda n: data[n][0], layout, LANG, options)
    network = training.run(lambda: training.new_network(SMALL), tmp_path_factory.mktemp("nnet"))
    trained = SequenceScorer(Topology(LANG.phones), layout, SMALL, (weights_of(network),))
    return storage.from_bytes(storage.to_bytes(trained), "")


def test_recognises_new_sentences(scorer):
    random = np.random.default_rng(1)
    for features, said in (utterance(random) for _ in range(5)):
        assert heard(scorer, features) == said


def test_recentring_and_then_adapting_help_with_another_speaker(scorer, tmp_path):
    random = np.random.default_rng(2)
    pairs = [utterance(random, looks=2 + 0.6 * np.eye(3)) for _ in range(24)]
    few, unseen = pairs[:16], pairs[16:]
    recentred = scorer.recentred([features for features, _ in few])
    fits = [
        sum(model.rescorer(features, LANG)(said) for features, said in unseen)
        for model in (scorer, recentred, scorer.adapted(few, LANG, tmp_path))
    ]
    assert fits[0] + 1 < fits[1] < fits[2] - 1


def test_long_utterances_are_not_rescored(scorer):
    assert scorer.rescorer(scorer.layout.split(np.zeros((3000, 6), np.float32)), LANG) is None


def test_rescoring_takes_the_pronunciation_that_the_recording_shows(scorer):
    features, said = utterance(np.random.default_rng(0))
    lexicon = Lexicon.without_liaison({"word": [(1.0, ("a", "b")), (0.1, tuple(said))]})
    rescore = scorer.rescorer(features, replace(LANG, lexicon=lexicon))
    assert rescore(["word"]) == scorer.rescorer(features, LANG)(said)


def test_training_takes_the_pronunciation_that_the_recording_shows(scorer, tmp_path):
    """The word a may end in b, as in a liaison. Trained on the likelier form, b would be lost."""
    random = np.random.default_rng(4)
    data = [utterance(random) for _ in range(24)]
    words = {"a": [(1, ("a",)), (0.5, ("a", "b"))], "b": [(1, ("b",))], "c": [(1, ("c",))]}
    lang = replace(LANG, lexicon=Lexicon.without_liaison(words))
    in_words = [(features, " ".join(said).replace("a b", "a").split()) for features, said in data]
    trained = scorer.adapted(in_words, lang, tmp_path)
    assert all(heard(trained, features) == said for features, said in data)


@pytest.mark.parametrize(("frames", "expected"), [(1, 1), (4, 1), (5, 2), (80, 20)])
def test_a_frame_of_scores_for_each_period_begun(scorer, frames, expected):
    scores = scorer.scores(scorer.layout.split(np.zeros((frames, 6), np.float32)))
    assert scores.shape == (expected, 4)
    np.testing.assert_allclose(np.exp(scores).sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("words", ["", "a", "ab", "aa", "abca", "aaa"])
def test_rescoring_sums_over_every_alignment(scorer, words):
    torch.manual_seed(0)
    other = weights_of(ConvNetwork(scorer.layout.widths, 4, SMALL))
    features = scorer.layout.split(utterance(np.random.default_rng(3))[0].matrix()[:16])
    totals = []
    for member in (*scorer.ensemble, other):
        scores = replace(scorer, ensemble=(member,)).scores(features)
        paths = [
            scores[range(4), path].sum()
            for path in itertools.product(range(4), repeat=4)
            if "".join(LANG.phones[unit] for unit, _ in itertools.groupby(path) if unit) == words
        ]
        totals.append(np.logaddexp.reduce(paths, initial=-np.inf))
    rescore = replace(scorer, ensemble=(*scorer.ensemble, other)).rescorer(features, LANG)
    assert rescore(list(words)) == pytest.approx(np.mean(totals), rel=1e-4)


def test_dropout_keeps_the_mean():
    torch.manual_seed(0)
    kept = dropout(torch.ones(7, 9, 1001), training=True)
    assert (kept == 0).float().mean() == pytest.approx(0.15, abs=0.01)
    assert kept.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_numpy_computes_what_torch_does(seed):
    random, design = np.random.default_rng(seed), ConvArchitecture(8, 24, blocks=seed)
    widths = random.integers(1, 50, 1 + seed % 3).tolist()
    shapes = weights_of(ConvNetwork(widths, 5, design))
    members = [
        {name: random.normal(0, 0.4, each.shape).astype("f4") for name, each in shapes.items()}
        for _ in range(2)
    ]
    streams = [random.normal(size=(2 + 10 * seed, width)).astype("f4") for width in widths]
    np.testing.assert_allclose(
        design.ensemble(widths, 5, members)(streams),
        Architecture.ensemble(design, widths, 5, members)(streams),
        atol=2e-4,
    )
