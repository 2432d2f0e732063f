"""French cardinal and ordinal numerals, from strings of decimal or Roman digits."""

import re
from functools import lru_cache

_MAX_DIGIT_COUNT = 12
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def spell_cardinal(digits: str, is_feminine: bool = False) -> str:
    """Return the cardinal for `digits`, with one "zéro" for each leading zero.

    A number of more than `_MAX_DIGIT_COUNT` digits is read digit by digit.
    """
    if len(digits) > _MAX_DIGIT_COUNT:
        return spell_digits(digits)
    significant = digits.lstrip("0")
    words = ["zéro"] * (len(digits) - len(significant))
    if significant:
        words.append(_spell_integer(int(significant), "cardinal"))
    cardinal = " ".join(words)
    return f"{cardinal}e" if is_feminine and cardinal.endswith("un") else cardinal


def spell_digits(digits: str) -> str:
    """Return the name of each digit in `digits`."""
    return " ".join(_spell_integer(int(digit), "cardinal") for digit in digits)


def spell_ordinal(digits: str, suffix: str = "e") -> str:
    """Return the ordinal for `digits`, in the gender and number of `suffix` (er, res, nde...)."""
    if len(digits) > _MAX_DIGIT_COUNT:
        return spell_digits(digits)
    value, singular_suffix = int(digits), suffix.removesuffix("s")
    if value == 1:
        ordinal = "première" if singular_suffix in ("e", "re", "ère", "ere", "ière") else "premier"
    elif value == 2 and "d" in suffix:
        ordinal = "seconde" if singular_suffix.endswith("e") else "second"
    else:
        # num2words keeps the plural of vingts, cents and millions before the suffix.
        ordinal = re.sub(r"(?<=[tnd])sième$", "ième", _spell_integer(value, "ordinal"))
        ordinal = re.sub(r"^un (?=\w+ième$)", "", ordinal)
    return f"{ordinal}s" if suffix.endswith("s") else ordinal


def parse_roman(numeral: str) -> int:
    """Return the value of an upper-case Roman `numeral`."""
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < next_value else value for value, next_value in pairs)


@lru_cache(maxsize=2**14)
def _spell_integer(value: int, form: str) -> str:
    from num2words import num2words

    return str(num2words(value, lang="fr", to=form))
