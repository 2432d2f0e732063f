"""Pronounces the French words that the dictionary lacks: names, acronyms and new words."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from lipcue.lang.french import dictionary, tables
from lipcue.lang.language import has_final_acute, remove_diacritics
from lipcue.lang.lexicon import Phones

if TYPE_CHECKING:
    from lipcue.lang.g2p import G2pModel

Candidates = dict[Phones, float]  # best first, with probabilities relative to the best
MODEL_PATH = Path(__file__).with_name("g2p.safetensors.xz")
_MAX_WORD_LETTER_COUNT = 60
_MAX_ACRONYM_LETTER_COUNT = 5
_MAX_SPELLED_ACRONYM_LETTER_COUNT = 3  # a longer one that can be read as a word usually is
_MAX_CANDIDATE_COUNT = 2
_BEAM_LOG10 = 1.0
_ALTERNATIVE_PROBABILITY = 0.3
_SEPARATOR = re.compile(r"[-'_ ]")
_FRENCH_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyzàâçéèêëîïôû")
_FOREIGN_LETTERS = str.maketrans({
    "æ": "é", "ä": "è", "å": "o", "ö": "eu", "ø": "eu", "ő": "eu", "ú": "ou", "ñ": "gn", "ń": "gn",
    "ň": "gn", "ß": "ss", "š": "ch", "ś": "ch", "ş": "ch", "ș": "ch", "č": "tch", "ć": "tch",
    "ž": "j", "ż": "j", "ź": "j", "ř": "rj", "ţ": "ts", "ț": "ts", "ğ": "", "ł": "l", "đ": "d",
    "ð": "d", "þ": "t", "ı": "i", "ħ": "h", "ŋ": "ng", "ə": "e", "ɛ": "è", "ɔ": "o", "ÿ": "ï",
    "ɓ": "b", "ɗ": "d", "ʻ": "",
})  # fmt: skip
_CONSONANT = "[bcçdfgjklmnpqrstvwxz]"
# Spellings that are common in names and rare in Lexique, with a regular one for the same phones.
_RESPELLINGS = (
    (r"œ(?=u|il)", "oe"),
    (r"œ", "é"),
    (r"(?<=[ao])ë(?=[^aeiouy][aeiouy]\w)", "é"),
    (r"(?<=[ao])ë(?!n)", "è"),
    (rf"(?<=[aeou])(?<!pa)y(?={_CONSONANT}|$)", "i"),
    (rf"^y(?={_CONSONANT})|(?<=ss)y$", "i"),
)
# The same, for proper names only: Thibault, Lecocq, Ewald, Edgard, Desjardins, Montfort...
_NAME_RESPELLINGS = (
    (r"(?<=[ao]u)l(?=[td]$)", ""),
    (r"cq$", "c"),
    (r"^e(?=[bcdfgjklpqrstvwz][aeiouyéè]|[bcdfgptv][lr]|[cpt]h)", "é"),
    (r"^ed", "èd"),
    (r"^des(?=[bcdfgjlmnrv])", "dé"),
    (r"^mont(?=[bcdfgjlmpsv])", "mon"),
    (r"^ker(?=[aeiou])", "kèr"),
    (r"(nn|eill)$", r"\1e"),
)
# A name's last consonant may be sounded, whatever the model predicts: Thomas, but Jonas.
_SOUNDED_ENDINGS = (
    (r"(?<=[aiouè])(?<![ao]i)s$", "sse"),
    (r"ez$", "èze"),
    (r"(?<!i)er$", "ère"),
    (r"(?<=[ae])(?<!ie)n$", "nne"),
)
_VOWEL_LETTER = re.compile("[aeiouy]")
_PRONOUNCEABLE = re.compile(
    r"(?:s?[bcdfgkptv]?h?[lrw]?|s?ch.?|s?.h?|ps|gn|t[sz]|tch|d[jz])[aeiouy]"
    r"(?:.*[aeiouy])?(?:[lmnr]?(?:.|[cst]h|ck|tz)|[cps]t|s[ck]|ff|ss|tt|sch)?s?"
)
_SILENT_VERB_ENDING = re.compile(r"\w+[^aeiouy]ent")
_VERB_ENDING = re.compile(r"\w{3,}(?:[ao]it|ent|ez|ons|ont)")
_PLURAL_ENDING = re.compile(r"\w{3,}(?:ée?|ion|el|eur|ism?e|iste|ble|[ae]nt|ique|if|ive)s")
# Pronunciations that differ only in these vowels are variants of each other; see rules.py.
_MID_VOWEL_CLASSES = {"ɛ": "e", "ɔ": "o", "œ": "ø", "ə": "ø"}


def guess_pronunciations(word: str, written: str = "") -> Candidates:
    """Return the likely pronunciations of the lower-case `word`.

    `written` is its form in a text, if that is known: capitals mark names and acronyms. The result
    is empty if `word` is too long, or has a character other than Latin letters and separators.
    """
    if len(word) > _MAX_WORD_LETTER_COUNT:
        return {}
    if _SEPARATOR.search(word):
        return _guess_compound(word, written)
    if phones := dictionary.get_compound_part(word):
        return {phones: 1.0}
    if not (letters := normalise_spelling(word)):
        return {}
    unaccented = remove_diacritics(word)
    spelled = spell_letters(unaccented)
    is_letter = len(word) == 1 and word == unaccented
    if spelled and (is_letter or not _VOWEL_LETTER.search(remove_diacritics(letters))):
        return {spelled: 1.0}
    candidates = _guess_word(word, letters, is_name=written[:1].isupper())
    if spelled and word == unaccented and (written.isupper() or not written[:1].isupper()):
        return _add_spelled_reading(candidates, spelled, word, written)
    return candidates or ({spelled: 1.0} if spelled else {})


def guess_initialism(word: str, written: str) -> Candidates:
    """Return the letter names of a short word of the dictionary that is `written` in capitals."""
    is_initialism = written.isupper() and len(word) <= _MAX_SPELLED_ACRONYM_LETTER_COUNT
    if is_initialism and not dictionary.get_name_pronunciations(word):
        return {spelled: 1.0} if (spelled := spell_letters(word)) else {}
    return {}


def guess_part_of_speech(word: str, written: str = "") -> str:
    """Return VER for a likely verb and NOM for a likely plural, which can link, or else ""."""
    if written[:1].isupper():
        return ""
    if _VERB_ENDING.fullmatch(word) and not word.endswith("ment"):
        return "VER"
    return "NOM" if _PLURAL_ENDING.fullmatch(word) else ""


def spell_letters(word: str) -> Phones:
    """Return the names of the letters of `word`, or no phones unless all are from a to z."""
    names = tables.table("letters")
    is_spellable = names.keys() >= set(word)
    return tuple(phone for letter in word for phone in names[letter]) if is_spellable else ()


def normalise_spelling(word: str) -> str:
    """Return `word` in the G2P model's letters, or "" if it has any that are not Latin."""
    word = unicodedata.normalize("NFC", word).translate(_FOREIGN_LETTERS)
    word = _apply_respellings(word, _RESPELLINGS)
    word = "".join(char if char in _FRENCH_LETTERS else remove_diacritics(char) for char in word)
    word = word.translate(_FOREIGN_LETTERS)
    return word if _FRENCH_LETTERS.issuperset(word) else ""


