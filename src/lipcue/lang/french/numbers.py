"""Expands the numeric expressions of French text into the words that a speaker says.

The text must be in Unicode NFKC. Each rule of `_compile_rules` is a pattern and the function that
reads it; at any offset, the first rule that matches applies.
"""

import re
from collections.abc import Callable
from functools import cache

from lipcue.lang.french.agreement import is_feminine_phrase, is_nominal
from lipcue.lang.french.numerals import spell_cardinal, spell_digits, spell_ordinal
from lipcue.lang.french.tables import table

type Match = re.Match[str]
type Reader = Callable[[Match], str | None]

ORDINAL_SUFFIX = r"(?:er|i?[èe]re|re|i?[èeé]me|me|n?de?|[eè])s?"
_CONTEXT_CHARACTER_COUNT = 60
_MAX_DECIMAL_GROUP_DIGIT_COUNT = 3
_MONTHS = (
    "janvier", "février", "mars", "avril", "mai", "juin", "juillet", "août", "septembre",
    "octobre", "novembre", "décembre",
)  # fmt: skip
_MONTH_NAME = rf"(?i:{'|'.join(_MONTHS)})\b"
_DENOMINATORS = {2: "demi", 3: "tiers", 4: "quart"}
_OPERATORS = {
    "+": "plus", "-": "moins", "−": "moins", "–": "moins", "±": "plus ou moins", "×": "fois",
    "x": "fois", "*": "fois", "÷": "divisé par", "=": "égale", "^": "puissance", "/": "sur",
}  # fmt: skip
_SCALES = {"k": "mille", "K": "mille", "M": "million", "Md": "milliard", "Mds": "milliard"}
_CURRENCY = r"(?:[€$£¥]|(?:EUR|USD|GBP|CHF|euros?|dollars?)(?![^\W\d]))"
_DAY = r"(?:0?[1-9]|[12][0-9]|3[01])"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_INTEGER = (
    r"(?:[1-9][0-9]{0,2}(?:(?:[ .'][0-9]{3}(?![0-9])){1,5}|(?:,[0-9]{3}(?![0-9])){2,5})|[0-9]++)"
)
_NUMBER = rf"(?P<integer>(?>{_INTEGER}))(?:[,.](?P<decimals>[0-9]++))?+"
_WORD_END = r"(?![\w']|-[^\W\d])"
_DIGIT = re.compile(r"[0-9]")
_DIGITS = re.compile(r"[0-9]+")
_EXPRESSION_START = re.compile(r"[-−–+±×x*÷=^/€$£¥0-9]")
# After these words a number is a label, and does not agree with the next word.
_LABEL = re.compile(
    r"(?:\b(?:le|du|au|numéro|article|page|chapitre|tome|ligne|figure|niveau|salle)|n°) ?$", re.I
)
# What may stand between a number and its noun: 1 ou 2 filles, 1 des filles.
_COORDINATION = re.compile(r"(?: (?:à|ou|et|sur) | ?[-–] ?)[0-9]+| (?:des|de [mtsc]es)(?= )")


def expand_numbers(text: str) -> str:
    """Return `text` with each numeric expression in words. Lines with no digit are not parsed."""
    parts, offset = [], 0
    while digit := _DIGIT.search(text, offset):
        start = max(text.rfind("\n", offset, digit.start()), offset)
        end = text.find("\n", digit.end())
        end = len(text) if end < 0 else end
        parts += [text[offset:start], _expand_line(text[start:end])]
        offset = end
    return "".join([*parts, text[offset:]])


def _expand_line(line: str) -> str:
    parts, offset, search_offset = [], 0, 0
    while candidate := _EXPRESSION_START.search(line, search_offset):
        start, search_offset = candidate.span()
        for pattern, read in _compile_rules(candidate[0].isdigit()):
            if (match := pattern.match(line, start)) and (words := read(match)) is not None:
                # A hyphen after a letter joins the number to that word, as in Covid-19.
                is_joined = line[start - 1 : start] in ("-", "'") and offset < start
                parts += [line[offset:start], words if is_joined else f" {words}"]
                offset = search_offset = match.end()
                parts.append(" " if line[offset : offset + 1].isalpha() else "")
                break
    return "".join([*parts, line[offset:]])


def _get_left_context(match: Match) -> str:
    return match.string[max(match.start() - _CONTEXT_CHARACTER_COUNT, 0) : match.start()]


