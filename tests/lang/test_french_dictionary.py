"""French pronunciations: the dictionary's, and the guesses for the words that it lacks."""

import random
import unicodedata
from collections import Counter
from itertools import islice

import pytest

from lipcue.lang.alphabet import Alphabet
from lipcue.lang.french import dictionary, lexique, tables
from lipcue.lang.language import language_named
from lipcue.lang.lexicon import Onset

FRENCH = language_named("fr")
CUED_PHONES = Alphabet.read(None, None).cued


def get_entry(written):
    spelling = written.lower()
    word = FRENCH.words([spelling], {}, {spelling: written})[spelling]
    return FRENCH.chances().entry(spelling, word)


def list_pronunciations(written, onset=Onset.OTHER):
    variants = sorted(get_entry(written).before(onset), key=lambda variant: -variant[0])
    return ["".join(phones) for _, phones in variants]


PRONUNCIATION_CASES = """
vrai=vʁɛ faux=fo marin=maʁɛ̃ tandis=tɑ̃di fœtus=fetys æquo=eko week=wik -end=ɛnd
week-end=wikɛnd Jean=ʒɑ̃ Marc=maʁk Jean-Luc=ʒɑ̃lyk D'Artagnan=daʁtaɲɑ̃ Hugo=ygo EMILIE=emili
Etat=eta plait=plɛ Zidane=zidan Garance=gaʁɑ̃s Lemoine=ləmwan Desjardins=deʒaʁdɛ̃
Anaëlle=anaɛl Sargent=saʁʒɑ̃ Straße=stʁas İzmir=izmiʁ Þór=tɔʁ déconfiner=dekɔ̃fine
SNCF=ɛsɛnseɛf sncf=ɛsɛnseɛf ratp=ɛʁatepe TVA=tevea LfPC=ɛlɛfpese CAP=seape ONU=ony OPEP=opɛp
h=aʃ
"""


@pytest.mark.parametrize("case", PRONUNCIATION_CASES.split())
def test_likeliest_pronunciation(case):
    written, expected = case.split("=")
    assert list_pronunciations(written)[0] == expected


def test_ambiguous_spelling_has_both_pronunciations():
    assert {"ʒɑ̃", "dʒin"} <= set(list_pronunciations("jean"))
    assert {"kesle", "keslɛʁ"} <= set(list_pronunciations("Kessler"))
    assert {"vapɔt", "vapɔtɑ̃"} <= set(list_pronunciations("vapotent"))


def test_guessed_plurals_and_verbs_have_a_liaison_and_names_have_none():
    assert list_pronunciations("trottinettistes", Onset.BOUND)[0].endswith("z")
    assert list_pronunciations("vapotait", Onset.BOUND)[0].endswith("t")
    for name in ("Nicolas", "Marceaux", "Dumontet"):
        assert list_pronunciations(name, Onset.BOUND) == list_pronunciations(name)


def test_consonant_letter_name_blocks_elision():
    assert {get_entry(word).onset for word in ("SNCF", "RER", "HLM")} == {Onset.OTHER}
    assert {get_entry(word).onset for word in ("UMP", "Europe", "Hélène")} == {Onset.VOWEL}


def test_any_latin_spelling_is_pronounced_in_cued_phones():
    rng = random.Random(0)
    letters = "abcdefghijklmnopqrstuvwxyz" * 3 + "àâçéèêëîïôùûüÿœæãáíóúñøåßłšžčğıđþőę"
    spellings = {"".join(rng.choices(letters, k=rng.randint(1, 12))) for _ in range(400)}
    for written in ({}, {w: w.title() for w in spellings}, {w: w.upper() for w in spellings}):
        words = FRENCH.words(spellings, {}, written)
        assert words.keys() == spellings
        for spelling, word in words.items():
            variants = FRENCH.chances().entry(spelling, word).variants
            assert all(phones and set(phones) <= CUED_PHONES for phones in variants), spelling


def test_signs_other_scripts_and_overlong_words_are_not_guessed():
    assert FRENCH.words(["d0rz", "дорз", "$", "-", "'", "", "a" * 10_000], {}) == {}


def test_french_never_runs_espeak(tmp_path, monkeypatch):
    program = tmp_path / "espeak-ng"
    program.write_text(f"#!/bin/sh\n: >'{tmp_path}/called'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert FRENCH.words(["mirabeau", "дорз"], {}).keys() == {"mirabeau"}
    assert not (tmp_path / "called").exists()


def test_dictionary_has_only_lower_case_words_and_cued_phones():
    assert all(word == word.lower() for word in dictionary.list_spellings())
    symbols = {symbol for row in lexique.read_rows() for symbol in row[1]}
    assert set(lexique.convert_to_ipa("".join(symbols))) <= CUED_PHONES
    for name, column in {"names": 1, "letters": 1, "compound_parts": 1, "corrections": 2}.items():
        for row in tables.rows(name):
            assert row[column:] and set(row[column:]) <= CUED_PHONES, row
            assert unicodedata.is_normalized("NFC", row[0])


def test_english_wh_is_one_phone():
    word = language_named("en").words(["what"], {})["what"]
    assert [reading.sites[0].options[0] for reading in word.readings] == [
        ("w", "ʌ", "t"),
        ("hw", "ʌ", "t"),
    ]


@pytest.mark.slow
def test_commonest_words_of_the_corpus_are_pronounced(corpora):
    counts = Counter()
    files = sorted((corpora / "french/CommonVoice-Data/data").rglob("*.txt"))
    for path in [*files, corpora / "french/tatoeba/sentences.txt"]:
        with path.open(encoding="utf-8") as file:
            counts.update(FRENCH.tokens("".join(islice(file, 0, None, 4))))
    written_forms = {}
    for token, _ in counts.most_common():
        written = FRENCH.written(token)
        if written.strip("-'").isalpha():
            written_forms.setdefault(written.lower(), written)
    commonest = list(written_forms)[:5000]
    words = FRENCH.words(commonest, {}, written_forms)
    assert words.keys() == set(commonest)
    # Every guess among them is a name, an abbreviation or a foreign word, save for these.
    guessed = {w for w in commonest if words[w].is_guess and written_forms[w].islower()}
    assert {word for word in guessed if len(word.strip("-")) > 4} <= {
        "rapporteure", "rédactionnels", "plait", "siége", "mistress", "poëte", "coment", "grant",
    }  # fmt: skip


def test_dictionary_has_the_clitics_and_compound_parts_of_running_text():
    words = FRENCH.words_of("N'est-ce peut-être tandis qu'a-t-il dix-sept week-ends lui-même")
    assert FRENCH.frequencies().keys() >= set(words)
