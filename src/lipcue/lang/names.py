"""Finds proper names in text by their capitals, and keeps the form in which they were typed."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from lipcue.lang.language import Language, plain

_MAX_NAME_WORD_COUNT = 5
_CAPITALS = "".join(filter(str.isupper, map(chr, [*range(0x530), *range(0x1E00, 0x1F00)])))
_CAPITALISED = rf"[{_CAPITALS}][^\W_]*+(?:['-][^\W_]++)*+"
_PARTICLE = r"(?:(?:de la|de|du|des|le|la|van|van de[rn]|von|el|al|ben|di|da|dos) |d'|de l')"
_SEQUENCE = re.compile(
    rf"(?<![\w-]){_CAPITALISED}"
    rf"(?: {_PARTICLE}?{_CAPITALISED}){{0,{_MAX_NAME_WORD_COUNT - 1}}}"
)
_CAPITALISED_TOKEN = re.compile(rf"(?<![\w-]){_CAPITALISED}")
_LIST_SEPARATORS = re.compile(r"[\s,;\"/*•–—()-]*")
_SENTENCE_START = re.compile(r"(?:^|[.!?:«\"“—–(]|^-)\W*$")
_SENTENCE_START_CHARACTER_COUNT = 8
_VOWEL = re.compile(r"[aàâäeéèêëiîïoôöuùûüyœæh]", re.IGNORECASE)


@dataclass
class Names:
    """Names as typed, in order of first occurrence."""

    listed: dict[str, None] = field(default_factory=dict)  # on lines that hold only names
    compound: dict[str, None] = field(default_factory=dict)  # of several words, within sentences


def find_names(
    lines: Iterable[str], language: Language, is_common_word: Callable[[str], bool]
) -> Names:
    """Return the names in `lines`.

    A capital that opens a sentence marks no name if `is_common_word` holds for its lower-case word.
    """
    names = Names()
    for line in map(plain, lines):
        line = " ".join(line.split())
        is_list = bool(_LIST_SEPARATORS.fullmatch(_SEQUENCE.sub("", line)))
        for match in _SEQUENCE.finditer(line):
            if not is_list and match[0].isalpha():
                continue
            context = line[max(match.start() - _SENTENCE_START_CHARACTER_COUNT, 0) : match.start()]
            opens_sentence = not is_list and bool(_SENTENCE_START.search(context))
            sequence = (
                _drop_opening(match[0], language, is_common_word) if opens_sentence else match[0]
            )
            for name in _split_sequence(sequence, language):
                if is_list:
                    names.listed[name] = None
                elif not name.isalpha():
                    names.compound[name] = None
    return names


def split_name(name: str) -> list[str]:
    """Return the capitalised words of `name`, without particles: Charles and Gaulle."""
    return _CAPITALISED_TOKEN.findall(name)


def _drop_opening(sequence: str, language: Language, is_common_word: Callable[[str], bool]) -> str:
    """Remove the first word of `sequence` if its capital is only that of the sentence."""
    first = sequence.split(" ")[0]
    if _starts_with_elision(first, language):
        return sequence.partition("'")[2]
    return sequence.removeprefix(first) if is_common_word(first.lower()) else sequence


def _starts_with_elision(token: str, language: Language) -> bool:
    """Return whether `token` is like L'école or L'Europe, and unlike N'Golo or O'Neill."""
    prefix, apostrophe, rest = token.partition("'")
    is_elided = language.is_joined(language.written(prefix + apostrophe), "")
    return is_elided and bool(_VOWEL.match(rest))


def _split_sequence(sequence: str, language: Language) -> Iterator[str]:
    """Yield the stretches of `sequence` in which each capitalised word can be part of a name."""
    tokens = _CAPITALISED_TOKEN.finditer(sequence)
    for is_name, group in groupby(tokens, lambda token: _is_name(token[0], language)):
        if is_name:
            matches = list(group)
            yield sequence[matches[0].start() : matches[-1].end()]


def _is_name(token: str, language: Language) -> bool:
    """Return False for Peut-être or C'est, and for abbreviations or numerals (Mme, XIV)."""
    if language.words_of(token) != language.words_of(token.lower()):
        return False
    last_part = re.split("['-]", token)[-1]
    return last_part[0].isupper() or not ("-" in token or _starts_with_elision(token, language))
