"""The lexicon's tree, with the n-grams applied as the search goes."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import toys

from lipcue.hmm import compile_graph, token_passing
from lipcue.hmm.decoder import Decoder, DecodingGraph, SearchOptions
from lipcue.hmm.topology import Topology
from lipcue.hmm.word_scores import WordScores
from lipcue.lang.language_model import LanguageModel
from lipcue.lang.lexicon import Entry, Lexicon, Onset

# x links to a following y, and z must link to it in no way.
LINKING = {
    "x": Entry({("a",): (1, 0.4, 0), ("a", "b"): (0, 1, 1)}, word_class="one"),
    "y": Entry({("a", "b"): (0.7,) * 3, ("b",): (0.3,) * 3}, Onset.VOWEL, word_class="two"),
    "z": Entry({("a",): (1, 0.2, 0.2)}, word_class="two"),
}
LANG = replace(toys.LANG, lexicon=Lexicon.of(LINKING))
CLASSES = {"x": "<one>", "y": "<two>", "z": "<two>"}
SENTENCES = [words for size in range(5) for words in itertools.product("xyz", repeat=size)]
OPTIONS = SearchOptions(beam=1000.0, lm_weight=2.0, insertion_penalty=-0.7)
CTC = toys.CtcTable(Topology(LANG.phones), toys.LAYOUT)


def language_model(random):
    text = [random.choice(list("xyz"), 3).tolist() for _ in range(6)]
    classes = [[CLASSES[word] for word in words] for words in text]
    return LanguageModel(
        toys.ngrams_of(text, "xyz", 3), toys.ngrams_of(classes, ["<one>", "<two>"], 3)
    )


def sentence_score(table, words):
    padded = ("<s>", *words, "</s>")
    steps = (toys.log_probability(table, padded[:n][-2:], padded[n]) for n in range(1, len(padded)))
    return math.log(10) * sum(steps)


def priors(model, class_weight):
    words, classes = toys.arpa_table(model.words), toys.arpa_table(model.classes)
    found = {}
    for sentence in SENTENCES:
        names = [CLASSES[word] for word in sentence]
        alone = math.log(10) * sum(classes[name,][0] for name in [*names, "</s>"])
        gain = sentence_score(classes, names) - alone
        found[sentence] = (
            sentence_score(words, sentence) + class_weight * gain + 0.7 * len(sentence)
        )
    return found


def decoder_for(scorer, model, class_weight=0.5, options=OPTIONS):
    scores = WordScores.of(model, LANG, class_weight)
    return Decoder(scorer, DecodingGraph(None, LANG, scorer.topology, scores), options)


@pytest.mark.parametrize("seed", range(4))
def test_triphones_equal_brute_force(seed):
    random = np.random.default_rng(seed)
    scorer, features = toys.random_model(random, seed > 0), toys.random_features(random, 11)
    model = language_model(random)
    expected = {
        words: prior + toys.best_path_score(scorer, features, words, 2.0, LANG)
        for words, prior in priors(model, seed % 2 / 2).items()
        if len(words) < 4
    }
    for count in (1, 8):
        found = decoder_for(scorer, model, seed % 2 / 2).decode(features, count)
        assert len(found) == count
        toys.assert_n_best(found, expected)


@pytest.mark.parametrize("seed", range(6))
def test_ctc_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    features, model = toys.random_features(random, 4), language_model(random)
    acoustic = toys.best_ctc_scores(CTC.scores(features), 2.0, SENTENCES, LANG)
    expected = {words: prior + acoustic[words] for words, prior in priors(model, 0.5).items()}
    for count in (1, 8):
        toys.assert_n_best(decoder_for(CTC, model).decode(features, count), expected)

    expanded = compile_graph.decoding_graph(compile_graph.free_loop(LANG), LANG, CTC.topology)
    looped = Decoder(CTC, DecodingGraph(expanded, LANG, CTC.topology), OPTIONS)
    expected = {words: len(words) * (0.7 - math.log(3)) + acoustic[words] for words in SENTENCES}
    toys.assert_n_best(looped.decode(features, 8), expected)


@pytest.mark.parametrize("seed", range(3))
def test_frames_may_come_a_few_at_a_time_in_little_room(seed, monkeypatch):
    random = np.random.default_rng(seed)
    scorer = toys.random_model(random) if seed else CTC
    decoder = decoder_for(scorer, language_model(random), options=replace(OPTIONS, beam=12.0))
    scores = scorer.scores(toys.random_features(random, 400))
    scores = scores + random.normal(0, 4, scores.shape)  # so that the words change often
    [whole] = decoder.search(scores, None)

    monkeypatch.setattr(token_passing, "_FIRST_SLOTS", 2)
    monkeypatch.setattr(token_passing, "_FIRST_LINKS", 64)
    decoding, partials = decoder.start(), []
    for piece in np.split(scores, np.sort(random.integers(0, 400, 30))):
        decoding.accept(piece)
        partials.append(decoding.partial())
    assert decoding.finish() == whole.words
    halfway = partials[15]
    assert len(halfway) > 2
    assert halfway[: len(halfway) // 2] == whole.words[: len(halfway) // 2]
