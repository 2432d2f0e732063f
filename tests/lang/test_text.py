import random

import kaldialign
import numpy as np
import pytest

from lipcue import LipcueError, prepare_text
from lipcue.core.files import read_json
from lipcue.lang.language import language_named
from lipcue.lang.repetitions import NO_REPEAT, HeldOut

FRENCH = language_named("fr")


def sentences(text):
    return "".join(block for source in text.sources() for block in source).splitlines()


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("« M. Noe\u0308l n’ a-t-il pas l'OEUF… ? »", "monsieur noël n' a -t -il pas l' œuf"),
        ("Aujourd'hui, est-ce 'vrai' ?", "aujourd'hui est -ce vrai"),
        ("1 500 € et 3,5 %", "mille cinq cents euros et trois virgule cinq pour cent"),
        ("Le 1er, la 1re, le 2e", "le premier la première le deuxième"),
        ("À 21 h 05", "à vingt et une heures cinq"),
        ("Louis XIV, au XVIIe", "louis quatorze au dix -septième"),
        ("Mme Roux, n° 7, etc.", "madame roux numéro sept et cetera"),
    ],
)
def test_french_is_divided_and_spelt_out(typed, words):
    assert FRENCH.words_of(typed) == words.split()
    assert FRENCH.words_of(FRENCH.joined(words.split())) == words.split()


def test_a_text_keeps_unknown_words_and_knows_names(tmp_path):
    (tmp_path / "a.txt").write_text("Je vois Zorglub. Je dors !\n\nVois-tu la France ?")
    text = prepare_text(tmp_path)
    assert sentences(text) == ["je vois zorglub", "je dors", "vois -tu la france"]
    names = {usage.written for usage in text.usage().values() if usage.capitalised > 0.5}
    assert names == {"Zorglub", "France"}


def test_held_out_sentences_and_their_near_repetitions_go(tmp_path):
    near = [
        "Cette mesure n'est donc pas juste !",
        "cette mesure n’est pas juste",
        "Cette réforme n'est donc pas juste.",
        "Vous voyez bien, chers collègues, que cette mesure n'est donc pas juste du tout.",
    ]
    (tmp_path / "a.txt").write_text("\n".join([*near, "Cette mesure coûte cher.", "Oui, bien."]))
    held_out = {"1": ["Cette", "mesure", "n'est", "donc", "pas", "juste."], "2": ["oui"]}
    text = prepare_text(tmp_path / "a.txt", held_out=[held_out])
    assert sentences(text) == ["cette mesure coûte cher", "oui bien"]
    summary = read_json(text.path / "text.json")
    assert (summary["removed"], summary["removed_verbatim"]) == (4, 1)
    assert "réforme" not in text.usage()


def test_transcripts_that_are_mostly_held_out_stay_and_are_counted():
    train = {"1": ["le", "chat", "dort"], "2": ["il", "pleut"], "3": ["nous", "partons"]}
    assert len(sentences(prepare_text(train, held_out=[{"a": train["1"]}]))) == 2
    text = prepare_text(train, held_out=[train])
    assert (len(sentences(text)), read_json(text.path / "text.json")["shared"]) == (3, 3)


def test_a_text_with_nothing_left_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("Il pleut.\n")
    with pytest.raises(LipcueError, match="no sentence is left"):
        prepare_text(tmp_path / "a.txt", held_out=[{"1": ["il", "pleut"]}])


def is_near(sentence, other):
    def distance(words):
        return kaldialign.edit_distance(other, words)["total"]

    if len(other) < 3:
        return sentence == other
    places = range(len(sentence) + 1)
    inside = min(distance(sentence[start:stop]) for start in places for stop in places)
    return distance(sentence) <= max(len(sentence), len(other)) // 3 or inside <= len(other) // 6


@pytest.mark.parametrize("seed", range(3))
def test_repetitions_equal_brute_force(seed):
    chooser = random.Random(seed)
    unseen, text = (
        [chooser.choices("abcdef", k=chooser.randint(1, 9)) for _ in range(n)] for n in (8, 300)
    )
    held_out = HeldOut.of(unseen)
    ids = np.array([held_out.id_of(word) for sentence in text for word in sentence])
    found = held_out.repeated(ids, np.cumsum([0, *map(len, text)])) != NO_REPEAT
    assert found.tolist() == [any(is_near(each, other) for other in unseen) for each in text]
    assert 0 < found.sum() < len(text)


def test_subtitles_in_directory_give_their_text_alone(tmp_path):
    (tmp_path / "a.SRT").write_text("1\n00:00:01,000 --> 00:00:03,500\n<i>Il a</i>\n2 chats.\n")
    (tmp_path / "b.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:02.000\n<v Paul>Dort-il ?\n")
    assert sentences(prepare_text(tmp_path)) == ["il a deux chats", "dort -il"]


def test_text_directory_as_source_keeps_its_words():
    text = prepare_text({"1": ["L'ami", "dort-il"]})
    assert sentences(prepare_text(text.path)) == sentences(text) == ["l' ami dort -il"]
    assert not text.usage()["l'"].get_name_form(has_word_class=False)


@pytest.mark.parametrize("source", ["Bonjour", "Bonjour à tous. " * 100, "a\0b"])
def test_sentence_in_place_of_path_raises_lipcue_error(source):
    with pytest.raises(LipcueError, match="not the text itself"):
        prepare_text(source)


def test_missing_held_out_file_raises_lipcue_error(tmp_path):
    with pytest.raises(LipcueError, match=r"absent\.txt: No such file"):
        prepare_text({"1": ["oui"]}, held_out=[tmp_path / "absent.txt"])
