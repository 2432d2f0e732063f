"""Phone symbols: IPA, SAMPA and a corpus's own, and how a transcript divides into them."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from lipcue.core.errors import fault, raise_faults
from lipcue.core.files import symbols
from lipcue.data.sheets import table_lines
from lipcue.lang.chart import FRENCH, CueChart
from lipcue.lang.phonetics import Ipa, plain_ipa

_SPELLINGS = Path(__file__).with_name("spellings.txt")
_PUNCTUATION = '.,;|"/[]‿‖-!?'
_SHORTEST_WORDS = 2.3  # letters, on average
_PROSODY = str.maketrans("", "", "ˈˌː")
_IPA_LETTERS = set("ɑɔɛəʁʃʒɥɲŋøɡ\N{COMBINING TILDE}")


@dataclass(frozen=True)
class Alphabet:
    """IPA and SAMPA agree wherever they share a symbol, so one table serves for both."""

    own: Ipa
    chart: CueChart

    @classmethod
    def read(cls, ipa: Path | None, chart: Path | None) -> Self:
        return cls(_read_spellings(ipa) if ipa else {}, CueChart.read(chart or FRENCH))

    @cached_property
    def cued(self) -> set[str]:
        return set(map(plain_ipa, self.chart.consonants + self.chart.vowels))

    @cached_property
    def sounds(self) -> dict[str, tuple[str, ...]]:
        """The IPA of every symbol that is known."""
        usual = {
            symbol: cued
            for symbol, ipa in _read_spellings(_SPELLINGS).items()
            if (cued := tuple(sound for sound in ipa if sound in self.cued))
        }
        charted = (*self.cued, *self.chart.consonants, *self.chart.vowels)
        return usual | {sound: (sound,) for sound in charted} | dict(self.own)

    def is_cued(self, symbol: str) -> bool:
        return plain_ipa(self.sounds.get(symbol, (symbol,))[0]) in self.cued

    def tokens(self, text: str) -> list[str]:
        """Without stress, length, and the marks that divide syllables and words."""
        words = [p for w in symbols(text) for p in ([w] if w in self.own else re.split("[,;]", w))]
        bare = (w if w in self.sounds else _bare(w) for w in words)
        return [w for w in bare if w in self.own or (w and w != "#")]

    def is_spaced(self, texts: Iterable[str]) -> bool:
        """Whether the texts have a space after each phone, as against after each word."""
        tokens = [token for text in texts for token in self.tokens(text)]
        return 2 * sum(token in self.sounds or len(token) == 1 for token in tokens) > len(tokens)

    def are_short(self, texts: Collection[str]) -> bool:
        """Whether their tokens are too short to be words, and are not words in IPA either."""
        tokens = [token for text in texts for token in self.tokens(text)]
        return sum(map(len, tokens)) <= _SHORTEST_WORDS * len(tokens) and not is_phonetic(texts)

    def phones(self, text: str, spaced: bool) -> list[str]:
        """Only an unspaced word is divided: among spaced phones, `an` is a mistake and not a, n."""
        tokens = self.tokens(text)
        if spaced:
            return tokens
        return [p for t in tokens for p in self._symbol.findall(t) if p not in _PUNCTUATION]

    @cached_property
    def _symbol(self) -> re.Pattern[str]:
        known = "|".join(map(re.escape, sorted(self.sounds, key=len, reverse=True)))
        return re.compile(f"(?:{known}|.)[\u0300-\u036f~]*")


def is_phonetic(texts: Collection[str]) -> bool:
    """Whether half of the texts hold a letter that IPA has and French has not."""
    return 2 * sum(not _IPA_LETTERS.isdisjoint(text) for text in texts) >= len(texts)


def _bare(token: str) -> str:
    return unicodedata.normalize("NFC", token.translate(_PROSODY).strip(_PUNCTUATION))


def _read_spellings(path: Path) -> dict[str, tuple[str, ...]]:
    table: dict[str, tuple[str, ...]] = {}
    faults = []
    for number, line in table_lines(path):
        cells = symbols(re.sub(r'[,;"]', " ", line))
        if not cells or cells[0] == "#":
            continue
        symbol, *sounds = cells
        if not sounds or table.setdefault(symbol, tuple(sounds)) != tuple(sounds):
            remedy = "write one line of `SYMBOL IPA` for each symbol"
            faults.append(fault(path, number, f"{symbol} has no sound, or two lines", remedy))
    raise_faults(faults)
    return table