def _get_right_context(match: Match) -> str:
    return match.string[match.end() : match.end() + _CONTEXT_CHARACTER_COUNT]


def _strip_zeros(digits: str) -> str:
    return digits.lstrip("0") or "0"


def _get_integer(match: Match) -> str:
    """Return the digits of the group `integer`, without thousands separators."""
    return "".join(_DIGITS.findall(match["integer"]))


def _is_plural(digits: str) -> bool:
    return _strip_zeros(digits) not in ("0", "1")


def _spell_decimal(integer: str, decimals: str | None, is_feminine: bool = False) -> str:
    words = spell_cardinal(integer, is_feminine)
    if not decimals:
        return words
    is_short = len(decimals.lstrip("0")) <= _MAX_DECIMAL_GROUP_DIGIT_COUNT
    return f"{words} virgule {spell_cardinal(decimals) if is_short else spell_digits(decimals)}"


def _spell_unit(symbol: str, is_plural: bool) -> str:
    """Return the name of a symbol of units.txt. Any other `symbol` is a name already."""
    if symbol not in table("units"):
        return symbol
    name = " ".join(table("units")[symbol][1:])
    return name.replace("(s)", "s" if is_plural else "")


def _is_feminine_unit(symbol: str) -> bool:
    return table("units").get(symbol, "m")[0] == "f"


def _get_preposition(noun: str) -> str:
    """Return the "de " or "d'" that joins million or milliard to `noun`."""
    return "d'" if re.match(r"[aâeéèêiîoôuœ]|h(?:[aeiouy][bcmsu]|eu|ist|ô)", noun) else "de "


def _join_noun(numeral: str, noun: str) -> str:
    is_noun_numeral = re.search(r"milli(?:on|ard)s?$", numeral)
    return f"{numeral} {_get_preposition(noun) if is_noun_numeral else ''}{noun}"


def _spell_quantity(integer: str, decimals: str | None, symbol: str) -> str:
    numeral = _spell_decimal(_strip_zeros(integer), decimals, _is_feminine_unit(symbol))
    unit = _spell_unit(symbol, _is_plural(integer))
    return f"{numeral} {unit}" if unit.startswith("pour ") else _join_noun(numeral, unit)


def _read_groups(match: Match) -> str:
    """Read each group of digits as a number: a reference, a score or a list."""
    return " ".join(map(spell_cardinal, _DIGITS.findall(match[0])))


def _read_telephone(match: Match) -> str:
    """Read a French telephone number in pairs of digits."""
    digits = "".join(_DIGITS.findall(match["subscriber"]))
    groups = [digits[0], *(digits[index : index + 2] for index in range(1, len(digits), 2))]
    prefix = "plus trente-trois" if match[0].startswith("+") else "zéro"
    return " ".join([prefix, *map(spell_cardinal, groups)])


def _read_version(match: Match) -> str:
    return " point ".join(map(spell_cardinal, _DIGITS.findall(match[0])))


def _spell_day(digits: str) -> str:
    return "premier" if int(digits) == 1 else spell_cardinal(_strip_zeros(digits))


def _read_day(match: Match) -> str:
    return _spell_day(match[0])


def _read_date(match: Match) -> str:
    year = match.groupdict().get("year")
    words = [_spell_day(match["day"]), _MONTHS[int(match["month"]) - 1]]
    return " ".join([*words, spell_cardinal(year)] if year else words)


def _read_day_and_month(match: Match) -> str | None:
    """Read 14/07 as a date if it is zero-padded, or follows an article and is not 3/4 or such."""
    day, month = match["day"], match["month"]
    has_article = re.search(r"\b(?:le|du|au|\w+di|dimanche) $", _get_left_context(match), re.I)
    is_fraction = int(day) < int(month) <= max(_DENOMINATORS)
    is_date = "0" in (day[0], month[0]) or (has_article and not is_fraction)
    return _read_date(match) if is_date else None


def _read_time(match: Match) -> str:
    groups = match.groupdict()
    words = [_spell_quantity(match["hours"], None, "h")]
    minutes, seconds = _strip_zeros(match["minutes"]), _strip_zeros(groups.get("seconds") or "0")
    if minutes != "0" and (seconds != "0" or groups.get("unit")):
        words.append(_spell_quantity(minutes, None, "min"))
    elif minutes != "0":
        words.append(spell_cardinal(minutes, is_feminine=True))
    if seconds != "0":
        words.append(_spell_quantity(seconds, None, "s"))
    return " ".join(words)


