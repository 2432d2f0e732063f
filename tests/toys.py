"""Tiny random models, and brute-force enumeration to check the real algorithms against."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

from lipcue.data.streams import Layout
from lipcue.hmm.gmm import GmmHmm
from lipcue.hmm.mixtures import Mixtures
from lipcue.hmm.scorer import Scorer
from lipcue.hmm.topology import Topology, Tree
from lipcue.lang.arpa import arpa_lines
from lipcue.lang.chart import CueChart
from lipcue.lang.kneser_ney import estimate
from lipcue.lang.lang import Lang, LangOptions
from lipcue.lang.lexicon import Lexicon

CHART = CueChart.read()
CONSONANTS, VOWELS = CHART.consonants, CHART.vowels
PHONES = CONSONANTS + VOWELS
LAYOUT = Layout(("left", "right"), (2, 3), 0.02)
# Homophones, a word that begins another, and two pronunciations of one word.
LANG = Lang(
    ("sil", "a", "b"),
    Lexicon.without_liaison(
        {"x": [(1.0, ("a",))], "y": [(0.7, ("a", "b")), (0.3, ("b",))], "z": [(1.0, ("a",))]}
    ),
    {"a": ("a",), "b": ("b",)},
    options=LangOptions(silence_at_ends=0.6, silence_between=0.2),
)


def random_tree(random):
    """Each state of a and b asks one question about each neighbour."""
    leaves = (~unit for unit in itertools.count(3))
    roots, sides, questions, children = [[~0, ~1, ~2]], [], [], []
    for _ in "ab":
        roots.append([len(sides) + 2 * place for place in range(3)])
        for _ in range(3):
            children += [[next(leaves), len(sides) + 1], [next(leaves), next(leaves)]]
            sides += random.permutation(2).tolist()
            questions += [random.permutation([False, True, True]), random.permutation(3) == 0]
    return Tree(*map(np.array, (roots, sides, questions, children)))


def random_model(random, triphones=True):
    topology = Topology(LANG.phones, random_tree(random) if triphones else Tree.monophones(3))
    streams = []
    for width in LAYOUT.widths:
        sizes = random.integers(1, 4, topology.unit_count)
        weights = np.concatenate([random.dirichlet(np.full(size, 5)) for size in sizes])
        shape = (len(weights), width)
        means, variances = random.normal(size=shape), random.uniform(0.5, 2, shape)
        streams.append(Mixtures(np.cumsum([0, *sizes]), weights, means, variances, np.ones(width)))
    stay = random.uniform(0.2, 0.8, topology.unit_count)
    return GmmHmm(topology, LAYOUT, 0, tuple(streams), (0.7, 0.3), stay)


def random_features(random, frames):
    return LAYOUT.split(random.normal(size=(frames, 5)).astype(np.float32))


def gaussian_scores(mixtures, frames):
    densities = norm.logpdf(frames[:, None], mixtures.means, np.sqrt(mixtures.variances))
    return np.log(mixtures.weights) + densities.sum(axis=2)


def plain_scores(model, features):
    total = 0
    streams = zip(model.mixtures, model.stream_weights, features.streams.values(), strict=True)
    for mixtures, weight, frames in streams:
        parts = np.split(gaussian_scores(mixtures, frames), mixtures.first[1:-1], axis=1)
        total += weight * np.column_stack([logsumexp(part, axis=1) for part in parts])
    return total


def spellings(words, lang=LANG, silence=True):
    """Every phone sequence of a transcript, with its log probability."""

    def pause(chance):
        return [(chance, ("sil",)), (1 - chance, ())] if silence else [(1, ())]

    if not words:
        yield (0,) * silence, 0.0
        return
    slots = [pause(lang.options.silence_at_ends)]
    onsets = [lang.lexicon.entry(word).onset for word in words]
    for word, following in zip(words, [*onsets[1:], 0], strict=True):
        variants = lang.lexicon.entry(word).variants.items()
        said = [(chances[following], phones) for phones, chances in variants if chances[following]]
        slots += [said, pause(lang.options.silence_between)]
    slots[-1] = slots[0]
    for choice in itertools.product(*slots):
        phones = tuple(lang.phones.index(phone) for _, part in choice for phone in part)
        yield phones, sum(math.log(chance) for chance, _ in choice)


def walk(tree, left, phone, right, place):
    node = tree.roots[phone, place]
    while node >= 0:
        node = tree.children[node, int(tree.questions[node, (left, right)[tree.sides[node]]])]
    return ~node


def every_path(model, words, frames, lang=LANG):
    """Yields each path's unit in every frame, its log transition score and its graph score."""
    for phones, graph_score in spellings(words, lang):
        padded = (0, *phones, 0)
        units = [
            walk(model.topology.tree, *padded[index : index + 3], place)
            for index in range(len(phones))
            for place in range(3)
        ]
        stay = model.stay[units]
        for cuts in itertools.combinations(range(1, frames), len(units) - 1):
            durations = np.diff([0, *cuts, frames])
            transitions = ((durations - 1) * np.log(stay) + np.log(1 - stay)).sum()
            yield np.repeat(units, durations), transitions, graph_score


def best_path_score(model, features, words, lm_weight, lang=LANG):
    scores, frames = plain_scores(model, features), np.arange(len(features))
    return max(
        (
            (scores[frames, units].sum() + moves) / lm_weight + graph
            for units, moves, graph in every_path(model, words, len(features), lang)
        ),
        default=-np.inf,
    )


def assert_n_best(hypotheses, expected):
    ranked = sorted(expected.values(), reverse=True)[: len(hypotheses)]
    assert [hypothesis.score for hypothesis in hypotheses] == pytest.approx(ranked, abs=2e-3)
    assert len({tuple(hypothesis.words) for hypothesis in hypotheses}) == len(hypotheses)
    for words, score in hypotheses:
        assert score == pytest.approx(expected[tuple(words)], abs=2e-3)


@dataclass(frozen=True)
class CtcTable(Scorer):
    topology: Topology
    layout: Layout

    def scores(self, features):
        return features.streams["right"]


def best_ctc_scores(scores, lm_weight, sentences, lang=LANG):
    best, frames = {}, range(len(scores))
    for units in itertools.product(range(3), repeat=len(frames)):
        phones = tuple(unit for unit, _ in itertools.groupby(units) if unit)
        best[phones] = max(best.get(phones, -np.inf), scores[frames, units].sum())
    return {
        words: max(
            best.get(phones, -np.inf) / lm_weight + graph
            for phones, graph in spellings(words, lang, silence=False)
        )
        for words in sentences
    }


def ngrams_of(text, words, order, most=math.inf):
    vocabulary = ["<s>", "</s>", *words]
    blocks = (np.array([vocabulary.index(word) for word in (*said, "</s>")]) for said in text)
    return estimate(blocks, vocabulary, order, most)


def arpa_table(model):
    """Each n-gram's log probability and back-off, as its ARPA file has them."""
    rows = (line.split("\t") for line in "\n".join(arpa_lines(model)).splitlines() if "\t" in line)
    return {tuple(words.split(" ")): (float(p), float([*rest, 0][0])) for p, words, *rest in rows}


def log_probability(table, history, word):
    if (*history, word) in table:
        return table[*history, word][0]
    return table.get(history, (0, 0))[1] + log_probability(table, history[1:], word)
