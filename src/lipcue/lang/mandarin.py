"""Mandarin, written in pinyin. Its phones are the initials and the sixteen finals that are cued."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import ClassVar

from lipcue.lang.language import NO_WRITTEN_FORMS, Given, Language
from lipcue.lang.lexicon import Phones
from lipcue.lang.variation import Word

_SIMPLE = (
    "a", "o", "e", "i", "u", "ü", "ai", "ei", "ao", "ou", "an", "en", "ang", "eng", "ong", "er",
)  # fmt: skip
# A final that starts with i, u or ü gives a glide, which is cued as a consonant.
_GLIDES = {
    "y": {
        "ia": "a", "ie": "e", "iao": "ao", "iu": "ou", "ian": "an", "in": "en", "iang": "ang",
        "ing": "eng", "iong": "ong",
    },
    "w": {"ua": "a", "uo": "o", "uai": "ai", "ui": "ei", "uan": "an", "un": "en", "uang": "ang"},
    "yu": {"üe": "e", "üan": "an", "ün": "en"},
}  # fmt: skip
_FINALS: dict[str, Phones] = {final: (final,) for final in _SIMPLE} | {
    final: (glide, rest) for glide, finals in _GLIDES.items() for final, rest in finals.items()
}
_LONGEST_FIRST = "|".join(sorted([*_FINALS, "ue"], key=len, reverse=True))
# A consonant between two vowels belongs to the second, unless an apostrophe follows it.
_SYLLABLE = re.compile(rf"'?([zcs]h|[bpmfdtnlgkhjqxrzcsyw])?({_LONGEST_FIRST})(?![aeiouü])")
_NEAREST_SOUNDS = {
    "b": "p", "d": "t", "g": "k", "z": "s", "c": "s", "x": "s", "j": "s", "q": "s", "zh": "tʃ",
    "ch": "tʃ", "sh": "ʃ", "r": "ɹ", "y": "j", "yu": "ɥ", "ü": "y", "e": "ʌ", "ai": "aɪ",
    "ei": "eɪ", "ao": "aʊ", "ou": "oʊ", "an": "a", "en": "ɛ", "ang": "ɑ", "eng": "ʌ", "ong": "ɔ̃",
    "er": "ɝ",
}  # fmt: skip
_TONE_MARKS = dict.fromkeys(map(ord, "\u0304\u0301\u030c\u0300"))


@dataclass(frozen=True)
class Mandarin(Language):
    """Tones are dropped, whether they are marks or digits, since the hand does not cue them."""

    has_dictionary: ClassVar[bool] = True
    uses_espeak: ClassVar[bool] = False
    has_short_words: ClassVar[bool] = True

    def written(self, token: str) -> str:
        bare = unicodedata.normalize("NFD", super().written(token)).translate(_TONE_MARKS)
        spelt = unicodedata.normalize("NFC", bare).replace("v", "ü")
        parted = re.sub(r"(?<=[a-zü])[0-5](?=[aeo])", "'", spelt, flags=re.IGNORECASE)
        return re.sub(r"(?<=[a-zü])[0-5]", "", parted, flags=re.IGNORECASE)

    def headword(self, word: str) -> str:
        return self.written(word).lower()

    def nearest_sound(self, phone: str) -> str:
        return _NEAREST_SOUNDS.get(phone, phone)

    def words(
        self,
        spellings: Collection[str],
        given: Given,
        written: Mapping[str, str] = NO_WRITTEN_FORMS,
        has_variants: bool = False,
    ) -> dict[str, Word]:
        said = {word: given.get(word) or [_phones_of(word)] for word in spellings}
        return {word: Word.fixed(each) for word, each in said.items() if all(each)}


def _phones_of(word: str) -> Phones:
    """Nothing, unless the whole word is pinyin."""
    syllables = list(_SYLLABLE.finditer(word := word.replace("-", "'")))
    if "".join(found[0] for found in syllables) != word:
        return ()
    return tuple(phone for found in syllables for phone in _syllable(found[1] or "", found[2]))


def _syllable(initial: str, final: str) -> Phones:
    if final == "ue" or (initial in ("j", "q", "x", "y") and final in ("u", "uan", "un")):
        final = f"ü{final[1:]}"
    phones = _FINALS[final]
    if initial == "y" and final[0] == "ü":
        initial = "yu"
    return phones if phones[0] == initial or not initial else (initial, *phones)
