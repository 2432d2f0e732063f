from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest
import torch

from lipcue.core import storage
from lipcue.data.streams import Features, Layout
from lipcue.hmm import compile_graph
from lipcue.hmm.decoder import Decoder, DecodingGraph, SearchOptions
from lipcue.hmm.scorer import Scorer
from lipcue.hmm.topology import Topology, Tree
from lipcue.lang.lang import Lang
from lipcue.nnet.weights import weights_of
from lipcue.system.decoding import best_words
from lipcue.system.model import Model
from lipcue.visemes.hybrid import VisemeRelabeller, confusable
from lipcue.visemes.network import VisemeNetwork, build_network
from lipcue.visemes.options import ConfusionOptions, VisemeNetworkOptions

LANG = Lang.of_phones("ABCD")
TOPOLOGY = Topology(LANG.phones, Tree.monophones(5))
LAYOUT = Layout(("lips",), (5,), 0.02)


def frames_seen(network, frame, length=30):
    frames = torch.randn(1, length, 15, dtype=torch.float64, requires_grad=True)
    network.double()(frames)[0, frame].square().sum().backward()
    return frames.grad[0].abs().sum(dim=1).nonzero().ravel().tolist()


def network(kind, **options):
    torch.manual_seed(0)
    return build_network(LAYOUT, 5, VisemeNetworkOptions(network=kind, **options))


def test_the_tdnn_sees_3_frames_then_8_and_so_exactly_10():
    tdnn = network("tdnn")
    assert (tdnn.hidden.kernel_size, tdnn.output.kernel_size) == ((3,), (8,))
    assert frames_seen(tdnn, 15) == list(range(10, 20))
    assert frames_seen(tdnn, 0) == list(range(5))
    assert frames_seen(network("tdnn", input_delay=20, hidden_delay=60), 15) == [14, 15, 16]


def test_the_jordan_network_remembers_through_its_earlier_output_alone():
    jordan = network("jordan")
    assert frames_seen(jordan, 4) == [0, 1, 2, 3, 4]
    frames = torch.randn(1, 2, 15, dtype=torch.float64)
    first, second = jordan(frames)[0]
    hidden = (jordan.hidden(frames[0, 1]) + jordan.feedback(first.softmax(0))).tanh()
    torch.testing.assert_close(second, jordan.output(hidden))
    torch.nn.init.zeros_(jordan.feedback.weight)
    assert frames_seen(jordan, 4) == [4]


@pytest.mark.parametrize("kind", ["tdnn", "jordan"])
def test_a_stored_network_scores_a_single_frame_as_before(kind):
    options = VisemeNetworkOptions(network=kind)
    zeros, priors = np.zeros(15, np.float32), np.zeros(5, np.float32)
    weights = weights_of(network(kind))
    scorer = VisemeNetwork(TOPOLOGY, LAYOUT, options, zeros, zeros + 1, weights, priors)
    features = LAYOUT.split(np.ones((1, 5), np.float32))
    scores = storage.from_bytes(storage.to_bytes(scorer), "").scores(features)
    np.testing.assert_array_equal(scores, scorer.scores(features))
    assert np.exp(scores[0, ::3]).sum() == pytest.approx(1)


@dataclass(frozen=True)
class Fixed(Scorer):
    """Takes its scores for each viseme straight from the stream of its name."""

    stream: str
    topology: Topology = TOPOLOGY
    layout: Layout = LAYOUT

    def log_posteriors(self, features):
        return features.streams[self.stream]

    def scores(self, features):
        return np.repeat(self.log_posteriors(features), 3, axis=1)


@pytest.fixture(scope="module")
def decode():
    loop = compile_graph.decoding_graph(compile_graph.free_loop(LANG), LANG, TOPOLOGY)
    graph = DecodingGraph(loop, LANG, TOPOLOGY)

    def run(features, choices=None):
        relabeller = None if choices is None else VisemeRelabeller(Fixed("network"), choices)
        model = Model(Fixed("hmm"), relabeller=relabeller, graph=graph)
        return best_words(model, Decoder(model.scorer, graph, SearchOptions()), features)

    return run


@pytest.mark.parametrize("seed", range(5))
def test_the_hybrids_change_only_what_they_may(decode, seed):
    random = np.random.default_rng(seed)
    said = 1 + np.cumsum(random.integers(1, 4, 30)) % 4  # no viseme twice running
    durations, opinions = random.integers(3, 9, 30), random.normal(size=(30, 5))
    streams = {"hmm": 20 * np.eye(5)[said], "network": opinions}
    features = Features({n: s.repeat(durations, axis=0) for n, s in streams.items()}, 0.02, 0.3)

    def favourite(opinion, among):
        return max(among, key=lambda viseme: opinion[LANG.phone_ids[viseme]])

    by_hmm = decode(features)
    assert by_hmm == [LANG.phones[viseme] for viseme in said]
    assert decode(features, {}) == by_hmm
    cascade = decode(features, dict.fromkeys("ABCD", tuple("ABCD")))
    assert cascade == [favourite(opinion, "ABCD") for opinion in opinions]
    hybrid = decode(features, {"A": ("B",)})
    assert hybrid != by_hmm
    for label, opinion, final in zip(by_hmm, opinions, hybrid, strict=True):
        assert final == (favourite(opinion, "AB") if label == "A" else label)


def test_confusable_visemes_are_those_that_the_hmm_alone_often_swaps():
    right = {(viseme, viseme): 100 for viseme in "ABCD"}
    hmm = {("B", "A"): 20, ("C", "A"): 20, ("D", "A"): 4, ("A", ""): 50, ("", "B"): 50}
    net = {("B", "A"): 2, ("A", "C"): 18}
    assert confusable(Counter(right | hmm), Counter(right | net), ConfusionOptions()) == {
        "A": ("B",)
    }