def _read_money(match: Match) -> str:
    """Read an amount as units and cents (douze euros cinquante), or with its scale."""
    groups, integer, currency = match.groupdict(), _get_integer(match), match["currency"]
    decimals = groups.get("decimals") or groups.get("cents") or ""
    if scale := groups.get("scale"):
        name = _SCALES.get(scale, scale.removesuffix("s"))
        plural = "s" if _is_plural(integer) and name != "mille" else ""
        numeral = re.sub(
            r"^un (?=mille$)|(?<=t)s(?= mille$)",
            "",
            f"{_spell_decimal(integer, decimals)} {name}{plural}",
        )
        return _join_noun(numeral, _spell_unit(currency, is_plural=True))
    if len(decimals) > len("00"):
        return _spell_quantity(integer, decimals, currency)
    units, cents = _spell_quantity(integer, None, currency), _strip_zeros(decimals.ljust(2, "0"))
    if cents == "0":
        return units
    if _strip_zeros(integer) == "0":
        return _spell_quantity(cents, None, "ct")
    return f"{units} {spell_cardinal(cents)}"


def _read_height(match: Match) -> str:
    metres = _spell_quantity(match["metres"], None, "m")
    centimetres = _strip_zeros(match["centimetres"])
    return metres if centimetres == "0" else f"{metres} {spell_cardinal(centimetres)}"


def _read_quantity(match: Match) -> str:
    return _spell_quantity(_get_integer(match), match["decimals"], match["unit"].replace(" ", ""))


def _read_rate(match: Match) -> str | None:
    """Read the denominator of a rate such as 5 €/kg or 2 fois/jour."""
    if not re.search(r"[0-9] ?[^\s0-9/]{1,8}[23]?$", _get_left_context(match)):
        return None
    return f"par {_spell_unit(match['unit'], is_plural=False)}"


def _read_fraction(match: Match) -> str | None:
    """Read 3/4 or 2 1/2. A mark such as 7/10 or 15/20 is left to the rule for the slash."""
    numerator, denominator = int(match["numerator"]), int(match["denominator"])
    is_unit_fraction = numerator == 1 and denominator != 20
    if not (match["suffix"] or is_unit_fraction or numerator < denominator < 10):
        return None
    if denominator < min(_DENOMINATORS):
        return None
    name = _DENOMINATORS.get(denominator) or spell_ordinal(str(denominator))
    name += "s" if numerator > 1 and not name.endswith("s") else ""
    fraction = f"{spell_cardinal(str(numerator))} {name}"
    noun = _spell_unit(match["noun"] or "", is_plural=False)
    if match["whole"]:
        return _spell_mixed_number(match["whole"], fraction, match["noun"] or "")
    if fraction == "un demi" and re.search(r"[0-9] ?(?:h|heures?) $", _get_left_context(match)):
        return f"et demie {noun}"
    if fraction == "un demi" and is_nominal(noun):
        return f"{spell_cardinal('1', is_feminine_phrase(noun, is_plural=False))} demi-{noun}"
    return f"{fraction} {_get_preposition(noun) if is_nominal(noun) else ''}{noun}"


def _spell_mixed_number(whole: str, fraction: str, following_word: str) -> str:
    """Return 2 1/2 tasses as "deux tasses et demie", and 2 1/2 de as "deux et demi de"."""
    noun = _spell_unit(following_word, _is_plural(whole))
    is_feminine = is_feminine_phrase(noun, is_plural=False)
    if fraction == "un demi":
        fraction = "demie" if is_feminine else "demi"
    cardinal = spell_cardinal(whole, is_feminine)
    if is_nominal(noun):
        return f"{cardinal} {noun} et {fraction}"
    return f"{cardinal} et {fraction} {noun}"


def _read_ordinal(match: Match) -> str | None:
    integer, suffix = _get_integer(match), match["suffix"].lower().strip()
    if ("d" in suffix and integer != "2") or match["suffix"] in ("D", "E"):
        return None
    return spell_ordinal(integer, suffix)


def _read_enumerator(match: Match) -> str | None:
    """Read the 1° that opens an item of a list as premièrement."""
    if not re.search(r"(?:^|[\n:;«»(]) ?$", _get_left_context(match)):
        return None
    return spell_ordinal(match["integer"], "re") + "ment"


