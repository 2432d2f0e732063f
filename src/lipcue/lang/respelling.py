"""Puts pronunciations into a model's own phone symbols, by way of IPA."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

from lipcue.core.files import numbered_lines, symbols
from lipcue.lang.lexicon import Entry, Phones
from lipcue.lang.phonetics import Ipa, plain_ipa

log = logging.getLogger(__name__)
_STAND_INS = Path(__file__).with_name("stand_ins.txt")


@dataclass(frozen=True)
class Respelling:
    target: Ipa

    @cached_property
    def _symbols(self) -> dict[str, Phones]:
        """How each sound is spelt: by a symbol that is first of all for it, if there is one."""
        own: dict[str, str] = {}
        for rank in range(max(map(len, self.target.values()), default=0)):
            for symbol, sounds in self.target.items():
                if rank < len(sounds):
                    own.setdefault(plain_ipa(sounds[rank]), symbol)
        spelt: dict[str, Phones] = {sound: (symbol,) for sound, symbol in own.items()}
        for _, line in numbered_lines(_STAND_INS):
            sound, *stand_ins = symbols(line)
            if sound != "#" and own.keys() >= set(stand_ins):
                spelt.setdefault(sound, tuple(own[each] for each in stand_ins))
        return spelt

    def entries(self, entries: Mapping[str, Entry], source: Ipa | None = None) -> dict[str, Entry]:
        """From IPA, or from the symbols of `source`. Words that cannot be spelt are left out."""
        used = {phone for entry in entries.values() for each in entry.variants for phone in each}
        spelt = {phone: self._spelling((source or {}).get(phone, (phone,))) for phone in used}
        lacking = {phone for phone, spelling in spelt.items() if not spelling}
        kept = {}
        for word, entry in entries.items():
            variants: dict[Phones, tuple[float, ...]] = {}
            for phones, chances in entry.variants.items():
                if lacking.isdisjoint(phones):
                    own = tuple(chain.from_iterable(map(spelt.__getitem__, phones)))
                    variants[own] = tuple(
                        map(max, chances, variants.get(own, chances), strict=True)
                    )
            if variants and all(map(any, zip(*variants.values(), strict=True))):
                kept[word] = entry._replace(variants=variants)
        if lost := sorted(entries.keys() - kept.keys()):
            log.warning(
                "left out %d of %d words, such as %s: the model has no phone for %s",
                *(len(lost), len(entries), lost[0], " ".join(sorted(lacking))),
            )
        return kept

    def _spelling(self, sounds: tuple[str, ...]) -> Phones:
        spellings = (self._symbols.get(plain_ipa(sound)) for sound in sounds)
        return next(filter(None, spellings), ())
