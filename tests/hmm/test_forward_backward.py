from dataclasses import replace

import numpy as np
import pytest
import toys
from scipy.special import logsumexp, softmax

from lipcue.hmm.forward_backward import WIDEST_BEAM, Batch, Statistics
from lipcue.hmm.likelihoods import PARTS
from lipcue.hmm.spool import Spool
from lipcue.hmm.training import TrainOptions, after_pass
from lipcue.hmm.transcript import transcript_graph


def accumulate(model, utterances, beam=WIDEST_BEAM):
    graphs = [
        (str(index), features.matrix(), transcript_graph(words, toys.LANG, model.topology).graph)
        for index, (features, words) in enumerate(utterances)
    ]
    statistics = Statistics.empty(model.packed)
    statistics.add_batch(Batch.of(graphs), model.packed, model.stay, beam)
    return statistics


@pytest.mark.parametrize("frames", [1, 31, 32, 70])
def test_scores_are_the_weighted_sum_of_each_streams_log_density(frames):
    random = np.random.default_rng(frames)
    model, features = toys.random_model(random), toys.random_features(random, frames)
    np.testing.assert_allclose(
        model.scores(features), toys.plain_scores(model, features), atol=1e-4
    )


@pytest.mark.parametrize("seed", range(6))
def test_statistics_equal_the_sum_over_every_path(seed):
    random = np.random.default_rng(seed)
    model, features = toys.random_model(random, seed > 1), toys.random_features(random, 13)
    words = [["x", "y"], ["y", "y"], ["y"]][seed % 3]
    scores, frames = toys.plain_scores(model, features), np.arange(13)
    paths = list(toys.every_path(model, words, 13))
    totals = [scores[frames, units].sum() + moves + graph for units, moves, graph in paths]
    occupancy, stays = np.zeros_like(scores), np.zeros(len(model.stay))
    for (units, _, _), posterior in zip(paths, softmax(totals), strict=True):
        occupancy[frames, units] += posterior
        np.add.at(stays, units[1:][units[1:] == units[:-1]], posterior)

    statistics = accumulate(model, [(features, words)])

    assert statistics.log_likelihood / PARTS == pytest.approx(logsumexp(totals), abs=1e-3)
    np.testing.assert_allclose(statistics.occupancy, occupancy.sum(axis=0), atol=2e-3)
    np.testing.assert_allclose(statistics.transitions[:, 0] / PARTS, stays, atol=2e-3)
    for index, (mixtures, x) in enumerate(
        zip(model.mixtures, features.streams.values(), strict=True)
    ):
        parts = np.split(toys.gaussian_scores(mixtures, x), mixtures.first[1:-1], axis=1)
        shares = np.hstack([softmax(p, axis=1) * occupancy[:, [u]] for u, p in enumerate(parts)])
        found = model.packed.unpack(statistics.gaussians, index)
        counts = found.counts[:, None]
        np.testing.assert_allclose(found.counts, shares.sum(axis=0), atol=3e-3)
        np.testing.assert_allclose(counts * found.means, shares.T @ x, atol=1e-2)
        squares = counts * (found.variances + found.means**2)
        np.testing.assert_allclose(squares, shares.T @ x**2, atol=2e-2)


def test_paths_are_summed_across_blocks_of_frames():
    random = np.random.default_rng(0)
    model, features = toys.random_model(random), toys.random_features(random, 75)
    lang = replace(toys.LANG, options=replace(toys.LANG.options, silence_at_ends=0))
    graph = transcript_graph(["x"], lang, model.topology).graph
    statistics = Statistics.empty(model.packed)
    statistics.add_batch(Batch.of([("u", features.matrix(), graph)]), model.packed, model.stay, 500)

    units, scores = graph.units[1:-1], toys.plain_scores(model, features)
    durations = np.array([(a, b, 75 - a - b) for a in range(1, 74) for b in range(1, 75 - a)])
    totals = [scores[np.arange(75), np.repeat(units, row)].sum() for row in durations]
    totals += (durations - 1) @ np.log(model.stay[units]) + np.log(1 - model.stay[units]).sum()
    assert statistics.log_likelihood / PARTS == pytest.approx(logsumexp(totals), abs=1e-3)
    np.testing.assert_allclose(statistics.occupancy[units], softmax(totals) @ durations, atol=1e-2)


@pytest.mark.parametrize("seed", range(3))
def test_exact_em_never_lowers_the_likelihood(seed):
    random = np.random.default_rng(seed)
    model = toys.random_model(random)
    data = [
        (toys.random_features(random, 60), list(random.choice(["x", "y"], 4))) for _ in range(20)
    ]
    options, history = TrainOptions(variance_smoothing=0), []
    for number in range(1, 11):
        statistics = accumulate(model, data)
        history.append(statistics.average_log_likelihood)
        model = after_pass(model, statistics, number, gaussians=0, options=options)
    assert np.diff(history).min() > -1e-5
    assert history[-1] > history[0] + 0.3


def test_statistics_add_up_exactly_in_any_grouping():
    random = np.random.default_rng(0)
    model = toys.random_model(random)
    data = [(toys.random_features(random, 40), ["x", "y"]) for _ in range(9)]
    whole, parts = accumulate(model, data), accumulate(model, data[:3:-1])
    parts += accumulate(model, data[:4])
    assert np.array_equal(whole.gaussians, parts.gaussians)
    assert whole.log_likelihood == parts.log_likelihood


def test_a_beam_that_loses_every_path_is_widened():
    random = np.random.default_rng(0)
    model, data = toys.random_model(random), [(toys.random_features(random, 13), ["x"] * 4)]
    narrow = accumulate(model, data, beam=0.5)
    assert not narrow.failed
    assert narrow.log_likelihood == pytest.approx(accumulate(model, data).log_likelihood)


def test_an_utterance_with_too_few_frames_adds_nothing():
    random = np.random.default_rng(0)
    statistics = accumulate(toys.random_model(random), [(toys.random_features(random, 5), "xx")])
    assert statistics.failed == ("0",)
    assert not statistics.gaussians.any()


def test_sampled_passes_take_turns_and_the_last_takes_everything(tmp_path):
    random, spool, options = np.random.default_rng(0), Spool(tmp_path), TrainOptions()
    model, frames = toys.random_model(random), toys.random_features(random, 10).matrix()
    spool.write([(str(n), frames, "x") for n in range(200)], toys.LANG, model.topology)

    def seen(number, corpus_size):
        return model.statistics(spool, 100, options.slices(model, number, corpus_size)).frames

    assert 0 < seen(1, 2800) < 1000
    assert sum(seen(number, 2800) for number in (1, 2, 3, 4)) == 2000
    assert seen(options.passes, 2800) == seen(1, 700) == 2000