def _read_approximation(match: Match) -> str:
    """Read 10aine as dizaine."""
    cardinal = spell_cardinal(match["integer"]).removesuffix("e")
    return cardinal.replace("dix", "diz") + match["suffix"]


def _read_number(match: Match) -> str:
    """Read a number that has no unit, in agreement with the noun that it counts."""
    integer, decimals = _get_integer(match), match["decimals"]
    left_context, right_context = _get_left_context(match), _get_right_context(match)
    if decimals and "." in match[0] and re.search(r"(?:version|web|\bv) ?$", left_context, re.I):
        return _read_version(match)
    words = _spell_decimal(integer, decimals)
    if integer.endswith("1") and not _LABEL.search(left_context):
        coordination = _COORDINATION.match(right_context)
        phrase = right_context[coordination.end() :] if coordination else right_context
        is_minutes = left_context.endswith((" heure ", " heures "))
        is_feminine_unit = re.match(r" ?(?:h|min|t)\b", phrase)
        if is_minutes or is_feminine_unit or is_feminine_phrase(phrase, _is_plural(integer)):
            return _spell_decimal(integer, decimals, is_feminine=True)
    if right_context.startswith(" mille") and words.endswith(("vingts", "cents")):
        return words.removesuffix("s")
    noun = re.match(r" ([^\W\d]+[sx])\b", right_context)
    if noun and integer.endswith("000000") and not decimals and is_nominal(noun[1]):
        return _join_noun(words, noun[1]).removesuffix(noun[1]).rstrip()
    return words


def _read_dash(match: Match) -> str | None:
    """Read a dash before a digit: a range, a subtraction, a minus sign or a plain separator."""
    left_context, right_context = _get_left_context(match), _get_right_context(match)
    is_spaced_before, is_spaced_after = left_context[-1:] == " ", match[0][-1] == " "
    lower = re.search(
        r"([0-9]+)(?:[,.][0-9]+)?( ?[hH] ?[0-9]*|:[0-9]{2}|[%€°]|er?)? ?$", left_context
    )
    if lower and is_spaced_before == is_spaced_after:
        upper = _DIGITS.findall(right_context)[0]
        if match[0][0] == "−" or re.match(r"[0-9,. ]+=", right_context):
            return "moins"
        is_years = len(lower[1]) == len("2000") and lower[1][0] in "12" and len(upper) in (2, 4)
        is_war = (lower[1], upper) in (("14", "18"), ("39", "45"))
        is_range = lower[2] or (int(lower[1]) < int(upper) and not (is_years or is_war))
        if not is_range:
            return ""
        if left_context[: lower.start()].lower().endswith("entre "):
            return "et"
        return "au" if re.match(rf"[0-9]+ {_MONTH_NAME}", right_context) else "à"
    is_dialogue = match[0][0] == "–" and not left_context.strip()
    if is_spaced_after or is_dialogue or left_context[-1:].isalnum():
        return None
    return "moins"


def _read_operator(match: Match) -> str | None:
    """Read a sign before a number, or an operator between two."""
    operator, left_context = match[0][0], _get_left_context(match)
    if operator in "+±":
        return _OPERATORS[operator]
    if operator == "/" and re.search(r"(?<![0-9])[12][0-9]{3}$", left_context):  # 2023/2024
        return ""
    has_operand = re.search(r"[0-9](?: ?(?:[hj%€]|[ckm]?m))? ?$", left_context)
    return _OPERATORS[operator] if has_operand else None