def _apply_respellings(word: str, respellings: Iterable[tuple[str, str]]) -> str:
    for pattern, replacement in respellings:
        word = re.sub(pattern, replacement, word)
    return word


def _guess_name(letters: str) -> Candidates:
    letters = _apply_respellings(letters, _NAME_RESPELLINGS)
    candidates = _predict_pronunciations(letters)
    sounded = _apply_respellings(letters, _SOUNDED_ENDINGS)
    if sounded != letters:
        for phones in list(_predict_pronunciations(sounded))[:1]:
            if all(phones[-1] != candidate[-1] for candidate in candidates):
                candidates[phones] = _ALTERNATIVE_PROBABILITY
    return candidates


def _guess_compound(word: str, written: str) -> Candidates:
    """Join the best pronunciation of each part. A consonant before an apostrophe is elided."""
    phones: Phones = ()
    for part, apostrophe in re.findall(r"([^-'_ ]+)('?)", word):
        if apostrophe and not _VOWEL_LETTER.search(remove_diacritics(part.removesuffix("u"))):
            part_phones = _get_best_pronunciation(f"{part}i" if part == "c" else f"{part}a", "")
            part_phones = part_phones[:-1]
        else:
            part_phones = _get_best_pronunciation(part, part.title() if written != word else part)
        if not part_phones:
            return {}
        phones += part_phones
    return {phones: 1.0} if phones else {}


