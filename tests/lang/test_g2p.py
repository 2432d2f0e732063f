"""The G2P model: its search, its training, and its score on held-out lemmas."""

from itertools import product

import numpy as np
import pytest

from lipcue import LipcueError
from lipcue.lang import g2p
from lipcue.lang.french import guessing
from lipcue.lang.french.g2p_training import G2pData, get_split
from lipcue.lang.g2p import G2pModel, Graphone
from lipcue.lang.g2p_network import extract_windows
from lipcue.lang.g2p_training import align_entries, train_g2p
from lipcue.lang.ngram import END


@pytest.fixture(scope="module")
def model():
    return G2pModel.read(guessing.MODEL_PATH)


@pytest.mark.parametrize("word", ["bol", "kyf", "max"])
def test_beam_search_matches_exhaustive_search(model, word):
    graphones = [Graphone.from_token(token) for token in model.ngrams.vocabulary]
    paths = list(product(*([g for g in graphones if g.letter == letter] for letter in word)))
    tokens = [token for path in paths for token in [*(g.token for g in reversed(path)), END]]
    scores = np.log10(model.ngrams.probabilities_of(tokens)).reshape(len(paths), -1).sum(axis=1)
    outputs = [[model.network.outputs.index(" ".join(g.phones)) for g in path] for path in paths]
    network_scores = model.network.compute_scores(word)[np.arange(len(word)), outputs].sum(axis=1)
    best_path = paths[np.argmax(scores + g2p._NETWORK_WEIGHT * network_scores)]
    expected = tuple(phone for graphone in best_path for phone in graphone.phones)
    assert model.predict_pronunciations(word) == {expected: 1}


def test_network_scores_equal_integer_arithmetic(model):
    network, word = model.network, "anticonstitutionnel"
    values = network.embeddings[extract_windows([word], network.letters)].reshape(len(word), -1)
    for index, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True)):
        values = (values.clip(0) if index else values).astype(np.int64) @ weights + biases
    assert np.array_equal(network.compute_scores(word), values * network.output_scale)


def test_truncated_model_file_is_an_error(tmp_path):
    (tmp_path / "g2p.xz").write_bytes(guessing.MODEL_PATH.read_bytes()[:1000])
    with pytest.raises(LipcueError, match="reinstall"):
        G2pModel.read(tmp_path / "g2p.xz")


@pytest.mark.slow
def test_training_learns_a_context_dependent_rule(tmp_path):
    def pronounce(word):
        return tuple(word.replace("ci", "si").replace("c", "k").replace("x", "ks").replace("h", ""))

    syllables = [consonant + vowel for consonant in ("c", "x", "th", "m") for vowel in "aio"]
    words = list(map("".join, product(syllables, repeat=3)))
    held_out = words[::17]
    entries = [(word, pronounce(word)) for word in words if word not in held_out]
    train_g2p(align_entries(entries), [1.0] * len(entries), step_count=60).write(tmp_path / "g2p")
    trained = G2pModel.read(tmp_path / "g2p")
    for word in held_out:
        assert list(trained.predict_pronunciations(word)) == [pronounce(word)]


@pytest.mark.slow
def test_shipped_model_gets_nine_in_ten_held_out_lemmas_right(model):
    data = G2pData.from_lexique()
    training_words = data.list_training_words(held_out=["test"])
    assert "test" not in {get_split(lemma) for w in training_words for lemma in data.lemmas[w]}
    lemmas = data.list_lemmas("test")
    predictions = (model.predict_pronunciations(guessing.normalise_spelling(w)) for w in lemmas)
    right_count = sum(
        next(iter(prediction), ()) in data.pronunciations[lemma]
        for lemma, prediction in zip(lemmas, predictions, strict=True)
    )
    assert right_count >= 0.9 * len(lemmas) > 3000
