"""References in the graph's units, and the coverage that mkgraph, decode and tune report."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from toys import LANG, PHONES, random_features, random_model

import lipcue
from lipcue.core.errors import LipcueError
from lipcue.core.files import read_json
from lipcue.data.tables import read_text
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Entry, Lexicon, Onset
from lipcue.system.references import prepare_references, pronounce_transcripts

PRONUNCIATIONS = {
    "aba": [(1.0, ("a", "b", "a"))],
    "bab": [(0.3, ("b", "a")), (0.7, ("b", "a", "b"))],
    "abba": [(1.0, ("a", "b"))],
    "baba": [(1.0, ("b", "a", "b", "a"))],
}
WORD_LANG = replace(LANG, lexicon=Lexicon.without_liaison(PRONUNCIATIONS))
PHONE_LANG = Lang.of_phones("ab")


def make_dataset(text):
    features = random_features(np.random.default_rng(0), 40)
    return lipcue.MemoryDataset(streams={"u": features}, text={"u": text})


def make_model(lang=WORD_LANG, **graph_options):
    model = lipcue.Model(random_model(np.random.default_rng(0), triphones=False), lang=WORD_LANG)
    return model.with_graph(lipcue.make_graph(lang, model, **graph_options))


def write_unigram_model(path, words):
    lines = [f"-1 {word}" for word in ("<s>", "</s>", *words.split())]
    path.write_text(
        "\n".join(["\\data\\", f"ngram 1={len(lines)}", "\\1-grams:", *lines, "\\end\\"])
    )
    return path


def test_decode_in_phones_scores_the_likeliest_pronunciations(lipcue, tmp_path):
    from lipcue import write_data

    make_model().write(tmp_path / "model")
    write_data(make_dataset("bab aba"), tmp_path / "data")
    result = lipcue("decode", "--units", "phones", "model/graph", "data", "model/out", cwd=tmp_path)
    assert "the lexicon covers all 2 words" in result.stderr
    assert read_text(tmp_path / "model/out/ref.txt") == {"u": list("bababa")}
    assert set(read_text(tmp_path / "model/out/hyp.txt")["u"]) <= {"a", "b"}
    assert read_json(tmp_path / "model/out/score.json")["H"] > 0


@pytest.mark.parametrize("lang", [WORD_LANG, PHONE_LANG])
@pytest.mark.parametrize("text", ["bab abba", "b a b a b"])
def test_phone_references_are_the_same_from_words_or_phones(lang, text):
    references = prepare_references(make_dataset(text), make_model(lang), "phones")
    assert references == {"u": list("babab")}


def test_pronounce_transcripts_applies_liaison_and_pronounces_unknown_french_words():
    entries = {
        "les": Entry({("l", "e"): (1, 0, 0), ("l", "e", "z"): (0, 1, 1)}),
        "amis": Entry({("a", "m", "i"): (1, 1, 1)}, Onset.VOWEL),
    }
    lang = replace(Lang.of_phones(PHONES), lexicon=Lexicon.of(entries), language="fr")
    assert pronounce_transcripts({"u": ["Les", "amis,", "les", "tapis."]}, lang) == {
        "u": ["l", "e", "z", "a", "m", "i", "l", "e", "t", "a", "p", "i"]
    }


@pytest.mark.parametrize(
    ("lang", "text", "units", "message"),
    [
        (WORD_LANG, "aba bab unknown", "phones", "no pronunciation, such as unknown"),
        (WORD_LANG, "a b a b", "words", "different units"),
        (PHONE_LANG, "aba bab", "words", r"covers 0\.0%"),
        (WORD_LANG, "ABA BAB", "words", r"covers 0\.0%"),
        (PHONE_LANG, "a B a B", "words", r"covers 50\.0%"),
        (WORD_LANG, "a B a B", "phones", r"phone set covers 50\.0%"),
    ],
)
def test_prepare_references_rejects_mismatched_transcripts(lang, text, units, message):
    with pytest.raises(LipcueError, match=message):
        prepare_references(make_dataset(text), make_model(lang), units)


def test_tune_rejects_and_decode_reports_a_grammar_that_covers_few_words(tmp_path, caplog):
    (tmp_path / "grammar").write_text("( aba )")
    with caplog.at_level(logging.INFO, "lipcue"):
        model = make_model(grammar=tmp_path / "grammar")
    assert "uses 25.0% of the lexicon" in caplog.text
    data, message = make_dataset("aba bab bab abba"), "grammar covers 25.0% of the 4 words"
    with pytest.raises(LipcueError, match=message):
        lipcue.tune(data, model)
    assert lipcue.decode(data, model) == {"u": ["aba"]}
    assert message in caplog.text


def test_words_that_only_share_the_unknown_word_are_not_covered(tmp_path):
    model = make_model(lm=write_unigram_model(tmp_path / "lm", "aba <unk>"))
    with pytest.raises(LipcueError, match=r"language model or grammar covers 0\.0%"):
        prepare_references(make_dataset("bab abba"), model, "words")


def test_make_graph_reports_coverage_and_rejects_an_unrelated_language_model(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "lipcue"):
        make_model(lm=write_unigram_model(tmp_path / "lm", "aba bab abba baba one two"))
    assert "the lexicon covers 66.6% of the 6 words of the language model" in caplog.text
    with pytest.raises(LipcueError, match=r"covers 25\.0% of the 4 words of the lexicon"):
        make_model(lm=write_unigram_model(tmp_path / "lm", "aba one two three"))
