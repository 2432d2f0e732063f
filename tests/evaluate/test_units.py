"""Words are scored without their typography, phones exactly, and never one against the other."""

import random
import unicodedata

import pytest

import lipcue
from lipcue.core.errors import LipcueError
from lipcue.evaluate.normalisation import normalise_words
from lipcue.evaluate.scoring import Score
from lipcue.evaluate.summary import read_comparable_scores, write_scored
from lipcue.evaluate.units import TokenProfile

SENTENCE = "l'œuvre d'aujourd'hui est-elle jusqu'à l'été"
IPA = "l ə ʃ a d ɔ ʁ d ɑ̃ l a m ɛ z ɔ̃"
SAMPA = "l @ S a d O R d a~ l a m E z o~"


@pytest.mark.parametrize(
    "text",
    [
        "L’Œuvre d’aujourd’hui est‑elle JUSQU’À l’été…",
        "« L'oeuvre, d'aujourd'hui » : est-elle (jusqu'à) l'été ?",
        "l' œuvre d' aujourd'hui est -elle jusqu' à l' été",
        "l ' œuvre d 'aujourd' hui est elle jusqu ' à l ' été .",
        "'l'œu\N{SOFT HYPHEN}vre' d'aujourd'hui — est-elle jusqu'à l'été",
        unicodedata.normalize("NFD", SENTENCE),
    ],
)
def test_score_ignores_typography_on_either_side(text):
    for reference, hypothesis in ((SENTENCE, text), (text, SENTENCE)):
        total = lipcue.score({"u": reference}, {"u": hypothesis}).total
        assert (total.hits, total.errors) == (10, 0)


def test_normalise_words_keeps_accents_contractions_and_combining_marks():
    assert normalise_words(["Où", "ou", "DON", "’T", "it's", "its", "<unk>", "हिन्दी"]) == [
        *("où", "ou", "don't", "it's", "its", "<unk>", "हिन्दी")
    ]


def test_normalise_words_is_idempotent():
    rng = random.Random(0)
    for _ in range(300):
        text = "".join(rng.choices(["L'", "qu’", "Ami ", "Été", "-il ", ", ", "… ", " "], k=8))
        words = normalise_words(text.split())
        assert normalise_words(words) == words


@pytest.mark.parametrize(
    ("reference", "hypothesis"),
    [
        ("s E z O S @ 9~ ?", "s e z o s 2 9 t"),
        ("p e^ t a~ s^ o^ x~ gn", "p e t a s o x n"),
        ("l@ Sa dOR da~ la mEzo~", "l@ sa dor da la mezo~"),
    ],
)
def test_score_keeps_phone_symbols_distinct(reference, hypothesis):
    pairs = list(zip(reference.split(), hypothesis.split(), strict=True))
    total = lipcue.score({"u": reference}, {"u": hypothesis}).total
    assert (total.size, total.hits) == (len(pairs), sum(first == second for first, second in pairs))


@pytest.mark.parametrize(
    ("text", "expected_units"),
    [
        ("Il y a un an.", "words"),
        ("sil bin blue at f two now sil", "words"),
        ("你 好 吗", "words"),
        ("да и нет", "words"),
        ("DH AH0 CH ER1 CH", "phones"),
        ("sil b_B o~_E sil", "phones"),
        ("zh ong g w o", "phones"),
        ("V1 V12 V3", "phones"),
        (IPA, "phones"),
    ],
)
def test_token_profile_detects_units(text, expected_units):
    assert TokenProfile.from_transcripts([text.split()]).units == expected_units


def test_score_rejects_words_against_phones_unless_units_are_stated():
    words, phones = {"u": "Le chat dort dans la maison."}, {"u": IPA}
    for sides in ((words, phones), (phones, words)):
        with pytest.raises(LipcueError, match="different units"):
            lipcue.score(*sides)
    assert lipcue.score(words, phones, units="phones").total.hits == 0
    assert lipcue.score(words, {"u": ""}).total.deletions == 6
    assert lipcue.score({"u": "A B"}, {"u": "a b"}, units="words").total.errors == 0


def test_score_rejects_different_phone_alphabets():
    ipa, sampa = ({f"u{index}": text for index in range(20)} for text in (IPA, SAMPA))
    with pytest.raises(LipcueError, match=r"alphabets: ə ʃ .* S O "):
        lipcue.score(ipa, sampa)


def test_score_ignores_listed_words_however_they_are_written():
    score = lipcue.score({"u": "Euh, oui !SIL"}, {"u": "oui"}, ignore=["euh", "!SIL"])
    assert (score.total.size, score.total.errors) == (1, 0)


def test_compare_rejects_scores_in_different_units():
    scores = [lipcue.score({"u": text}, {"u": text}) for text in (SENTENCE, IPA)]
    with pytest.raises(LipcueError, match="different units"):
        lipcue.compare(*scores)


def test_decodes_whose_lexicons_split_a_compound_differently_are_comparable(tmp_path):
    for name, words in (("whole", ["jean-paul", "dort"]), ("split", ["jean", "-paul", "dort"])):
        (tmp_path / name).mkdir()
        write_scored(tmp_path / name, Score.of({"u": words}, {"u": words}))
    assert lipcue.compare(*read_comparable_scores(sorted(tmp_path.iterdir()))).gain == 0


def test_compare_command_finds_no_gain_in_capitals_and_punctuation(lipcue, tmp_path):
    texts = {"ref": "L’ami DORT ici.", "plain": "l' ami sort ici", "styled": "L’ami sort ici."}
    for name, text in texts.items():
        (tmp_path / name).write_text(f"u1 {text}\n", "utf-8")
    output = lipcue("compare", *texts, cwd=tmp_path).stdout
    assert "A: Acc 75.00" in output
    assert "B - A: +0.00 points" in output
