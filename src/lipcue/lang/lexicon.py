"""A lexicon, packed in arrays so that one of 100,000 words loads at once."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.registry import register
from lipcue.core.storage import are_indices, are_offsets, require

Phones = tuple[str, ...]
Pronunciation = tuple[float, Phones]  # its probability, and its phones
Variants = Mapping[Phones, tuple[float, ...]]  # each one's probability before each Onset


class Onset(IntEnum):
    """How a word begins, which decides how the word before it may end."""

    OTHER = 0  # a consonant, a vowel that takes no liaison, or the end of the sentence
    VOWEL = 1
    BOUND = 2  # a vowel after a hyphen, as in dort-il, where liaison is certain


class Entry(NamedTuple):
    variants: Variants
    onset: int = Onset.OTHER
    written: str = ""  # if it has capitals
    word_class: str = ""  # what it must agree in, such as its part of speech, gender and number
    frequency: float = 0.0  # in a million words, by a dictionary

    @classmethod
    def of(cls, pronunciations: Iterable[Pronunciation]) -> Self:
        """A word that is said alike before any other."""
        return cls({phones: (chance,) * len(Onset) for chance, phones in pronunciations})

    def before(self, onset: int) -> tuple[Pronunciation, ...]:
        return tuple((p[onset], phones) for phones, p in self.variants.items() if p[onset])


@register("lexicon")
@dataclass(frozen=True, eq=False, repr=False)
class Lexicon(Mapping[str, tuple[Pronunciation, ...]]):
    """As a mapping, it gives each pronunciation with the highest probability that it ever has."""

    headwords: str  # sorted, a line each; the next two have a line for each as well
    written: str
    word_classes: str
    onsets: Ints
    frequencies: Floats
    first_variant: Ints  # word w has the variants first_variant[w] up to first_variant[w + 1]
    probabilities: Floats  # (variants, onsets)
    first_phone: Ints  # likewise, for each variant
    phones: Ints  # places in `symbols`
    symbols: tuple[str, ...]

    @classmethod
    def of(cls, entries: Mapping[str, Entry]) -> Self:
        words = sorted(entries)
        ordered = [entries[word] for word in words]
        variants = [phones for entry in ordered for phones in entry.variants]
        phones = [phone for variant in variants for phone in variant]
        places = {symbol: place for place, symbol in enumerate(sorted(set(phones)))}
        probabilities = [p for entry in ordered for p in entry.variants.values()]
        return cls(
            "\n".join(words),
            "\n".join(entry.written for entry in ordered),
            "\n".join(entry.word_class for entry in ordered),
            np.array([entry.onset for entry in ordered], np.int8),
            np.array([entry.frequency for entry in ordered], np.float32),
            np.cumsum([0, *(len(entry.variants) for entry in ordered)], dtype=np.int32),
            np.array(probabilities, np.float64).reshape(-1, len(Onset)),
            np.cumsum([0, *map(len, variants)], dtype=np.int32),
            np.fromiter(map(places.__getitem__, phones), np.int16, len(phones)),
            tuple(places),
        )

    @classmethod
    def without_liaison(cls, words: Mapping[str, Iterable[Pronunciation]]) -> Self:
        return cls.of({word: Entry.of(said) for word, said in words.items()})

    def validate(self) -> None:
        words, variants = len(self.words), len(self.probabilities)
        require(
            self.written.count("\n") == self.word_classes.count("\n") == words - 1
            and all(first < second for first, second in pairwise(self.words))
            and are_indices(self.onsets, 0, len(Onset), (words,))
            and self.frequencies.shape == (words,)
            and are_offsets(self.first_variant, words, variants)
            and are_offsets(self.first_phone, variants, len(self.phones))
            and np.diff(self.first_phone).all()
            and are_indices(self.phones, 0, len(self.symbols), (len(self.phones),))
            and self.probabilities.shape == (variants, len(Onset))
            and ((self.probabilities >= 0) & (self.probabilities < np.inf)).all(),
            "its lexicon's tables do not fit together",
        )

    @cached_property
    def words(self) -> list[str]:
        return self.headwords.split("\n")

    @cached_property
    def classes(self) -> list[str]:
        return self.word_classes.split("\n")

    @cached_property
    def _capitalised(self) -> list[str]:
        return self.written.split("\n")

    @cached_property
    def _looked_up(self) -> dict[str, Entry]:
        return {}

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self._place(word) is not None

    def __getitem__(self, word: str) -> tuple[Pronunciation, ...]:
        return tuple((max(p), phones) for phones, p in self.entry(word).variants.items())

    def entry(self, word: str) -> Entry:
        if word not in self._looked_up:
            if (place := self._place(word)) is None:
                raise KeyError(word)
            [self._looked_up[word]] = self._unpacked(place, place + 1)
        return self._looked_up[word]

    def entries(self) -> dict[str, Entry]:
        return dict(zip(self.words, self._unpacked(0, len(self)), strict=True))

    def _place(self, word: str) -> int | None:
        place = bisect_left(self.words, word)
        return place if self.words[place : place + 1] == [word] else None

    def _unpacked(self, start: int, stop: int) -> Iterator[Entry]:
        first_variant = self.first_variant[start : stop + 1]
        first_phone = self.first_phone[first_variant[0] : first_variant[-1] + 1]
        phones = [self.symbols[p] for p in self.phones[first_phone[0] : first_phone[-1]].tolist()]
        spans = pairwise((first_phone - first_phone[0]).tolist())
        chances = self.probabilities[first_variant[0] : first_variant[-1]].tolist()
        variants = [
            (tuple(phones[a:b]), tuple(p)) for (a, b), p in zip(spans, chances, strict=True)
        ]
        return map(
            Entry,
            (dict(variants[a:b]) for a, b in pairwise((first_variant - first_variant[0]).tolist())),
            self.onsets[start:stop].tolist(),
            self._capitalised[start:stop],
            self.classes[start:stop],
            self.frequencies[start:stop].tolist(),
            strict=True,
        )
