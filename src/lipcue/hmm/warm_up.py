"""Calls every kernel once, on a toy problem, so that each is compiled and kept on disk."""

import tempfile
from pathlib import Path

import numpy as np

from lipcue.data.streams import Features
from lipcue.hmm.ctc import log_likelihood
from lipcue.hmm.decoder import Decoder, DecodingGraph, SearchOptions
from lipcue.hmm.gmm import observations
from lipcue.hmm.spool import Spool
from lipcue.hmm.token_passing import Beam
from lipcue.hmm.topology import Topology, Tree
from lipcue.hmm.training import TriphoneOptions, flat_start, tied_start
from lipcue.hmm.word_scores import WordScores
from lipcue.lang.french.guessing import MODEL_PATH
from lipcue.lang.g2p import G2pModel
from lipcue.lang.kneser_ney import estimate
from lipcue.lang.lang import Lang
from lipcue.lang.language_model import LanguageModel
from lipcue.lang.ngram import END, END_ID, START, mixed
from lipcue.lang.repetitions import HeldOut


def warm_up() -> None:
    lang, words, options = Lang.of_phones("ab"), list("abba"), TriphoneOptions()
    features = Features({"x": np.random.default_rng(0).random((40, 2), np.float32)}, 0.02)
    observed = observations(features, options.deltas)
    topology = Topology(lang.phones, Tree.monophones(len(lang.phones)))
    model = flat_start([observed], features.layout, topology, options)
    with tempfile.TemporaryDirectory() as folder:
        spool = Spool(Path(folder))
        spool.write([("toy", observed, words)], lang, topology)
        model.statistics(spool, options.beam)
    aligned = model.align(features, words, lang)
    tied_start([(observed, aligned.states)], features.layout, lang, 20, options)

    word_ids, vocabulary = np.array([2, 3, END_ID]), [START, END, *lang.words]
    HeldOut.of([words]).repeated(word_ids[-1:], np.arange(2))
    ngrams = mixed([estimate([word_ids], vocabulary, 2).completed()], [1.0])
    ngrams.probabilities_of(words)
    graph = DecodingGraph(None, lang, topology, WordScores.of(LanguageModel(ngrams), lang, 0))
    decoder, scores = Decoder(model, graph, SearchOptions(max_active=8)), model.scores(features)
    decoder.decode(features)
    decoder.search(scores, None)
    model.align(features, words, lang, scores=scores)
    Beam.at_start(1, 1).drop_dead_links()
    log_likelihood(np.ones((2, 2)), np.ones(1, np.int64))
    G2pModel.read(MODEL_PATH).predict_pronunciations("mot")
