from dataclasses import replace

import pytest

from lipcue.core.errors import LipcueError
from lipcue.corpus.corpus import Corpus
from lipcue.corpus.options import CorpusOptions
from lipcue.lang.chart import FRENCH
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Lexicon

SENTENCES = {"text": "s1 Les amis et Anne.\ns2 L’élève, dort-il ?"}
ENTRIES = {
    "les": "l e", "amis": "a m i", "et": "e", "Anne": "a n", "l'": "l", "élève": "e l ɛ v",
    "dort": "d ɔ ʁ", "il": "i l",
}  # fmt: skip
LEXICONS = {
    "lexicon.txt": "".join(f"{w} {p}\n" for w, p in ENTRIES.items()),
    "lexiconp.txt": "".join(f"{w.upper()}(1) 0.5 {p}\r\n" for w, p in ENTRIES.items()),
    "mfa.dict": "".join(f"{w}\t1\t0.04\t1.0\t1.2\t{p}\n" for w, p in ENTRIES.items()),
    "lexicon.tsv": "".join(f"{w}\t/{p.replace(' ', '')}/\tn\n" for w, p in ENTRIES.items()),
    "lexique.csv": "A title\nphon;n;ortho\n" + "".join(f"{p};3;{w}\n" for w, p in ENTRIES.items()),
}


@pytest.mark.parametrize("name", LEXICONS)
def test_a_lexicon_gains_liaisons(read, name):
    text, faults, lexicon = read(SENTENCES | {name: LEXICONS[name]})
    assert (text["cuer-s2"], faults) == ("l' élève dort -il", [])
    assert lexicon == {word.lower(): {phones} for word, phones in ENTRIES.items()} | {
        "les": {"l e", "l e z"},
        "amis": {"a m i", "a m i z"},
        "dort": {"d ɔ ʁ", "d ɔ ʁ t"},
        "-il": {"i l"},
    }


def test_a_lexicon_of_one_line_corrects_one_word(read):
    _, faults, lexicon = read(SENTENCES | {"lexicon.txt": "Anne a n a"})
    assert (faults, lexicon["anne"], lexicon["et"]) == ([], {"a n a"}, {"e"})


def test_a_compound_stays_whole_only_if_its_parts_would_not_give_it(read):
    lexicon = "l'élève l e l ɛ v\ndort-il d u ʁ t i\nanne a n"
    assert read(SENTENCES | {"lexicon.txt": lexicon})[0]["cuer-s2"] == "l' élève dort-il"


def test_symbols_that_share_a_sound_stay_apart(read):
    files = {"s1.txt": "maman", "lexicon.txt": "maman m a1 m a2", "ipa.txt": "a1 a\na2 a"}
    assert read(files, ["s1.mp4"])[2]["maman"] == {"m a1 m a2"}


def test_a_liaison_is_spelt_in_the_lexicons_own_symbols(read):
    files = {"s1.txt": "les amis", "lexicon.txt": "les l e\namis a m i", "ipa.txt": "zz z"}
    assert read(files, ["s1.mp4"])[2]["les"] == {"l e", "l e zz"}


def test_every_unknown_word_and_symbol_is_listed(read):
    files = {"text": "s1 Les amis et Anne.\ns2 L'élève дорз.", "lexicon.txt": "Anne a nn\nles l e"}
    assert [fault.partition(";")[0] for fault in read(files)[1]] == [
        "lexicon.txt: unknown symbol 'nn' in the pronunciation of 'anne'",
        "text:2: unknown word 'дорз'",
    ]


def test_g2p_pronounces_only_words_missing_from_dictionary(read, caplog):
    caplog.set_level("INFO", "lipcue")
    files = {"s1.txt": "Un grand agneau y a 12 amis.", "s2.txt": "Six nuits chez Mirabeau, oui."}
    text, faults, lexicon = read(files)
    assert (faults, text["cuer-s1"]) == ([], "un grand agneau y a douze amis")
    assert lexicon["six"] == {"s i", "s i s", "s i z"}
    assert "m i ʁ a b o" in lexicon["mirabeau"]
    assert "guessed the pronunciation of 1 words, such as mirabeau" in caplog.text


def test_signs_get_no_guessed_pronunciation(read):
    files = {"s1.txt": "Bonjour $(reboot) madame", "s2.txt": "--help merci"}
    [fault] = read(files, language="fr", brackets="keep")[1]
    assert fault.startswith("s1.txt: unknown word '$'")


def test_numbered_symbols_are_not_taken_for_french(read):
    with pytest.raises(LipcueError, match="--spelling own"):
        read({"text": "s1 P01 P02\ns2 P03"})


def test_without_espeak_another_language_needs_a_lexicon(read, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(LipcueError, match=r"lexicon\.txt.*install espeak-ng"):
        read(
            {"text": "s1 buenos días\ns2 muchas gracias", "chart.txt": FRENCH.read_text()},
            language="es",
        )


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Bon week-end", "bon week -end"),
        ("Il a 21 ans", "il a vingt et un ans"),
        ("Il y a 2 ans", "il y a deux ans"),
        ("Où es-tu à 8 h ?", "où es -tu à huit heures"),
        ("Nguyen et Zoubida", "nguyen et zoubida"),
        ("On part à 14:30", "on part à quatorze heures trente"),
        ("i l i a", "i l i a"),
        ("d 2 z a~", "d 2 z a~"),
    ],
)
def test_short_transcript_is_read_as_french_unless_it_is_phones(read, typed, expected):
    assert read({"s1.txt": typed}, ["s1.mp4"])[:2] == ({"cuer-s1": expected}, [])


def test_own_symbols_that_resemble_french_words_are_not_read_as_words(read):
    faults = read({"s1.txt": "ou an on ch a"}, ["s1.mp4"])[1]
    assert any("unknown symbol 'ch'" in fault for fault in faults)


def test_model_lexicon_comes_after_user_lexicon_and_before_dictionary(tmp_path):
    pronunciations = {"chat": ("k", "a"), "le_gall": ("g", "a"), "voit": ("k",)}
    lexicon = Lexicon.without_liaison({word: [(1.0, p)] for word, p in pronunciations.items()})
    model_lang = replace(Lang.of_phones("kga"), lexicon=lexicon, language="fr")
    files = {"s1.mp4": "", "s1.txt": "Le Gall voit ma chat.", "lexicon.txt": "voit v w a"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    transcribed = Corpus(tmp_path, CorpusOptions(), model_lang=model_lang).transcribed
    [words] = transcribed.text.values()
    phones = ["".join(transcribed.pronunciations(word)[0]) for word in words]
    assert phones == ["ga", "vwa", "ma", "ka"]