def _get_best_pronunciation(word: str, written: str) -> Phones:
    listed = _get_listed_pronunciation(word)
    return listed or next(iter(guess_pronunciations(word, written)), ())


def _get_listed_pronunciation(word: str) -> Phones:
    senses = sorted(dictionary.senses(word), key=lambda sense: -sense.frequency)
    return next(iter([*dictionary.get_name_pronunciations(word), *(s.phones for s in senses)]), ())


def _guess_word(word: str, letters: str, is_name: bool) -> Candidates:
    candidates = _guess_name(letters) if is_name else _predict_pronunciations(letters)
    if _SILENT_VERB_ENDING.fullmatch(letters):  # the spelling does not tell: likent, Laurent
        verb = next(iter(_predict_pronunciations(letters.removesuffix("nt"))), ())
        noun = (*(verb[:-1] if verb[-1:] == ("ə",) else verb), "ɑ̃")
        is_noun = is_name or letters.endswith("ment")
        candidates = {noun: 1.0} if is_noun else {verb: 1.0, noun: 1.0}
    if accented := _index_unaccented_spellings().get(remove_diacritics(word)):
        phones = _get_listed_pronunciation(accented)
        # A final e may well be meant as it stands, as in the name Laure beside the word lauré.
        if has_final_acute(word) != has_final_acute(accented):
            return candidates | {phones: candidates.get(phones, _ALTERNATIVE_PROBABILITY)}
        return {phones: 1.0}
    return candidates


def _add_spelled_reading(
    candidates: Candidates, spelled: Phones, word: str, written: str
) -> Candidates:
    """Add the letter names of a possible acronym, first if they are likelier than `candidates`."""
    is_short = len(word) <= _MAX_SPELLED_ACRONYM_LETTER_COUNT
    if len(word) > _MAX_ACRONYM_LETTER_COUNT + written.isupper():
        return candidates or {spelled: 1.0}
    if not candidates or not _PRONOUNCEABLE.fullmatch(word) or (is_short and written.isupper()):
        return {spelled: 1.0} | dict.fromkeys(list(candidates)[:1], _ALTERNATIVE_PROBABILITY)
    if (written.isupper() and len(word) <= _MAX_ACRONYM_LETTER_COUNT) or (is_short and not written):
        return candidates | {spelled: _ALTERNATIVE_PROBABILITY}
    return candidates


def _predict_pronunciations(letters: str) -> Candidates:
    """Return the model's best pronunciations that are not variants of each other."""
    distinct: dict[Phones, tuple[Phones, float]] = {}
    for phones, probability in _load_model().predict_pronunciations(letters, _BEAM_LOG10).items():
        classes = tuple(_MID_VOWEL_CLASSES.get(phone, phone) for phone in phones)
        distinct.setdefault(classes, (phones, probability))
    return dict(list(distinct.values())[:_MAX_CANDIDATE_COUNT])


@cache
def _index_unaccented_spellings() -> dict[str, str]:
    """Map each listed spelling without its diacritics to its commonest form: etat to état."""
    frequencies = dictionary.frequencies()
    spellings = sorted(dictionary.list_spellings(), key=lambda word: frequencies.get(word, 0))
    return {remove_diacritics(word): word for word in spellings}


@cache
def _load_model() -> G2pModel:
    from lipcue.lang.g2p import G2pModel  # imports numba

    return G2pModel.read(MODEL_PATH)
