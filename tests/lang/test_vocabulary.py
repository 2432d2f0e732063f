import pytest

from lipcue import Lang, LipcueError, as_written, make_lexicon, prepare_text
from lipcue.lang.alphabet import Alphabet
from lipcue.lang.language import language_named

FRENCH = language_named("fr")
IPA = Lang.of_phones(sorted(Alphabet.read(None, None).cued))


def lang_of(sentence, phones=IPA, **options):
    text = prepare_text({"1": sentence.split()})
    return make_lexicon(text, phones, size=len(text.usage()), **options)


def likeliest(sentence, lang=None):
    return "".join((lang or lang_of(sentence)).phones_of(FRENCH.words_of(sentence)))


@pytest.mark.parametrize(
    ("sentence", "phones"),
    [
        ("chose rose", "ʃozʁoz"),
        ("propose", "pʁopoz"),
        ("rien juin nuage", "ʁjɛ̃ʒɥɛ̃nɥaʒ"),
        ("jeune peuvent", "ʒœnpœv"),
        ("dort-il", "dɔʁtil"),
        ("vas-y", "vazi"),
        ("fils", "fis"),
        ("menthe parking", "mɑ̃tpaʁkiŋ"),
        ("ses amis", "sezami"),
        ("les chats", "leʃa"),
        ("les héros", "leeʁo"),
        ("et alors", "ealɔʁ"),
        ("un bon ami", "œ̃bɔnami"),
        ("a-t-il", "atil"),
    ],
)
def test_french_is_pronounced(sentence, phones):
    assert likeliest(sentence) == phones


def test_a_liaison_needs_a_vowel_and_is_made_once():
    lang = lang_of("ces petites amies")
    [before_consonant, _], [before_vowel, _] = map(
        lang.in_sentence, (["ces", "ces"], ["ces", "amies"])
    )
    assert {phones[-1] for _, phones in before_consonant} == {"e"}
    assert {phones.count("z") for _, phones in before_vowel} == {0, 1}


def test_the_labels_teach_which_variant_is_usual():
    words = {str(n): ["samedi"] for n in range(20)}
    for said in ("samdi", "samədi"):
        lang = lang_of("samedi", labelled=(words, dict.fromkeys(words, tuple(said))))
        assert likeliest("samedi", lang) == said


def test_what_is_learnt_of_a_kind_of_site_carries_over_to_other_words():
    words = {str(n): ["les", "chats", "arrivent"] for n in range(30)}
    linked = dict.fromkeys(words, tuple("leʃazaʁiv"))
    assert likeliest("chiens aboient") == "ʃjɛ̃abwa"
    lang = lang_of("chiens aboient", labelled=(words, linked))
    assert likeliest("chiens aboient", lang) == "ʃjɛ̃zabwa"


def test_the_users_entries_correct_a_word_and_add_others(tmp_path):
    (tmp_path / "lexicon.txt").write_text("My words\nfils f i l\nXiu S j u\n")
    lang = lang_of("mon fils", lexicon=tmp_path / "lexicon.txt")
    assert likeliest("mon fils xiu", lang) == "mɔ̃filʃju"


def test_an_unknown_symbol_in_the_users_entries_is_an_error(tmp_path):
    (tmp_path / "lexicon.txt").write_text("fils f i l\nxiu ch j u\n")
    with pytest.raises(LipcueError, match="'ch' in the pronunciation of 'xiu'"):
        lang_of("mon fils", lexicon=tmp_path / "lexicon.txt")


def test_a_name_is_guessed_at_and_keeps_its_capital():
    lang = lang_of("Vois-tu l'ami de Mirabeau")
    assert likeliest("Mirabeau", lang) == "miʁabo"
    words = ["vois", "-tu", "l'", "ami", "de", "mirabeau"]
    assert as_written(words, lang) == ["vois-tu", "l'ami", "de", "Mirabeau"]


def test_a_lexicon_goes_into_another_models_symbols():
    ipa = {"CH": ("ʃ",), "OH": ("o", "ɔ"), "Z": ("z",), "N": ("n",), "Y": ("j",), "A": ("a",)}
    own = Lang(("sil", *ipa), Lang.of_phones(ipa).lexicon, ipa)
    lang = lang_of("chose agneau tu").in_phones_of(own)
    assert lang.words == ["agneau", "chose"]
    assert " ".join(lang.phones_of(lang.words)) == "A N Y OH CH OH Z"


def test_a_lang_directory_keeps_liaisons_classes_and_capitals(tmp_path):
    lang = lang_of("Les amis de la France dorment-ils")
    lang.write(tmp_path)
    again = Lang.read(tmp_path)
    assert again.language == "fr"
    assert {word: entry[:4] for word, entry in again.lexicon.entries().items()} == {
        word: entry[:4] for word, entry in lang.lexicon.entries().items()
    }


def test_make_lexicon_omits_a_rare_spelling_with_wrong_accents():
    sentences = {f"s{index}": ["un", "état", "de", "la", "mode"] for index in range(12)}
    sentences["t"] = ["un", "Etat", "modé", "de", "Kerouan"]
    lang = make_lexicon(prepare_text(sentences), IPA, size=40)
    assert {"état", "modé", "kerouan"} <= set(lang.words)
    assert "etat" not in lang.words


def test_make_lexicon_keeps_the_capitals_of_acronyms_but_not_of_headings():
    lang = lang_of("la SNCF et la BATAILLE de SALISBURY")
    assert as_written(["sncf", "bataille", "salisbury"], lang) == ["SNCF", "bataille", "Salisbury"]
    assert likeliest("la sncf", lang) == "laɛsɛnseɛf"


def test_user_entry_keeps_its_capitals_and_gains_variants(tmp_path):
    (tmp_path / "lexicon.txt").write_text("McChérat\tt ʁ ɑ̃ ʃ ə ʁ a\n")
    lang = lang_of("mon fils", lexicon=tmp_path / "lexicon.txt")
    assert as_written(["mcchérat"], lang) == ["McChérat"]
    assert {"".join(phones) for _, phones in lang.lexicon["mcchérat"]} == {"tʁɑ̃ʃəʁa", "tʁɑ̃ʃʁa"}


def test_make_lexicon_rejects_a_text_that_it_mostly_cannot_pronounce():
    with pytest.raises(LipcueError, match="covers"):
        lang_of("привет мой друг bonjour")
