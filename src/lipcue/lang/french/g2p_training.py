"""Trains the French G2P model on Lexique, without the lemmas that are held out to score it."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, Self

from lipcue.lang.french import lexique
from lipcue.lang.g2p import G2pModel
from lipcue.lang.g2p_training import align_entries, train_g2p
from lipcue.lang.lexicon import Phones

Split = Literal["train", "dev", "test"]
TRAINING_STEP_COUNT = 7000
_SPLITS_BY_HASH: tuple[Split, ...] = ("test", "dev", *("train",) * 8)
# Inflected forms repeat their lemma's stem, and would outweigh the nouns that names resemble.
_INFLECTED_FORM_WEIGHT = 0.2
_SEPARATOR = re.compile(r"[-' ]")


def get_split(lemma: str) -> Split:
    return _SPLITS_BY_HASH[zlib.crc32(lemma.encode()) % len(_SPLITS_BY_HASH)]


@dataclass(frozen=True)
class G2pData:
    pronunciations: dict[str, set[Phones]]  # by spelling, compounds included
    lemmas: dict[str, set[str]]  # by spelling

    @classmethod
    def from_lexique(cls) -> Self:
        pronunciations, lemmas = defaultdict(set), defaultdict(set)
        for word, symbols, lemma, *_ in lexique.read_rows():
            pronunciations[word].add(lexique.convert_to_ipa(symbols))
            lemmas[word].add(lemma)
        return cls(dict(pronunciations), dict(lemmas))

    def list_lemmas(self, split: Split) -> list[str]:
        """Return the lemmas of `split` that consist of letters alone."""
        lemmas = (word for word in self.lemmas if word.isalpha() and word in self.lemmas[word])
        return [lemma for lemma in lemmas if get_split(lemma) == split]

    def list_training_words(self, held_out: Collection[Split]) -> list[str]:
        """Return the simple words that are not a form of any lemma in the splits `held_out`."""
        return [
            word
            for word, lemmas in self.lemmas.items()
            if word.isalpha() and not any(get_split(lemma) in held_out for lemma in lemmas)
        ]

    def train_model(self, held_out: Collection[Split]) -> G2pModel:
        entries = self._list_entries(self.list_training_words(held_out))
        weights = [
            1 if word in self.lemmas[word] else _INFLECTED_FORM_WEIGHT for word, _ in entries
        ]
        return train_g2p(align_entries(entries), weights, TRAINING_STEP_COUNT)

    def extract_compound_parts(self) -> dict[str, Phones]:
        """Return the words that Lexique has only inside compounds, such as *week* and *tandis*."""
        entries = self._list_entries([word for word in self.lemmas if "." not in word])
        # Separators are left out of the alignment, so that each phone belongs to a part.
        alignments = align_entries([(_SEPARATOR.sub("", word), phones) for word, phones in entries])
        counts: defaultdict[str, Counter[Phones]] = defaultdict(Counter)
        for (word, _), alignment in zip(entries, alignments, strict=True):
            graphones = iter(alignment)
            for is_part, letters in groupby(word if alignment else "", str.isalpha):
                if is_part:
                    part = "".join(letters)
                    phones = tuple(phone for _ in part for phone in next(graphones).phones)
                    if phones and len(part) > 2 and part not in self.lemmas:
                        counts[part][phones] += 1
        return {part: counts[part].most_common(1)[0][0] for part in sorted(counts)}

    def _list_entries(self, words: Collection[str]) -> list[tuple[str, Phones]]:
        return [(word, phones) for word in words for phones in sorted(self.pronunciations[word])]
