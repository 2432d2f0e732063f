"""Tokenises French text, with its numbers and abbreviations expanded into words."""

import re
from functools import cache

from lipcue.lang.french.numbers import ORDINAL_SUFFIX, expand_numbers
from lipcue.lang.french.numerals import parse_roman, spell_cardinal, spell_ordinal
from lipcue.lang.french.tables import table
from lipcue.lang.language import PUNCTUATION, plain

_WHITESPACE = r"\t-\r\x1c- \x85\u1680\u2028\u2029"  # all that NFKC leaves; faster than \s
_SEPARATORS = rf"{_WHITESPACE}'\-/{PUNCTUATION}"
# The commonest alternative is first, and takes the space after it, for speed.
_TOKEN = re.compile(
    rf"([^{_SEPARATORS}]++(?:'(?:(?<=[Aa]ujourd')hui|(?<=AUJOURD')HUI)?+)?+"
    rf"|[\n.!?]|-(?<=[\w']-)[^{_SEPARATORS}]++'?+) ?+"
)
_ELIDED = re.compile(r"-?([cçdjlmnst]|\w*qu)'", re.IGNORECASE)
# NFKC would merge these with the digits beside them (1½ to 11⁄2), or turn them into letters.
_COMPATIBILITY_SIGNS = "¼½¾⅓⅔⅛º№¹²³"
_COMPATIBILITY_REPLACEMENTS = (
    (re.compile(r"(?<=[0-9])[¼½¾⅓⅔⅛]"), r" \g<0>"),
    (re.compile(r"(?<=[0-9nN])º"), "°"),
    (re.compile("№"), "n°"),
    (re.compile(r"(?<=[0-9])²"), " au carré"),
    (re.compile(r"(?<=[0-9])³"), " au cube"),
    (re.compile(r"(?<=[^\W\d]{3})[¹²³]"), ""),  # a footnote mark
)
_ROMAN = re.compile(
    r"(?P<numeral>M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3}))"
    rf"(?P<suffix>{ORDINAL_SUFFIX})?"
)
_SECTION_NOUNS = "chapitre|tome|acte|scène|livre|partie|titre|article|volume|annexe|section|an"
_REGNAL_NAMES = (
    "Albert|Alexandre|Charles|Clément|Édouard|Élisabeth|François|George|Georges|Guillaume|Henri|"
    "Léon|Louis|Mohammed|Napoléon|Nicolas|Philippe|Pie"
)
_ROMAN_CONTEXT = re.compile(rf"\b(?:(?i:{_SECTION_NOUNS})|(?P<name>{_REGNAL_NAMES})) $")
_ROMAN_CONTEXT_CHARACTER_COUNT = 12


def tokens(text: str) -> list[str]:
    """Return the words of `text` as written, and the marks that end its sentences."""
    for sign in filter(text.__contains__, _COMPATIBILITY_SIGNS):
        text = re.sub(sign, _replace_compatibility_sign, text)
    text = expand_numbers(plain(text))
    for substring, pattern in _compile_abbreviation_patterns().items():
        if substring in text:
            text = pattern.sub(_expand_abbreviation, text)
    return _TOKEN.findall(text)


def written(token: str) -> str:
    """Takes a closing quote off, and spells œ one way."""
    word = token if _ELIDED.fullmatch(token) else token.rstrip("'")
    return re.sub(r"([Oo])[Ee](?=[Uu]|il)", lambda oe: "Œ" if oe[1] == "O" else "œ", word)


def _replace_compatibility_sign(match: re.Match[str]) -> str:
    for pattern, replacement in _COMPATIBILITY_REPLACEMENTS:
        if sign := pattern.match(match.string, match.start()):
            return sign.expand(replacement)
    return match[0]


@cache
def _compile_abbreviation_patterns() -> dict[str, re.Pattern[str]]:
    """Return patterns for abbreviations and Roman numerals, each by a substring that it requires.

    Capitals are rare, so one pattern has all the forms that start with one. Lower-case letters are
    common, so each other form has its own pattern, which only runs on a text that contains it.
    """
    patterns = {"e siècle": r"x(?<![\w'].)[ivx]*+e(?= siècle)"}
    endings: dict[str, list[str]] = {letter: [] for letter in "IVXLCDM"}
    for entry in sorted(table("abbreviations"), key=len, reverse=True):
        form = entry.replace("_", " ")
        if form.endswith(".") and "_" not in entry:  # with no word after it, it ends a sentence
            boundary = r"(?= +\w)"
        else:
            boundary = r"(?![\w'])" if form[-1].isalpha() else ""
        if form[0].isupper():
            endings.setdefault(form[0], []).append(re.escape(form[1:]) + boundary)
        else:
            word_start = rf"(?<![\w'].{{{len(form)}}})" if form[0].isalpha() else ""
            patterns[form] = re.escape(form) + word_start + boundary
    for letter in "IVXLCDM":
        repetition = "*" if letter in "IVX" else "+"  # Le, Ce, De and Me are no ordinals
        endings[letter].append(rf"[IVXLCDM]{repetition}+(?:{ORDINAL_SUFFIX})?(?![\w'])")
    patterns[""] = "|".join(
        rf"{initial}(?<![\w'].)(?:{'|'.join(rests)})" for initial, rests in endings.items()
    )
    return {substring: re.compile(pattern) for substring, pattern in patterns.items()}


def _expand_abbreviation(match: re.Match[str]) -> str:
    if words := table("abbreviations").get(match[0].replace(" ", "_")):
        before, after = ("" if end.isalpha() else " " for end in (match[0][0], match[0][-1]))
        return f"{before}{' '.join(words)}{after}"
    return _read_roman(match) or match[0]


def _read_roman(match: re.Match[str]) -> str | None:
    """Return a Roman numeral in words, or None if `match` is likelier a letter or an acronym."""
    text = match[0][:-1].upper() + "e" if match[0].islower() else match[0]
    if not (roman := _ROMAN.fullmatch(text)):
        return None
    numeral, suffix = roman["numeral"], roman["suffix"]
    value = parse_roman(numeral)
    if suffix:
        is_valid = value == (2 if "d" in suffix else 1) if re.search("[rd]", suffix) else value > 1
        is_word = text in ("Ire", "Ires") and not match.string.startswith(" R", match.end())
        is_small = not re.search("[CDM]", numeral)
        return spell_ordinal(str(value), suffix) if is_valid and is_small and not is_word else None
    start = match.start()
    context = _ROMAN_CONTEXT.search(
        match.string[max(start - _ROMAN_CONTEXT_CHARACTER_COUNT, 0) : start]
    )
    is_initial = len(numeral) == 1 and re.compile(r"\. [A-ZÉ]|-").match(match.string, match.end())
    if context and not (is_initial and context["name"]):
        return "premier" if value == 1 and context["name"] else spell_cardinal(str(value))
    # CD, XL, CDI and DIX are valid numerals, but commoner as acronyms or words.
    min_length = 4 if re.search("[CDM]", numeral) else 3 if "L" in numeral else 2
    return spell_cardinal(str(value)) if len(numeral) >= min_length else None
