import itertools
import math

import numpy as np
import pytest
import toys
from toys import assert_n_best, best_path_score

from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.hmm import compile_graph
from lipcue.hmm.decoder import Decoder, DecodingGraph, SearchOptions
from lipcue.hmm.topology import Topology

SENTENCES = [words for size in range(4) for words in itertools.product("xyz", repeat=size)]
UNPRUNED = {"beam": 1000.0, "lm_weight": 2.0, "insertion_penalty": -0.7}


def decoder_for(scorer, words, **options):
    graph = compile_graph.decoding_graph(words, toys.LANG, scorer.topology)
    return Decoder(
        scorer,
        DecodingGraph(graph, toys.LANG, scorer.topology),
        SearchOptions(**UNPRUNED | options),
    )


@pytest.mark.parametrize("frames", [5, 32, 33, 200])
@pytest.mark.parametrize("beam", [4.0, 1000.0])
def test_scoring_on_demand_finds_what_scoring_every_state_finds(frames, beam):
    random = np.random.default_rng(frames)
    model, features = toys.random_model(random), toys.random_features(random, frames)
    decoder = decoder_for(model, compile_graph.free_loop(toys.LANG), beam=beam)
    assert decoder.decode(features, 3) == decoder.search(model.scores(features), None, 3) != []


def backed_off(table, history, word):
    """The best of the bigram itself and the way round by backing off, as in any graph."""
    direct = table.get((history, word), (-np.inf,))[0]
    return max(direct, table[history,][1] + table[word,][0])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["loop", "bigram", "grammar"])
def test_n_best_lists_equal_brute_force(seed, kind, tmp_path):
    random = np.random.default_rng(seed)
    model, features = toys.random_model(random, seed > 0), toys.random_features(random, 11)
    if kind == "loop":
        words = compile_graph.free_loop(toys.LANG)
        priors = {sentence: -len(sentence) * math.log(3) for sentence in SENTENCES}
    elif kind == "bigram":
        bigram = toys.ngrams_of([random.choice(list("xyz"), 3) for _ in range(3)], "xyz", 2)
        words, table = compile_graph.from_ngrams(bigram, toys.LANG), toys.arpa_table(bigram)
        priors = {
            sentence: math.log(10)
            * sum(
                backed_off(table, a, b) for a, b in itertools.pairwise(("<s>", *sentence, "</s>"))
            )
            for sentence in SENTENCES
        }
    else:
        (tmp_path / "grammar").write_text("$end = y | z;\n( [ x ] < $end > )\n")
        words = compile_graph.from_grammar(tmp_path / "grammar", toys.LANG)
        priors = {s: 0 for s in SENTENCES if s and "x" not in s[1:] and s != ("x",)}
    expected = {
        sentence: prior + 0.7 * len(sentence) + best_path_score(model, features, sentence, 2.0)
        for sentence, prior in priors.items()
    }
    decoder = decoder_for(model, words)
    assert_n_best(decoder.decode(features), expected)
    hypotheses = decoder.decode(features, 8)
    assert len(hypotheses) == 8
    assert_n_best(hypotheses, expected)


@pytest.mark.parametrize("seed", range(4))
def test_ctc_search_and_alignment_equal_brute_force(seed):
    features = toys.random_features(np.random.default_rng(seed), 4)
    scorer = toys.CtcTable(Topology(toys.LANG.phones), toys.LAYOUT)
    scores, sentences = scorer.scores(features), [*SENTENCES, *itertools.product("xyz", repeat=4)]
    acoustic = toys.best_ctc_scores(scores, 2, sentences)
    expected = {s: acoustic[s] + len(s) * (0.7 - math.log(3)) for s in sentences}
    assert_n_best(
        decoder_for(scorer, compile_graph.free_loop(toys.LANG)).decode(features, 8), expected
    )
    assert scorer.align(features, "xy", toys.LANG).score == pytest.approx(
        toys.best_ctc_scores(scores, 1, ["xy"])["xy"], abs=1e-4
    )


@pytest.mark.parametrize("seed", range(4))
def test_alignment_finds_the_best_path_and_times_it(seed):
    random = np.random.default_rng(seed)
    model = toys.random_model(random)
    features = toys.LAYOUT.split(toys.random_features(random, 13).matrix(), offset=1.5)

    aligned = model.align(features, ["y", "x"], toys.LANG)

    expected = best_path_score(model, features, ["y", "x"], model.lm_weight)
    assert aligned.score == pytest.approx(expected, abs=1e-3)
    assert [word.label for word in aligned.words] == ["y", "x"]
    assert (aligned.phones[0].start, aligned.phones[-1].end) == pytest.approx((1.5, 1.76))
    again = type(aligned.states).from_transition_ids(aligned.states.transition_ids())
    assert np.array_equal(again.durations, aligned.states.durations)
    assert np.array_equal(again.phones, aligned.states.phones)


def test_a_transcript_longer_than_its_frames_says_so():
    random = np.random.default_rng(0)
    with pytest.raises(UtteranceError, match="needs 9 frames but it has 8"):
        toys.random_model(random).align(toys.random_features(random, 8), "xxx", toys.LANG)


def test_a_graph_refuses_another_models_tree():
    first, second = (toys.random_model(np.random.default_rng(seed)) for seed in (0, 1))
    graph = compile_graph.decoding_graph(
        compile_graph.free_loop(toys.LANG), toys.LANG, first.topology
    )
    with pytest.raises(LipcueError, match="another model"):
        Decoder(second, DecodingGraph(graph, toys.LANG, first.topology), SearchOptions())
