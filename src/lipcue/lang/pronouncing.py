"""Pronounces words: by the user's entries, else by the dictionary, else by a guess."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from lipcue.lang.alphabet import Alphabet
from lipcue.lang.language import NO_WRITTEN_FORMS, Given, Language
from lipcue.lang.lexicon import Entry, Phones
from lipcue.lang.phonetics import Ipa, plain_ipa
from lipcue.lang.respelling import Respelling
from lipcue.lang.variation import Chances, Word

log = logging.getLogger(__name__)
_EXAMPLES = 8


@dataclass(frozen=True)
class Pronouncer:
    language: Language
    alphabet: Alphabet
    typed: Given  # the user's entries, in the alphabet's symbols
    has_variants: bool = False  # whether those vary as the dictionary's entries do
    typed_forms: Mapping[str, str] = NO_WRITTEN_FORMS  # their headwords, with capitals

    @cached_property
    def headwords(self) -> set[str]:
        """The user's words. A compound that is said as its parts are gives way to them."""
        divided = {word: self.language.words_of(word) for word in self.typed}
        compounds = {word: parts for word, parts in divided.items() if len(parts) > 1}
        words = self.words({part for parts in compounds.values() for part in parts})
        chances = self.language.chances()
        said = {part: chances.entry(part, word).variants for part, word in words.items()}
        headwords = self.typed.keys() - compounds.keys()
        for word, parts in compounds.items():
            choices = [said.get(part, ()) for part in parts]
            is_plain = all(_is_made_of(phones, choices) for phones in self._in_ipa[word])
            headwords.update(parts if is_plain else [word])
        return headwords

    def words(
        self, spellings: Collection[str], written: Mapping[str, str] = NO_WRITTEN_FORMS
    ) -> dict[str, Word]:
        """Return the IPA entries of those `spellings` that can be pronounced.

        `written` has their forms in a text, where capitals mark names and acronyms.
        """
        forms = {**written, **self.typed_forms}
        return self.language.words(spellings, self._in_ipa, forms, self.has_variants)

    def entries(self, words: Mapping[str, Word], chances: Chances, ipa: Ipa) -> dict[str, Entry]:
        """In the symbols of `ipa`."""
        if guessed := sorted(spelling for spelling, word in words.items() if word.is_guess):
            examples = " ".join(guessed[:: 1 + len(guessed) // _EXAMPLES])
            log.info("guessed the pronunciation of %d words, such as %s", len(guessed), examples)
        sounds = {spelling: chances.entry(spelling, word) for spelling, word in words.items()}
        entries = Respelling(ipa).entries(sounds)
        for spelling in entries.keys() & self.typed.keys():
            # Variants would merge two of the user's symbols that share a sound.
            if not self.has_variants or self._has_shared_sound(spelling, ipa):
                entries[spelling] = self._as_typed(spelling, entries[spelling], ipa)
        return entries

    @cached_property
    def _in_ipa(self) -> Given:
        """A symbol that is not known stays as it is."""
        sounds = {symbol: plain_ipa(own[0]) for symbol, own in self.alphabet.sounds.items()}
        return {
            word: [tuple(sounds.get(phone, plain_ipa(phone)) for phone in each) for each in said]
            for word, said in self.typed.items()
        }

    def _has_shared_sound(self, spelling: str, ipa: Ipa) -> bool:
        """Return whether the user's entry has a symbol whose sound is another symbol's too."""
        symbol_counts = Counter(_sounds(tuple(filter(ipa.get, ipa)), ipa))
        symbols = tuple(
            phone for phones in self.typed[spelling] for phone in phones if ipa.get(phone)
        )
        return any(symbol_counts[sound] > 1 for sound in _sounds(symbols, ipa))

    def _as_typed(self, spelling: str, entry: Entry, ipa: Ipa) -> Entry:
        """Two of the user's symbols may share a sound, as tones do, and IPA would merge them."""
        if not all(phone in ipa for typed in self.typed[spelling] for phone in typed):
            return entry
        variants = {}
        for phones, chances in entry.variants.items():
            for typed in self.typed[spelling]:
                stem, liaison = phones[: len(typed)], phones[len(typed) :]
                if len(liaison) <= 1 and _sounds(stem, ipa) == _sounds(typed, ipa):
                    variants[typed + liaison] = chances
        return entry._replace(variants=variants) if variants else entry


def _sounds(phones: Phones, ipa: Ipa) -> list[str]:
    return [plain_ipa(ipa[phone][0]) for phone in phones]


def _is_made_of(phones: Phones, choices: Sequence[Collection[Phones]]) -> bool:
    if not choices:
        return not phones
    starts = (start for start in choices[0] if phones[: len(start)] == start)
    return any(_is_made_of(phones[len(start) :], choices[1:]) for start in starts)