@cache
def _compile_rules(starts_with_digit: bool) -> list[tuple[re.Pattern[str], Reader]]:
    """Return the rules for expressions that start with a digit, or with a symbol.

    A function that returns None rejects its match, and the next rule is tried.
    """
    symbols = sorted(table("units"), key=len, reverse=True)
    unit = "|".join(re.escape(symbol).replace("°", "° ?") for symbol in symbols if symbol != "°")
    scale = r"(?P<scale>mille|milli(?:on|ard)s?|Mds?|[kKM])"
    subscriber = r"(?P<subscriber>[1-9](?:[ .-]?[0-9]{2}){4})(?![0-9])"
    rules: list[tuple[str, Reader]]
    if starts_with_digit:
        rules = [
            (rf"0{subscriber}", _read_telephone),
            (r"0 ?8[0-9]{2}(?: [0-9]{2,3}){2,3}(?![0-9])", _read_groups),
            (
                rf"(?P<day>{_DAY})(?P<mark>[/.-])(?P<month>{_MONTH})(?P=mark)"
                r"(?P<year>[12][0-9]{3}|[0-9]{2})(?![0-9]|[/.-][0-9])",
                _read_date,
            ),
            (
                rf"(?P<year>[12][0-9]{{3}})[-/](?P<month>{_MONTH})[-/](?P<day>{_DAY})(?![0-9])",
                _read_date,
            ),
            (rf"(?P<day>{_DAY})/(?P<month>{_MONTH})(?![\w/])", _read_day_and_month),
            (rf"{_DAY}(?= {_MONTH_NAME})", _read_day),
            (
                r"(?P<hours>[01]?[0-9]|2[0-4]):(?P<minutes>[0-5][0-9])"
                rf"(?::(?P<seconds>[0-5][0-9]))?(?![0-9])(?: ?h{_WORD_END})?",
                _read_time,
            ),
            (
                r"(?P<hours>[0-9]{1,3}) ?[hH] ?(?P<minutes>[0-5][0-9])(?![0-9])"
                r"(?P<unit> ?(?:min|mn|m)(?![^\W\d]|'))?",
                _read_time,
            ),
            (
                rf"(?P<integer>(?>{_INTEGER})) ?(?P<currency>[€$£]) ?"
                r"(?P<cents>[0-9]{2})(?![0-9]|,[0-9]| ?[€$£%])",
                _read_money,
            ),
            (rf"{_NUMBER} ?(?:{scale} ?)?(?P<currency>{_CURRENCY})", _read_money),
            (r"(?P<metres>[0-9]) ?m ?(?P<centimetres>[0-9]{2})(?![0-9])", _read_height),
            (rf"(?P<metres>[12])[,.](?P<centimetres>[0-9]{{2}}) ?m(?!/){_WORD_END}", _read_height),
            (
                r"(?:(?P<whole>[0-9]{1,2}) (?=[1-3][/⁄][2-4]\b))?"
                r"(?P<numerator>[1-9][0-9]?)[/⁄](?P<denominator>[1-9][0-9]{0,5})"
                r"(?P<suffix>(?:i?[èe]me|e)s?)?(?![\w/]|[,.][0-9])"
                r"(?:[ -](?P<noun>[^\W\d_]++)(?![\w'-]))?",
                _read_fraction,
            ),
            (
                rf"(?P<integer>(?>{_INTEGER}))"
                rf"(?P<suffix>(?i:{ORDINAL_SUFFIX})| (?:er|i?ème|ère))\b",
                _read_ordinal,
            ),
            (r"(?<=[iI][nN]-)[0-9]{1,2}°", _read_groups),  # a book's format, as in in-8°
            (r"(?P<integer>[1-9][0-9]?)°(?=\)| [^\W\d]{2}| [^\W\d]')", _read_enumerator),
            (r"(?P<integer>1[025]|[2-6]0|100)(?P<suffix>aines?)\b", _read_approximation),
            (
                rf"{_NUMBER} ?(?P<unit>(?:{unit})(?:(?<=\W)|{_WORD_END}|(?=x?[0-9]))|°)",
                _read_quantity,
            ),
            (r"[0-9]++(?:-[0-9]++){2,}|[0-9]{1,2}(?:,[0-9]{1,2}(?![0-9])){2,}", _read_groups),
            (rf"(?!{_INTEGER}(?![0-9]|\.[0-9]))[0-9]++(?:\.[0-9]++){{2,}}", _read_version),
            (_NUMBER, _read_number),
        ]
    else:
        rules = [
            (rf"\+33[ .-]?(?:\(0\) ?)?{subscriber}", _read_telephone),
            (rf"(?P<currency>[€$£¥]) ?{_NUMBER}(?: ?{scale}\b)?", _read_money),
            (r"[-−–] ?(?=[0-9])", _read_dash),
            (r"[+±×x*÷=^/](?= ?[-−]?[0-9])", _read_operator),
            (rf"/(?P<unit>{unit}|jour|semaine|mois|an|heure|personne|nuit){_WORD_END}", _read_rate),
        ]
    return [(re.compile(pattern), read) for pattern, read in rules]
