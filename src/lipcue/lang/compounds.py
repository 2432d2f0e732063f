"""Headwords that the tokeniser splits into several words, such as tran-chérat or le_gall."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

from lipcue.lang.lang import Lang
from lipcue.lang.language import Language, language_named

SPACE_MARK = "_"  # stands for a space in a headword, since a lexicon's files split at spaces
_SIMPLE_WORD = re.compile(r"-?[^\W\d_]+'?")


@dataclass(frozen=True)
class CompoundIndex:
    """Maps each sequence of words that spells a compound to its headword."""

    headwords_by_parts: Mapping[tuple[str, ...], str]

    @classmethod
    def from_headwords(cls, headwords: Iterable[str], language: Language) -> Self:
        candidates = sorted(word for word in headwords if not _SIMPLE_WORD.fullmatch(word))
        spellings = (word for word in candidates if any(map(str.isalpha, word)))  # not numbers
        pairs = ((tuple(language.words_of(word)), word) for word in spellings)
        return cls({parts: word for parts, word in pairs if len(parts) > 1})

    @cached_property
    def _max_lengths(self) -> dict[str, int]:
        """The number of parts in the longest compound that starts with each word."""
        return {parts[0]: len(parts) for parts in sorted(self.headwords_by_parts, key=len)}

    def merge_words(self, words: Sequence[str]) -> list[str]:
        """Return `words` with each compound's parts replaced by its headword, longest first."""
        max_lengths, merged, offset = self._max_lengths, list[str](), 0
        starts = (
            [index for index, word in enumerate(words) if word in max_lengths]
            if max_lengths
            else []
        )
        for start in starts:
            if start < offset:
                continue
            for end in range(min(start + max_lengths[words[start]], len(words)), start + 1, -1):
                if headword := self.headwords_by_parts.get(tuple(words[start:end])):
                    merged += [*words[offset:start], headword]
                    offset = end
                    break
        merged += words[offset:]
        return merged


def get_compound_index(lang: Lang) -> CompoundIndex:
    """Return the compounds of `lang`, which has none unless its words are a language's."""
    if not lang.language:
        return CompoundIndex({})
    return _build_compound_index(lang.lexicon.headwords, lang.language)


@lru_cache(maxsize=4)
def _build_compound_index(headword_lines: str, language_code: str) -> CompoundIndex:
    return CompoundIndex.from_headwords(headword_lines.split("\n"), language_named(language_code))
