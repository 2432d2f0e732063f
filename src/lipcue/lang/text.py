"""Text directories: plain text, made ready for a lexicon and a language model.

TEXT/sentences.N.txt   those of source N, a line each, in lower case, with their words divided
TEXT/counts.txt        WORD COUNT WRITTEN CAPITALISED, the commonest first
TEXT/removed.txt       the sentences that repeat a held-out one, each with that one
TEXT/text.json         its language, sources and size
"""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Ints
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import StrPath, read_json, write_json, write_lines
from lipcue.core.parallel import progress
from lipcue.data.dataset import Dataset
from lipcue.data.plain_text import PLAIN_TEXT_SUFFIXES, read_plain_text
from lipcue.data.transcripts import TranscriptsLike, as_transcripts
from lipcue.jobs.inputs import walk
from lipcue.jobs.workers import Workers
from lipcue.lang.dict_dir import rows_of
from lipcue.lang.language import SENTENCE_END, Language, language_named
from lipcue.lang.repetitions import NO_REPEAT, HeldOut

log = logging.getLogger(__name__)
SUMMARY_FILE = "text.json"
_BLOCK = 2**21  # characters
_MIN_NAME_FRACTION = 0.5  # of a word's uses inside a sentence
_MIN_COMMON_WORD_NAME_FRACTION = 0.95
_END, _NOTHING = -1, -2  # in place of a word's number


class Usage(NamedTuple):
    times: int
    written: str  # its commonest form that has a capital, if any
    capitalised: float  # the share of its uses inside a sentence that have one

    def get_name_form(self, has_word_class: bool) -> str:
        """Return the capitalised form if the word is usually a name, and else an empty string.

        A word that the dictionary has a class for needs a capital in nearly all its uses.
        """
        min_fraction = _MIN_COMMON_WORD_NAME_FRACTION if has_word_class else _MIN_NAME_FRACTION
        return self.written if self.capitalised >= min_fraction else ""


@dataclass(frozen=True)
class Text:
    path: Path
    language: str
    sizes: tuple[int, ...]  # the sentences of each source
    keeper: object = field(default=None, repr=False)  # of a temporary directory

    @classmethod
    def read(cls, directory: StrPath) -> Self:
        if (file := Path(directory, SUMMARY_FILE)).is_file():
            match read_json(file):
                case {"language": str(language), "sentences": [*sizes]}:
                    return cls(Path(directory), language, tuple(sizes))
        remedy = "make one with steps/prepare_text.sh"
        raise LipcueError(fault(directory, None, "not a text directory", remedy))

    def __str__(self) -> str:
        return str(self.path)

    def usage(self) -> dict[str, Usage]:
        rows = (row for _, row in rows_of(self.path / "counts.txt"))
        return {word: Usage(int(n), written, float(share)) for word, n, written, share in rows}

    def sources(self) -> list[Iterator[str]]:
        """Those that have sentences. Each gives whole lines, a few megabytes at a time."""
        numbers = (number for number, size in enumerate(self.sizes, 1) if size)
        return [_blocks(self.path / f"sentences.{number}.txt") for number in numbers]


