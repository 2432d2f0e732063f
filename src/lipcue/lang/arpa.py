"""ARPA files of n-grams."""

import gzip
import math
import shutil
import tempfile
import zlib
from array import array
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize

import numpy as np

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import numbered_lines
from lipcue.lang.ngram import END, END_ID, NEVER, START, START_ID, Ngrams

_BLOCK = 2**16  # lines
_Section = tuple["array[int]", "array[float]"]  # one order's word ids, and its scores in pairs


def arpa_lines(model: Ngrams) -> Iterator[str]:
    yield "\\data\\"
    tables, vocabulary = model.tables(), np.array(model.vocabulary, object)
    yield from (f"ngram {order}={len(table)}" for order, table in enumerate(tables, 1))
    for order, (table, span) in enumerate(zip(tables, model.spans, strict=True), 1):
        yield f"\n\\{order}-grams:"
        scores = [model.log_probabilities[span], model.backoffs[span]][: 1 + (order < len(tables))]
        form = "%.6f\t" + " ".join(["%s"] * order) + "\t%.6f" * (len(scores) - 1)
        for start in range(0, len(table), _BLOCK):
            block = slice(start, start + _BLOCK)
            probabilities, *backoffs = (column[block].tolist() for column in scores)
            rows = zip(probabilities, *vocabulary[table[block].T].tolist(), *backoffs, strict=True)
            yield "\n".join(map(form.__mod__, rows))
    yield "\n\\end\\"


def read_arpa(path: Path) -> Ngrams:
    if path.suffix != ".gz":
        return _parsed(path, numbered_lines(path))
    with tempfile.NamedTemporaryFile() as plain:
        try:
            with gzip.open(path) as packed:
                shutil.copyfileobj(packed, plain)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise LipcueError(fault(path, None, str(error), "copy it again")) from None
        plain.flush()
        return _parsed(path, numbered_lines(Path(plain.name)))


class _WordIds(dict[str, int]):
    """Numbers words as they come, and takes two spellings of an accent for one."""

    def __init__(self) -> None:
        self.vocabulary = {START: START_ID, END: END_ID}

    def __missing__(self, word: str) -> int:
        self[word] = self.vocabulary.setdefault(normalize("NFC", word), len(self.vocabulary))
        return self[word]


def _parsed(path: Path, lines: Iterator[tuple[int, str]]) -> Ngrams:
    ids, order = _WordIds(), 0
    sections: list[_Section] = []
    id_of, words, scores = ids.__getitem__, array("i"), array("f")
    for number, line in lines:
        # Not split(): a word may hold a no-break space, as French does before `!`.
        fields = line.replace("\t", " ").split(" ")
        if "" in fields:
            fields = [field for field in fields if field]
        if fields[0][0] == "\\":
            if fields[0].lower() == "\\end\\" and order:
                return _model(path, list(ids.vocabulary), sections)
            if fields[0].lower() == f"\\{order + 1}-grams:":
                order, words, scores = order + 1, array("i"), array("f")
                sections.append((words, scores))
                continue
        if not order:
            continue
        try:
            log_probability = float(fields[0])
            backoff = 0.0 if len(fields) == order + 1 else float(fields[order + 1])
        except IndexError, ValueError:
            log_probability = backoff = math.nan
        if len(fields) > order + 2 or not (log_probability < -NEVER and backoff < -NEVER):
            remedy = f"write a log probability, {order} words and an optional back-off"
            raise LipcueError(fault(path, number, f"not a {order}-gram", remedy))
        words.extend(map(id_of, fields[1 : order + 1]))
        scores.extend((log_probability, backoff))
    raise LipcueError(
        fault(path, None, "not a whole ARPA model", "it runs from \\data\\ to \\end\\")
    )


def _model(path: Path, vocabulary: list[str], sections: list[_Section]) -> Ngrams:
    tables = [np.array(words).reshape(-1, n) for n, (words, _) in enumerate(sections, 1)]
    if not np.isin([START_ID, END_ID], tables[0]).all():
        raise LipcueError(fault(path, None, "no <s> or </s> among the 1-grams", "add both"))
    model, entries = Ngrams.unscored(vocabulary, tables)
    for order, (own, (_, scores)) in enumerate(zip(entries, sections, strict=True), 1):
        log_probabilities, backoffs = np.maximum(scores, NEVER).reshape(-1, 2).T
        model.log_probabilities[own] = log_probabilities
        if order < len(sections):
            model.backoffs[own] = backoffs
    return model.completed()
