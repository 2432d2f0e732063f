"""What lipcue needs to know of a language: how its text divides, and how its words are said."""

import re
import unicodedata
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from types import MappingProxyType
from typing import ClassVar

from lipcue.lang import espeak
from lipcue.lang.chart import ChartName
from lipcue.lang.lexicon import Phones
from lipcue.lang.variation import Chances, Word

Given = Mapping[str, Sequence[Phones]]  # a user's pronunciations, in IPA
NO_WRITTEN_FORMS: Mapping[str, str] = MappingProxyType({})
_NAMES: dict[ChartName, tuple[str, ...]] = {
    "french": ("fr", "fra", "french", "français"),
    "english": ("en", "eng", "english"),
    "mandarin": ("zh", "cmn", "mandarin", "chinese", "pinyin"),
}
SENTENCE_END = "\n"
PUNCTUATION = r""",.!?;:"«»“”„()\[\]{}<>*#=|—–―_。，！？、"""
_LOOKALIKES = {"'": "’ʼ‘`´", "-": "‐‑", "": "\N{SOFT HYPHEN}\N{ZERO WIDTH SPACE}\ufeff"}
_TOKEN = re.compile(rf"[\n.!?。！？]|(?:\d[.,](?=\d)|[^\s{PUNCTUATION}])+")
_DIACRITIC = re.compile("[\u0300-\u036f]")
READABLE = re.compile(r"(?:[^\W\d_]|['-]){1,60}|[0-9]{1,20}")


def plain(text: str) -> str:
    for usual, lookalikes in _LOOKALIKES.items():
        for lookalike in lookalikes:  # on megabytes, far quicker than str.translate
            text = text.replace(lookalike, usual)
    return unicodedata.normalize("NFKC", text)


def remove_diacritics(word: str) -> str:
    return word if word.isascii() else _DIACRITIC.sub("", unicodedata.normalize("NFD", word))


def has_final_acute(word: str) -> bool:
    """Return whether `word` ends in é or és, where the accent changes the number of syllables."""
    return word.removesuffix("s").endswith("é")


@dataclass(frozen=True)
class Language:
    """This serves for any that espeak-ng reads. A language with rules of its own extends it."""

    code: str  # as espeak-ng names it; empty if it is not known
    has_dictionary: ClassVar[bool] = False
    uses_espeak: ClassVar[bool] = True
    has_short_words: ClassVar[bool] = False  # so short that they could pass for phones

    def tokens(self, text: str) -> list[str]:
        """The words as they are written, and the marks that end sentences."""
        return _TOKEN.findall(plain(text))

    def written(self, token: str) -> str:
        """The word with its capitals, or SENTENCE_END, or nothing."""
        return SENTENCE_END if token in "\n.!?。！？" else token.strip("'-")

    def words_of(self, sentence: str) -> list[str]:
        """In lower case, and without punctuation."""
        words = map(self.written, self.tokens(sentence))
        return [word.lower() for word in words if word.strip()]

    def divided(self, sentence: str, headwords: Container[str]) -> list[str]:
        """The same, but a compound that is among the headwords stays whole."""
        words, divided = self.words_of(sentence), []
        for run in self.runs(words):
            whole = "".join(words[run])
            divided += [whole] if whole in headwords else words[run]
        return divided

    def joined(self, words: Sequence[str]) -> str:
        return " ".join("".join(words[run]) for run in self.runs(words))

    def runs(self, words: Sequence[str]) -> list[slice]:
        """Of the words that are written as one."""
        gaps = [n for n, pair in enumerate(pairwise(words), 1) if not self.is_joined(*pair)]
        return [slice(*ends) for ends in pairwise([0, *gaps, len(words)])] if words else []

    def headword(self, word: str) -> str:
        """As a word of a user's lexicon is spelt in transcripts."""
        return word.lower()

    def is_joined(self, word: str, following: str) -> bool:
        """Whether they are written with no space between them."""
        return False

    def nearest_sound(self, phone: str) -> str:
        """In IPA, for a language whose phones are spelt otherwise."""
        return phone

    def frequencies(self) -> dict[str, float]:
        """Of its dictionary's words, in a million."""
        return {}

    def chances(self) -> Chances:
        return Chances({})

    def words(
        self,
        spellings: Collection[str],
        given: Given,
        written: Mapping[str, str] = NO_WRITTEN_FORMS,
        has_variants: bool = False,
    ) -> dict[str, Word]:
        """Pronounce `spellings` as in `given`, or else with espeak-ng. Some may be omitted.

        A language with its own rules may use `written`, the words' forms in a text, to recognise
        names and acronyms. With `has_variants`, it derives variants of the entries in `given` too.
        """
        rest = sorted(filter(READABLE.fullmatch, set(spellings) - given.keys()))
        guesses = espeak.read_aloud(rest, self.code) if self.code else {}
        said = {word: [phones] for word, phones in guesses.items()}
        said |= {word: list(given[word]) for word in spellings if given.get(word)}
        return {word: Word.fixed(found, word in guesses) for word, found in said.items()}


def chart_for(code: str) -> ChartName | None:
    """The shipped chart of a language, however that is named."""
    first = re.split("[-_]", code.lower())[0]
    return next((chart for chart, names in _NAMES.items() if first in names), None)


def code_for(chart: ChartName) -> str:
    return _NAMES[chart][0]


def is_french(code: str) -> bool:
    return chart_for(code) == "french"


def language_named(code: str) -> Language:
    """en and zh follow lipcue's charts. A code such as en-gb gets espeak-ng's own sounds."""
    from lipcue.lang.english import English
    from lipcue.lang.french import French
    from lipcue.lang.mandarin import Mandarin

    if is_french(code):
        return French("fr")
    return {"en": English, "zh": Mandarin}.get(code, Language)(code)


def likeliest_language(sentences: Iterable[str]) -> str:
    import py3langid

    return str(py3langid.classify(" ".join(sentences).lower()[:20_000])[0])
