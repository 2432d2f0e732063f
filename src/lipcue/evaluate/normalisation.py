"""Text normalisation for word scores, so that only the words themselves are compared."""

import re
import unicodedata
from collections.abc import Sequence

from lipcue.lang.language import plain

_LIGATURES = str.maketrans({"œ": "oe", "æ": "ae"})
_SPOKEN_PUNCTUATION = "'_%&@"
_AUJOURDHUI = re.compile(r"\baujourd\W+hui\b")
_FRENCH_ELISION = re.compile(r"\b([cçdjlmnst]|\w*qu) ?' ?(?=\w)")
_ENGLISH_CLITIC = re.compile(r"(?<=\w) ?' ?(?=(?:[stdm]|re|ve|ll)(?![\w']))")
_ELIDED_WORD = re.compile(r"(?:[cçdjlmnst]|\w*qu)'")


def normalise_words(tokens: Sequence[str]) -> list[str]:
    """Return the words of `tokens` in lower case and NFKC, without punctuation.

    Words are split at hyphens and after a French elision, as a French lexicon's are, so `L’ami`,
    `l'ami` and `l ' ami` all give `l'` and `ami`. English contractions stay whole.
    """
    text = plain(" ".join(tokens)).casefold().translate(_LIGATURES)
    text = unicodedata.normalize("NFC", text)
    separators = {ord(character): " " for character in set(text) if _is_separator(character)}
    text = " ".join(text.translate(separators).split())
    text = _ENGLISH_CLITIC.sub("'", _AUJOURDHUI.sub("aujourd'hui", text))
    words = _FRENCH_ELISION.sub(r"\1' ", text).split()
    return list(filter(None, map(_strip_quotes, words)))


def _is_separator(character: str) -> bool:
    category = unicodedata.category(character)
    return (category[0] == "P" or category == "Cf") and character not in _SPOKEN_PUNCTUATION


def _strip_quotes(word: str) -> str:
    word = word.lstrip("'")
    return word if _ELIDED_WORD.fullmatch(word) else word.rstrip("'")