def _blocks(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        while lines := file.readlines(_BLOCK):
            yield "".join(lines)


TextLike = StrPath | Text


def as_text(text: TextLike) -> Text:
    return text if isinstance(text, Text) else Text.read(text)


def prepare_text(
    *sources: TranscriptsLike,
    language: str = "fr",
    held_out: Iterable[TranscriptsLike] = (),
    workers: Workers | None = None,
) -> Text:
    """From text, subtitle and annotation files, directories of them, and datasets' transcripts.

    The sentences of `held_out` and their near repetitions are left out, unless they are over half
    of a set's transcripts.
    """
    for source in sources:
        _validate_source(source)
    workers, spoken = workers or Workers(), language_named(language)
    said = (spoken.joined(words) for data in held_out for words in as_transcripts(data).values())
    unseen = [words for sentence in said if (words := spoken.words_of(sentence))]
    preparation, sizes, shared = _Preparation(spoken, unseen), [], 0
    for number, source in enumerate(sources, 1):
        lines, is_filtered = read_source_lines(source, spoken), True
        if _are_transcripts(source):
            lines = list(lines)
            repeats = _Preparation(spoken, unseen).repeats_in("".join(lines))
            if 2 * repeats > len(lines):  # as when all cuers read one list
                log.warning("%s: %d sentences repeat held-out ones, and stay", source, repeats)
                is_filtered, shared = False, shared + repeats
        before, blocks = preparation.sentences, progress(_in_blocks(lines), "text")
        kept = (preparation.kept(block, is_filtered) for block in blocks)
        write_lines(workers.work / f"sentences.{number}.txt", filter(None, kept))
        sizes.append(preparation.sentences - before)
    if not any(sizes):
        names = ", ".join(map(str, sources))
        raise LipcueError(
            f"{names}: no sentence is left; give text that is not empty or all held out"
        )
    summary = preparation.write(workers.work) | {"sentences": sizes, "shared": shared}
    write_json(workers.work / SUMMARY_FILE, summary)
    log.info("kept %d sentences, of %d words", sum(sizes), summary["words"])
    if unseen:
        log.info(
            "removed %(removed)d that repeat %(repeated)d of the %(held_out)d held-out sentences, "
            "%(removed_verbatim)d of them word for word",
            summary,
        )
    return Text(workers.work, spoken.code, tuple(sizes), workers)


def _are_transcripts(source: TranscriptsLike) -> bool:
    if isinstance(source, Dataset | Mapping):
        return True
    path = Path(source)
    return (path / "utt2spk").exists() or (path.name == "text" and path.is_file())


def read_source_lines(source: TranscriptsLike, language: Language) -> Iterable[str]:
    """Return the lines of a text file, of the text files in a directory, or of transcripts."""
    if isinstance(source, Dataset | Mapping) or _are_transcripts(source):
        return (language.joined(words) + "\n" for words in as_transcripts(source).values())
    if Path(source, SUMMARY_FILE).is_file():  # its sentences are tokenised already
        blocks = chain.from_iterable(Text.read(source).sources())
        lines = (line for block in blocks for line in block.splitlines())
        return (language.joined(line.split()) + "\n" for line in lines)
    files = _list_text_files(Path(source))
    return chain.from_iterable(chain(read_plain_text(file), "\n") for file in files)


def _validate_source(source: TranscriptsLike) -> None:
    """Raise `LipcueError` if `source` is a path that does not exist, or is itself a sentence."""
    if isinstance(source, Dataset | Mapping):
        return
    if not isinstance(source, str | os.PathLike):
        raise LipcueError(
            f"a text must be a path, a dataset or a mapping, not a {type(source).__name__}; "
            "pass each path as a separate argument"
        )
    if not os.path.exists(source):  # noqa: PTH110 (it also accepts strings that are no path)
        hint = "give the path of a text file or directory, not the text itself"
        raise LipcueError(fault(str(source)[:200], None, "no such file or directory", hint))


def _list_text_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [Path(file) for file, is_skipped in walk(str(path)) if not is_skipped]
    text_files = [file for file in files if file.suffix.lower() in PLAIN_TEXT_SUFFIXES]
    if not text_files:
        message = f"no text files ({' '.join(sorted(PLAIN_TEXT_SUFFIXES))})"
        raise LipcueError(fault(path, None, message, "name the files themselves"))
    if skipped_count := len(files) - len(text_files):
        log.info("%s: read %d text files, and not %d others", path, len(text_files), skipped_count)
    return text_files


def _in_blocks(lines: Iterable[str]) -> Iterator[str]:
    block, size = [], 0
    for line in lines:
        block.append(line)
        if (size := size + len(line)) > _BLOCK:
            yield "".join(block)
            block, size = [], 0
    yield "".join(block)


class _Preparation(dict[str, int]):
    """It numbers the different tokens, so that each is examined once however often it comes."""

    def __init__(self, language: Language, unseen: Sequence[Sequence[str]]) -> None:
        self.language, self.unseen, self.held_out = language, unseen, HeldOut.of(unseen)
        self.written: list[str] = []
        self.lower: list[str] = []
        self.held_out_ids: list[int] = []
        self.uses = np.zeros((2, 0), np.int64)  # in all, and inside a sentence
        self.sentences, self.removed = 0, Counter[tuple[str, int]]()

    def __missing__(self, token: str) -> int:
        written = self.language.written(token)
        if written == SENTENCE_END:
            return self.setdefault(token, _END)
        if not written:
            return self.setdefault(token, _NOTHING)
        self.written.append(written)
        self.lower.append(written.lower())
        self.held_out_ids.append(self.held_out.id_of(written.lower()))
        return self.setdefault(token, len(self.written) - 1)

    def repeats_in(self, block: str) -> int:
        self.kept(block, is_filtered=True)
        return self.removed.total()

    def kept(self, block: str, is_filtered: bool) -> str:
        """The block's sentences that repeat nothing, a line each."""
        tokens = self.language.tokens(block + "\n")
        ids = np.fromiter(map(self.__getitem__, tokens), np.int32, len(tokens))
        ids = ids[ids != _NOTHING]
        words = ids[ids != _END]
        first = np.unique(np.append(0, np.cumsum(ids != _END)[ids == _END]))
        repeated = self.held_out.repeated(np.array(self.held_out_ids, np.int32)[words], first)
        if not is_filtered:
            repeated[:] = NO_REPEAT
        for number in np.flatnonzero(repeated != NO_REPEAT).tolist():
            sentence = words[first[number] : first[number + 1]].tolist()
            self.removed[" ".join(self.lower[word] for word in sentence), repeated[number]] += 1
        lengths = np.diff(first)
        words = words[np.repeat(repeated == NO_REPEAT, lengths)]
        ends = np.cumsum(lengths[repeated == NO_REPEAT])
        self._count(words, np.delete(words, np.append(0, ends)[:-1]))
        self.sentences += len(ends)
        spellings = np.array([*self.lower, "\n"], object)
        return " ".join(spellings[np.insert(words, ends[:-1], _END)].tolist()).replace(" \n ", "\n")

    def _count(self, words: Ints, inner_words: Ints) -> None:
        uses = np.stack([np.bincount(w, minlength=len(self.written)) for w in (words, inner_words)])
        uses[:, : self.uses.shape[1]] += self.uses
        self.uses = uses

    def write(self, directory: Path) -> dict[str, object]:
        """Writes the counts and what was removed, and returns a summary."""
        forms = defaultdict(list)
        for word, written, times, inside in zip(
            self.lower, self.written, *self.uses.tolist(), strict=True
        ):
            if times:
                forms[word].append((inside, times, written))
        usage = {word: _usage(word, found) for word, found in forms.items()}
        commonest = sorted(usage, key=lambda word: (-usage[word].times, word))
        write_lines(
            directory / "counts.txt", ("{} {} {} {:.3f}".format(w, *usage[w]) for w in commonest)
        )
        pairs = [(sentence, " ".join(self.unseen[number])) for sentence, number in self.removed]
        write_lines(directory / "removed.txt", map("\t".join, pairs))
        times = zip(pairs, self.removed.values(), strict=True)
        return {
            "language": self.language.code,
            "words": int(self.uses[0].sum()),
            "held_out": len(self.unseen),
            "repeated": len({number for _, number in self.removed}),
            "removed": self.removed.total(),
            "removed_verbatim": sum(n for (said, unseen), n in times if said == unseen),
        }


def _usage(word: str, forms: list[tuple[int, int, str]]) -> Usage:
    """A word that only ever opens a sentence, as in a list of names, gets the benefit of half."""
    capitalised = [form for form in forms if form[2] != word]
    inside, with_capital = (sum(form[0] for form in each) for each in (forms, capitalised))
    may_be_name = len(capitalised) == len(forms) and not word.endswith("'")
    capital_fraction = with_capital / inside if inside else _MIN_NAME_FRACTION * may_be_name
    return Usage(
        sum(form[1] for form in forms), max(capitalised, default=forms[0])[2], capital_fraction
    )
