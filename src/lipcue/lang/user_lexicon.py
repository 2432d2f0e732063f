"""A user's pronunciation lexicon: Kaldi's, CMU's, MFA's, or a table of words and phones."""

import re
from collections.abc import Iterator
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.data.sheets import SEPARATORS, Rows, cell, divided, headed, table_lines
from lipcue.lang.alphabet import Alphabet
from lipcue.lang.compounds import SPACE_MARK
from lipcue.lang.language import Given, Language, plain
from lipcue.lang.lexicon import Phones

PHONES = r"phon(es?|[eè]mes?|align|etics?|étique)?|ipa|sampa|pron[ou]nciations?"  # headings
_WORD_NAMES = r"words?|mots?|ortho(graphe|graphy)?|graphie"
_PROBABILITIES = re.compile(r"^((\d?[.,]\d+(e-\d+)?|1)(\s+|$))+")
_NAME_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|['-]){2,}|[A-Z][a-z]")
_VARIANT_MARK = re.compile(r"(?<=.)(\(\d+\)|\.)$")


def read_lexicon(path: Path, alphabet: Alphabet, language: Language) -> Given:
    """Return the pronunciations of each headword in `path`, without their probabilities.

    A title line becomes a headword whose phones are not in `alphabet`.
    """
    entries = _read_entries(path, alphabet)
    spaced = 2 * sum(len(text.split()) > 1 for _, text in entries) >= len(entries)
    lexicon: dict[str, list[Phones]] = {}
    for word, text in entries:
        pronunciations = lexicon.setdefault(make_headword(word, language), [])
        if (phones := tuple(alphabet.phones(text, spaced))) and phones not in pronunciations:
            pronunciations.append(phones)
    if not any(lexicon.values()):
        raise LipcueError(fault(path, None, "no pronunciations", "write `WORD PHONE PHONE...`"))
    return {word: variants for word, variants in lexicon.items() if word and variants}


def read_typed_forms(path: Path, alphabet: Alphabet, language: Language) -> dict[str, str]:
    """Return each headword in `path` with the capitals that it was first typed with."""
    words = [word for word, _ in reversed(_read_entries(path, alphabet))]
    return {make_headword(word, language): SPACE_MARK.join(word.split()) for word in words}


def make_headword(word: str, language: Language) -> str:
    """Return the lexicon's key for a word or name as typed."""
    return language.headword(SPACE_MARK.join(word.split()))


def _read_entries(path: Path, alphabet: Alphabet) -> list[tuple[str, str]]:
    """Return the word, as typed, and the text of the pronunciation in each row of `path`."""
    lines = [(n, line) for n, line in table_lines(path) if not line.startswith(("# ", "sep="))]
    readings = (divided(lines, separator) for separator in SEPARATORS + " ")
    tables = (rows for rows in readings if 2 * sum(len(row[1]) > 1 for row in rows) > len(rows))
    # A line that was added by hand may have a space where the others have a tab.
    rows = [(n, c if len(c) > 1 else c[0].split(maxsplit=1)) for n, c in next(tables, [])]
    entries = (_extend_name(word, text, alphabet) for word, text in _entries(rows))
    return [(_VARIANT_MARK.sub("", plain(word)), text) for word, text in entries]


def _extend_name(word: str, text: str, alphabet: Alphabet) -> tuple[str, str]:
    """Move the later words of a name, as in `Le Gall l ə g a l`, from `text` to `word`."""
    tokens = text.split()
    ends = [
        index
        for index, token in enumerate(tokens[:-1], 1)
        if token not in alphabet.sounds
        and _NAME_WORD.fullmatch(plain(token))
        and not token.islower()
    ]
    if not ends:
        return word, text
    return " ".join([word, *tokens[: ends[-1]]]), " ".join(tokens[ends[-1] :])


def _entries(rows: Rows) -> Iterator[tuple[str, str]]:
    for _, header in rows[:10]:
        if (words := headed(header, _WORD_NAMES)) and (phones := headed(header, PHONES)):
            yield from ((cell(cells, words[0]), cell(cells, phones[0])) for _, cells in rows)
            return
    columns = [
        (word, [text for each in cells if (text := _PROBABILITIES.sub("", each))] or [""])
        for _, (word, *cells) in rows
    ]
    # Either each phone has a cell of its own, or the cells after the first are remarks.
    one_a_cell = sum(len(texts[0]) for _, texts in columns) < 2 * len(columns)
    yield from ((word, " ".join(texts) if one_a_cell else texts[0]) for word, texts in columns)
