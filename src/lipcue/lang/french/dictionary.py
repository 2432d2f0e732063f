"""The French words that need no guess: Lexique's, and those of the tables beside this file."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from lipcue.lang.french import lexique, spelling, tables
from lipcue.lang.lexicon import Phones

_ELIDED_STEM = re.compile(r"[cdjlmnst]|\w*qu")
_NO_PART_OF_SPEECH = "-"
_MIN_COMPOUND_USES_PER_MILLION = 1
_CLITIC_USES_PER_MILLION = 100  # nominal: high enough for any lexicon of ordinary size
_CLITICS = """c' ç' d' j' l' m' n' s' t' qu' jusqu' lorsqu' puisqu' quelqu' quoiqu' -t -je -tu -il
-elle -on -nous -vous -ils -elles -ce -en -y -le -la -les -moi -toi -lui -leur -ci -là -m' -t'"""


class Sense(NamedTuple):
    """One of the words that share a spelling."""

    phones: Phones
    part_of_speech: str = ""  # Lexique's: NOM, VER, ADJ:pos...
    inflection: str = ""  # its gender and number, or a verb's forms
    frequency: float = 0.0  # in a million words of subtitles and books


def senses(word: str) -> list[Sense]:
    """Return the senses of `word` in corrections.txt, or else in Lexique, compounds included."""
    rows = _index_lexique().get(_expand_ligatures(word), ())
    return _read_corrections().get(word) or [
        Sense(lexique.convert_to_ipa(symbols), part, lexique.format_inflection(*forms), frequency)
        for _, symbols, _, part, *forms, frequency in rows
    ]


def get_name_pronunciations(word: str) -> list[Phones]:
    return _read_names().get(_expand_ligatures(word), [])


def get_compound_part(word: str) -> Phones:
    """Return the phones of a word that Lexique has only inside compounds, or no phones."""
    return tuple(tables.table("compound_parts").get(_expand_ligatures(word), ()))


def list_spellings() -> list[str]:
    """Return every word that has senses or is a name, with œ and æ written as two letters."""
    return [*_index_lexique(), *_read_corrections(), *_read_names()]


def frequencies() -> dict[str, float]:
    """Return the uses per million words of Lexique's words, split as running text is.

    Clitics and the parts of common compounds are included, such as -être for peut-être.
    """
    word_frequencies, part_frequencies = {}, defaultdict[str, float](float)
    for word, rows in _index_lexique().items():
        frequency = sum(row[-1] for row in rows)
        word = spelling.written(word) if "oe" in word else word
        if word.isalpha() or word == "aujourd'hui":
            word_frequencies[word] = frequency
        elif frequency >= _MIN_COMPOUND_USES_PER_MILLION and not re.search("['.]", word):
            for part in re.findall(r"-?\w\w+|-à", word):
                if not _ELIDED_STEM.fullmatch(part):
                    part_frequencies[part] += frequency
    clitic_frequencies = dict.fromkeys(_CLITICS.split(), _CLITIC_USES_PER_MILLION)
    return part_frequencies | clitic_frequencies | word_frequencies


def _expand_ligatures(word: str) -> str:
    return word.replace("œ", "oe").replace("æ", "ae")


@cache
def _index_lexique() -> dict[str, list[lexique.Row]]:
    rows_by_word = defaultdict(list)
    for row in lexique.read_rows():
        if not _ELIDED_STEM.fullmatch(row[0].removesuffix("'")):
            rows_by_word[row[0]].append(row)
    return dict(rows_by_word)


@cache
def _read_corrections() -> dict[str, list[Sense]]:
    corrections = defaultdict(list)
    for word, part, *phones in tables.rows("corrections"):
        corrections[word].append(Sense(tuple(phones), part.strip(_NO_PART_OF_SPEECH)))
    return dict(corrections)


@cache
def _read_names() -> dict[str, list[Phones]]:
    pronunciations = defaultdict(list)
    for word, *phones in tables.rows("names"):
        pronunciations[_expand_ligatures(word)].append(tuple(phones))
    return dict(pronunciations)
