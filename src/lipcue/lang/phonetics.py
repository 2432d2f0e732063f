"""What a corpus's own phone symbols stand for in IPA, and the classes that follow from it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from lipcue.core.files import numbered_lines, symbols

Ipa = Mapping[str, tuple[str, ...]]  # a symbol's sounds, the usual one first

_VARIANTS = str.maketrans({"ɡ": "g", "r": "ʁ", "ʀ": "ʁ", "ː": None, "ˈ": None, "ˌ": None})


def plain_ipa(sound: str) -> str:
    """Drops length and stress, and spells g and r as the charts do."""
    return sound.translate(_VARIANTS)


def symbols_for(sounds: Iterable[str], ipa: Ipa) -> tuple[str, ...]:
    wanted = set(map(plain_ipa, sounds))
    return tuple(symbol for symbol, own in ipa.items() if wanted & set(map(plain_ipa, own)))


def phonetic_classes(ipa: Ipa) -> dict[str, tuple[str, ...]]:
    lines = numbered_lines(Path(__file__).with_name("classes.txt"))
    rows = [symbols(line) for _, line in lines if not line.startswith("#")]
    return {name: symbols_for(sounds, ipa) for name, *sounds in rows}
