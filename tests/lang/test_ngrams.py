import itertools
import math
import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from toys import arpa_table, log_probability, ngrams_of

from lipcue.core.errors import LipcueError
from lipcue.core.files import write_lines
from lipcue.lang import kneser_ney
from lipcue.lang.arpa import arpa_lines, read_arpa
from lipcue.lang.ngram import best_weights, mixed

WORDS = "abcdef"


def random_text(seed, sentences, weights=(16, 8, 4, 2, 1)):
    chooser = random.Random(seed)
    return [chooser.choices("abcde", weights, k=chooser.randint(1, 6)) for _ in range(sentences)]


def assert_sums_to_one(model):
    table = arpa_table(model)
    for history in itertools.product(["<s>", *"abf"], repeat=len(model.spans) - 1):
        total = sum(10 ** log_probability(table, history, word) for word in [*WORDS, "</s>"])
        assert total == pytest.approx(1, abs=1e-4)


def textbook_kneser_ney(text, order):
    """Chen and Goodman's interpolated estimate, with three discounts for each order."""
    seen = Counter()
    for words in (("<s>", *sentence, "</s>") for sentence in text):
        for start, stop in itertools.combinations(range(len(words) + 1), 2):
            seen[words[start:stop]] += stop - start <= order and stop > 1
    seen = +seen
    preceded = Counter(ngram[1:] for ngram in seen)
    counts = {g: seen[g] if len(g) == order or g[0] == "<s>" else preceded[g] for g in seen}
    after = defaultdict(dict)
    for ngram, count in counts.items():
        after[ngram[:-1]][ngram[-1]] = count

    def discounts(length):
        n = Counter(count for ngram, count in counts.items() if len(ngram) == length)
        if all(n[count] for count in (1, 2, 3, 4)):
            y = n[1] / (n[1] + 2 * n[2])
            found = [count - (count + 1) * y * n[count + 1] / n[count] for count in (1, 2, 3)]
            if min(found) > 0:
                return [0, *found]
        return [0, 0.5, 1, 1.5]

    def probability(history, word):
        shorter = probability(history[1:], word) if history else 1 / (len(WORDS) + 1)
        if history not in after:
            return shorter
        own, cut = after[history], discounts(len(history) + 1)
        left_over = sum(cut[min(count, 3)] for count in own.values())
        count = own.get(word, 0)
        return (count - cut[min(count, 3)] + left_over * shorter) / sum(own.values())

    return probability


@pytest.mark.parametrize(("order", "sentences"), [(1, 5), (2, 3), (3, 200), (4, 60)])
def test_the_estimate_is_the_textbooks(order, sentences, monkeypatch):
    monkeypatch.setattr(kneser_ney, "_ROWS_AT_ONCE", 7)
    text = random_text(order, sentences)
    table, expected = arpa_table(ngrams_of(text, WORDS, order)), textbook_kneser_ney(text, order)
    for words in random_text(9, 30) + [["f", "a", "f"]]:  # noqa: RUF005
        padded = ("<s>", *words, "</s>")
        for place in range(1, len(padded)):
            history = padded[max(place - order + 1, 0) : place]
            wanted = math.log10(expected(history, padded[place]))
            assert log_probability(table, history, padded[place]) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize("most", [20, 60, math.inf])
def test_a_pruned_model_keeps_to_its_size_and_sums_to_one(most):
    model = ngrams_of(random_text(0, 300), WORDS, 4, most)
    assert model.bounds[-1] - model.bounds[1] <= most
    assert_sums_to_one(model)


def test_an_arpa_file_comes_back_the_same(tmp_path):
    model = ngrams_of(random_text(0, 50), WORDS, 3)
    write_lines(tmp_path / "lm", arpa_lines(model))
    assert list(arpa_lines(read_arpa(tmp_path / "lm"))) == list(arpa_lines(model))


def test_an_ngram_whose_history_is_not_listed_still_counts(tmp_path):
    lines = ["\\data\\", "\\1-grams:", "-1 <s>", "-1 </s>", "-1 a -0.5", "-2 b", "\\2-grams:"]
    write_lines(tmp_path / "lm", [*lines, "\\3-grams:", "-0.25 a b a", "\\end\\"])
    probabilities = read_arpa(tmp_path / "lm").probabilities_of(["a", "b", "a"])
    assert np.log10(probabilities) == pytest.approx([-1, -2.5, -0.25])


def test_a_cut_off_arpa_file_is_refused(tmp_path):
    write_lines(tmp_path / "lm", list(arpa_lines(ngrams_of(["ab"], "ab", 2)))[:-2])
    with pytest.raises(LipcueError, match="not a whole ARPA model"):
        read_arpa(tmp_path / "lm")


def test_a_mixture_is_the_weighted_sum_wherever_a_part_has_the_ngram():
    parts = [ngrams_of(random_text(n, 20), WORDS, order) for n, order in enumerate((2, 3))]
    mixture = mixed(parts, [0.7, 0.3])
    first, second, table = map(arpa_table, (*parts, mixture))
    for *history, word in {*first, *second} - {("<s>",)}:
        one, other = (10 ** log_probability(t, tuple(history), word) for t in (first, second))
        assert 10 ** table[*history, word][0] == pytest.approx(0.7 * one + 0.3 * other, rel=1e-4)
    assert_sums_to_one(mixture)


def test_the_best_weights_are_the_shares_of_the_sources():
    rising = (1, 2, 4, 8, 16)
    parts = [
        ngrams_of(text, WORDS, 1) for text in (random_text(0, 900), random_text(1, 900, rising))
    ]
    dev = random_text(2, 600) + random_text(3, 200, rising)
    weights = best_weights(parts, [word for words in dev for word in (*words, "</s>")])
    assert weights == pytest.approx([0.75, 0.25], abs=0.04)
