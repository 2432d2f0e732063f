"""Compound headwords are merged wherever text meets a lexicon, and written out as typed."""

from dataclasses import replace

import pytest

from lipcue import LipcueError, as_written, prepare_text, train_lm
from lipcue.data.ctm import Segment
from lipcue.lang.grammar_words import add_grammar_words
from lipcue.lang.lang import Lang
from lipcue.lang.language import language_named
from lipcue.lang.lexicon import Entry, Lexicon
from lipcue.lang.names import find_names
from lipcue.lang.writing import as_in_lexicon, segments_as_written

FORMS = {"le": "", "d'": "", "voit": "", "le_gall": "Le_Gall", "anne-lise": "Anne-Lise"}


@pytest.fixture
def lang():
    entries = {word: Entry.of([(1.0, ("a",))])._replace(written=FORMS[word]) for word in FORMS}
    return replace(Lang.of_phones("almiʃ"), lexicon=Lexicon.of(entries), language="fr")


def test_transcript_round_trips_through_compound_headwords(lang):
    typed = ["Le", "Gall", "voit", "le", "d'Anne-Lise"]
    words = as_in_lexicon(typed, lang)
    assert words == ["le_gall", "voit", "le", "d'", "anne-lise"]
    assert as_written(words, lang) == typed


def test_name_with_space_becomes_adjacent_segments(lang):
    assert segments_as_written([Segment("le_gall", 1.0, 1.6, 0.9)], lang) == [
        Segment("Le", 1.0, 1.2, 0.9),
        Segment("Gall", 1.2, 1.6, 0.9),
    ]


def test_train_lm_counts_compounds_and_logs_coverage(lang, caplog):
    text = prepare_text({"1": ["Le", "Gall", "voit", "Anne-Lise"], "2": ["Zoé"]})
    model = train_lm(text, lang, order=2).words
    assert "covers 75.0% of the 4 words" in caplog.text
    compound, common_word = (model.probabilities_of([word])[0] for word in ("le_gall", "le"))
    assert compound > common_word


def test_train_lm_refuses_text_that_lexicon_barely_covers(lang):
    with pytest.raises(LipcueError, match=r"covers 25\.0% of the 4 words"):
        train_lm({"1": ["le", "dog", "is", "here"]}, lang)


@pytest.mark.parametrize(
    ("line", "listed", "compound"),
    [
        ("Charles de Gaulle, N’Golo", ["Charles de Gaulle", "N'Golo"], []),
        ("L'école ouvre. Peut-être. C'est Paul.", [], []),
        ("Bonjour Paul Petit, voici Anne-Lise.", [], ["Paul Petit", "Anne-Lise"]),
        ("L'Île-de-France attend Mme Roux.", [], ["Île-de-France"]),
    ],
)
def test_find_names_ignores_capitals_that_open_sentences(line, listed, compound):
    names = find_names([line], language_named("fr"), {"bonjour"}.__contains__)
    assert (list(names.listed), list(names.compound)) == (listed, compound)


def test_grammar_words_are_pronounced_or_all_listed(lang, tmp_path):
    grammar = tmp_path / "grammar.txt"
    grammar.write_text("( le ( ami | chat ) )")
    assert [phones for _, phones in add_grammar_words(lang, grammar).lexicon["chat"]] == [
        ("ʃ", "a")
    ]
    grammar.write_text("( le ( кот | Chat |\n пёс ) )")
    with pytest.raises(LipcueError, match=r"(?s):1: кот .*write it as chat.*:2: пёс "):
        add_grammar_words(lang, grammar)
