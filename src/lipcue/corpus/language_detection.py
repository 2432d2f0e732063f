"""Decides whether short transcripts are words of a language, or symbols, or another language."""

import re
from collections.abc import Collection, Container
from functools import cache
from itertools import pairwise

from lipcue.lang.alphabet import Alphabet
from lipcue.lang.language import Language, is_french, language_named, likeliest_language, plain

_ONE_LETTER_WORDS = frozenset("aAàÀyYôÔI")
_MIN_WORD_FRACTION = 0.75  # phones fall short of this, since a consonant alone is no word
_MAX_SYMBOL_LENGTH = 2  # letters, as in ou or ch
_MIN_KNOWN_FRACTION = 0.8  # of a long text's lower-case words
_MIN_KNOWN_FRACTION_WITH_NAMES = 0.2
_MAX_SHORT_TEXT_WORD_COUNT = 8
_MIN_FUNCTION_WORD_FREQUENCY = 500  # in a million words
_TOKEN = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")
_LABEL = re.compile(r"[^\W\d]+[0-9]")  # such as P01


def are_short_words(texts: Collection[str], alphabet: Alphabet, language: Language) -> bool:
    """Return whether `texts`, whose tokens are as short as phones, are words of `language`.

    "Il y a 2 ans" is words. "b on j ou r" is not, although on and ou are French words.
    """
    tokens = [token for text in texts for token in alphabet.tokens(text)]
    if not language.has_dictionary or all(token in alphabet.sounds for token in tokens):
        return False
    # A letter after a number is a unit, as in 8 h.
    pairs = pairwise(["", *tokens])
    tokens = [token for previous, token in pairs if not (previous.isdigit() and token in "hmgl")]
    candidates = [
        token
        for token in tokens
        if token in _ONE_LETTER_WORDS
        or token.isdigit()
        or (len(token) > 1 and token not in alphabet.sounds and not _LABEL.match(token))
    ]
    min_word_count = _MIN_WORD_FRACTION * len(tokens)
    if len(candidates) < min_word_count:  # this spares phones the time to load a dictionary
        return False
    parts = {token: [w.lstrip("-") for w in language.words_of(token)] for token in set(candidates)}
    words = language.words({word for token_parts in parts.values() for word in token_parts}, {})
    known = {spelling for spelling, word in words.items() if not word.is_guess}
    word_tokens = {token for token in parts if token.istitle() or known.issuperset(parts[token])}
    others = [token for token in tokens if token not in word_tokens]
    has_symbol = any(token.islower() and len(token) <= _MAX_SYMBOL_LENGTH for token in others)
    return not has_symbol and len(tokens) - len(others) >= min_word_count


def has_french_words(texts: Collection[str], extra_words: Container[str] = ()) -> bool:
    """Return whether the dictionary and `extra_words` show `texts` to be French.

    Unknown names and hyphenated loan words (Nguyen, week-end) count neither for nor against.
    """
    french = language_named("fr")
    frequencies = _get_french_frequencies()
    tokens = [token for text in texts for token in _TOKEN.findall(plain(text))]
    known_count = unknown_count = 0
    has_function_word = False
    for token in tokens:
        words = [word.lstrip("-") for word in french.words_of(token) if not word.endswith("'")]
        is_known = all(word in frequencies or word in extra_words for word in words)
        if is_known and not _LABEL.match(token):
            known_count += 1
            frequency = max((frequencies.get(word, 0) for word in words), default=0)
            has_function_word |= frequency >= _MIN_FUNCTION_WORD_FREQUENCY
        elif _LABEL.match(token) or not ("-" in token or _is_capitalised(token)):
            unknown_count += 1
    if len(tokens) > _MAX_SHORT_TEXT_WORD_COUNT:
        return known_count >= max(
            _MIN_KNOWN_FRACTION * (known_count + unknown_count),
            _MIN_KNOWN_FRACTION_WITH_NAMES * len(tokens),
        )
    is_tie = known_count == unknown_count
    return known_count > unknown_count or (is_tie and (has_function_word or not unknown_count))


def is_french_text(texts: Collection[str], extra_words: Container[str] = ()) -> bool:
    """Return whether `texts` are French, by their words or else by their character n-grams."""
    return has_french_words(texts, extra_words) or is_french(likeliest_language(texts))


@cache
def _get_french_frequencies() -> dict[str, float]:
    return language_named("fr").frequencies()


def _is_capitalised(token: str) -> bool:
    """Return whether `token` is like Hugo or d'Hugo. Upper case throughout marks no name."""
    return token != token.lower() and not token.isupper()
