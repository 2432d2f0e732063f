"""The gender and number of the French noun phrase that follows a numeral."""

import re
from typing import TYPE_CHECKING

from lipcue.lang.french.tables import table

if TYPE_CHECKING:
    from lipcue.lang.french.dictionary import Sense

_MAX_PHRASE_WORD_COUNT = 3
_MIN_NOMINAL_FRACTION = 0.1  # of a spelling's frequency, for it to be read as a noun or adjective
_FEMININE_ENDING = re.compile(r"(?:ion|ienne|elle|ette|euse|trice|ance|ence|ité)s?$")
_WORD = re.compile(r" ?(?:demi-)?([^\W\d_]+)\b(?!')")


def is_feminine_phrase(text: str, is_plural: bool) -> bool:
    """Return whether `text` starts with a feminine noun phrase whose number fits `is_plural`.

    Adjectives that do not mark gender (jeunes, autres) are skipped. A word that the dictionary
    lacks is judged by its ending.
    """
    position = 0
    for _ in range(_MAX_PHRASE_WORD_COUNT):
        if not (match := _WORD.match(text, position)):
            break
        word, position = match[1].lower(), match.end()
        if is_plural and not word.endswith(("s", "x", "z")):
            break
        if word.removesuffix("s") in table("feminine") or word in table("feminine"):
            return True
        senses = _get_nominal_senses(word)
        if senses is None:
            return bool(_FEMININE_ENDING.search(word))
        if not senses:
            break
        commonest = max(senses, key=lambda sense: sense.frequency)
        if commonest.inflection.startswith(("m", "f")) or commonest.part_of_speech == "NOM":
            return commonest.inflection.startswith("f")
    return False


def is_nominal(word: str) -> bool:
    """Return whether `word` is commonly a noun or an adjective."""
    return bool(word and _get_nominal_senses(word))


def _get_nominal_senses(word: str) -> list[Sense] | None:
    """Return the noun and adjective senses of `word`, or None if the dictionary lacks it.

    The list is empty if `word` is rarely a noun or an adjective.
    """
    from lipcue.lang.french import dictionary  # it imports `spelling`, which imports this module

    if not (senses := dictionary.senses(word)):
        return None
    nominal = [sense for sense in senses if sense.part_of_speech in ("NOM", "ADJ")]
    nominal_frequency = sum(sense.frequency for sense in nominal)
    total_frequency = sum(sense.frequency for sense in senses)
    return nominal if nominal_frequency >= _MIN_NOMINAL_FRACTION * total_frequency else []
