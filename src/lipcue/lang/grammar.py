"""Grammars in HTK's HParse notation.

    $colour = red | green;
    ( set [ the ] $colour < now | again > { please } )

[ ] is optional, { } is zero or more, < > is one or more, and /* */ holds a comment.
"""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from lipcue.core.errors import LipcueError, fault, raise_faults
from lipcue.core.files import symbols, whole_text

Arc = tuple[int, int, str | None]  # source, target and word
START_STATE, FINAL_STATE = 0, 1
_CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">"}
_MARKS = "()[]{}<>|=;"
_TOKEN = re.compile(rf"[{re.escape(_MARKS)}]|(?:\\.|[^\s{re.escape(_MARKS)}])+")
_ESCAPE_OR_COMMENT = re.compile(r"\\.|/\*.*?(?:(?P<end>\*/)|\Z)", re.DOTALL)
_MOST_ARCS = 1_000_000


def read_grammar(path: Path, vocabulary: Container[str]) -> list[Arc]:
    """Return an acceptor from START_STATE to FINAL_STATE.

    Raises `LipcueError` that lists every word that `vocabulary` lacks.
    """
    arcs, line_numbers = _parse_grammar(path)
    validate_grammar_words(path, line_numbers, vocabulary, "correct it, or add it there")
    return arcs


def read_grammar_words(path: Path) -> dict[str, int]:
    """Return each word of the grammar, with the number of the line where it is first used."""
    return _parse_grammar(path)[1]


def validate_grammar_words(
    path: Path, line_numbers: Mapping[str, int], vocabulary: Container[str], hint: str
) -> None:
    """Raise `LipcueError` with a line for each word of `line_numbers` that `vocabulary` lacks."""
    errors = []
    for word, line_number in line_numbers.items():
        if word in vocabulary:
            continue
        word_hint = "write a comment as /* ... */" if "#" in word else hint
        if word.lower() in vocabulary:
            word_hint = f"write it as {word.lower()}"
        errors.append(fault(path, line_number, f"{word} is not in the lexicon", word_hint))
    raise_faults(errors)


def _parse_grammar(path: Path) -> tuple[list[Arc], dict[str, int]]:
    parser = _Parser(path)
    try:
        return parser.grammar(), parser.line_numbers
    except RecursionError:
        remedy = "repeat with { } or < >"
        raise LipcueError(fault(path, None, "a variable uses itself", remedy)) from None


def with_words_replaced(path: Path, spellings: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """The grammar's lines with each word replaced by its symbols."""

    def replaced(token: re.Match[str]) -> str:
        parts = spellings.get(_word_of(token[0]))
        return f"({' '.join(parts)})" if parts else token[0]

    read_grammar(path, {word for word, parts in spellings.items() if parts})
    return (_TOKEN.sub(replaced, line) for _, line in _without_comments(path))


def _without_comments(path: Path) -> Iterator[tuple[int, str]]:
    def blanked(found: re.Match[str]) -> str:
        if found[0].startswith("\\"):
            return found[0]
        if not found["end"]:
            raise LipcueError(fault(path, None, "a comment never ends", "close it with */"))
        return " " + "\n" * found[0].count("\n")

    text = _ESCAPE_OR_COMMENT.sub(blanked, whole_text(path))
    lines = (" ".join(symbols(line)) for line in text.split("\n"))
    return ((number, line) for number, line in enumerate(lines, 1) if line)


def _word_of(token: str) -> str:
    """As in HParse, the external name of `word%name` or `word%%` is ignored."""
    return re.sub(r"\\(.)|%.*", r"\1", token)


class _Parser:
    """Thompson's construction. A variable is parsed again wherever it is used."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.line_numbers: dict[str, int] = {}  # of the first use of each word
        self.tokens: list[tuple[int, str]] = [
            (number, token)
            for number, line in _without_comments(path)
            for token in _TOKEN.findall(line)
        ]
        self.tokens += [(self.tokens[-1][0] if self.tokens else 1, "")] * 2
        self.place, self.states = 0, 2
        self.variables: dict[str, int] = {}
        self.arcs: list[Arc] = []

    @property
    def token(self) -> str:
        return self.tokens[self.place][1]

    def grammar(self) -> list[Arc]:
        while self.token.startswith("$") and self.tokens[self.place + 1][1] == "=":
            self.variables[self.token] = self.place + 2
            while self.token not in (";", ""):
                self.place += 1
            self.expect(";")
        self.alternatives(START_STATE, FINAL_STATE)
        self.place += self.token == ";"
        self.expect("")
        return self.arcs

    def alternatives(self, start: int, end: int) -> None:
        while True:
            state = self.item(start)
            while self.token not in ("|", ";", "", *_CLOSING.values()):
                state = self.item(state)
            self.arcs.append((state, end, None))
            if self.token != "|":
                return
            self.place += 1

    def item(self, before: int) -> int:
        token, start, end, after = self.token, self.states, self.states + 1, self.states + 2
        self.states += 3
        self.arcs += [(before, start, None), (end, after, None)]
        if len(self.arcs) > _MOST_ARCS:
            self.fail(f"it expands to over {_MOST_ARCS} arcs", "use an n-gram model")
        if token in _CLOSING:
            self.place += 1
            self.alternatives(start, end)
            self.expect(_CLOSING[token])
            if token in "[{":  # it may be left out
                self.arcs.append((before, after, None))
            if token in "{<":  # it may be repeated
                self.arcs.append((end, start, None))
        elif token in self.variables:
            resume, self.place = self.place + 1, self.variables[token]
            self.alternatives(start, end)
            self.expect(";")
            self.place = resume
        elif token in _MARKS or token.startswith("$"):
            self.fail(f"unexpected {token or 'end'}", "write a word, a bracket or a defined $name")
        else:
            word = _word_of(token)
            self.line_numbers.setdefault(word, self.tokens[self.place][0])
            self.arcs.append((start, end, word))
            self.place += 1
        return after

    def expect(self, token: str) -> None:
        if self.token != token:
            self.fail(f"unexpected {self.token or 'end'}", f"expected {token or 'the end'}")
        self.place += 1

    def fail(self, problem: str, remedy: str) -> NoReturn:
        raise LipcueError(fault(self.path, self.tokens[self.place][0], problem, remedy))
