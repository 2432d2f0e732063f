"""Language models: an n-gram of words, and one of their classes, which sees further for agreement.

LM/lm.arpa        the words' n-grams
LM/classes.arpa   the classes'; the commonest words are each a class of their own
"""

import logging
import operator
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice, repeat
from pathlib import Path
from typing import Self

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import LipcueError
from lipcue.core.files import StrPath, write_lines
from lipcue.core.parallel import thread_map
from lipcue.data.dataset import Dataset
from lipcue.data.transcripts import TranscriptsLike, as_transcripts
from lipcue.jobs.workers import Workers
from lipcue.lang.arpa import arpa_lines, read_arpa
from lipcue.lang.compounds import get_compound_index
from lipcue.lang.coverage import check_coverage
from lipcue.lang.kneser_ney import estimate
from lipcue.lang.lang import Lang, LangLike, as_lang
from lipcue.lang.ngram import END, END_ID, START, UNKNOWN, Ngrams, best_weights, mixed
from lipcue.lang.text import SUMMARY_FILE, Text
from lipcue.lang.writing import as_in_lexicon

log = logging.getLogger(__name__)
WORDS_FILE, CLASSES_FILE = "lm.arpa", "classes.arpa"
MOST_NGRAMS = 2_000_000
_EVEN_SHARE = 0.25  # of the n-grams; the rest go to the sources that suit dev
_MISSING_ID = -1
_OWN_CLASSES = 200
_UNLISTED_FREQUENCY = 0.1  # in a million words


@dataclass(frozen=True, repr=False)
class LanguageModel:
    words: Ngrams
    classes: Ngrams | None = None

    @classmethod
    def read(cls, path: StrPath) -> Self:
        """An ARPA file, or a directory from steps/train_lm.sh."""
        if not Path(path).is_dir():
            return cls(read_arpa(Path(path)))
        classes = Path(path, CLASSES_FILE)
        return cls(
            read_arpa(Path(path, WORDS_FILE)), read_arpa(classes) if classes.exists() else None
        )

    def write(self, arpa: StrPath) -> None:
        """The words' n-grams."""
        write_lines(Path(arpa), arpa_lines(self.words))

    def write_into(self, directory: Path) -> None:
        self.write(directory / WORDS_FILE)
        if self.classes:
            write_lines(directory / CLASSES_FILE, arpa_lines(self.classes))

    def class_ids(self, lang: Lang) -> Ints:
        """For each word of the lexicon."""
        assert self.classes
        own, shared = map(self.classes.ids_of, (lang.words, _class_names(lang)))
        unknown = max(self.classes.ids_of([UNKNOWN]).item(), END_ID)
        return np.where(own >= 0, own, np.where(shared >= 0, shared, unknown))


def train_lm(
    text: TranscriptsLike | Text,
    lang: LangLike,
    *,
    order: int = 3,
    class_order: int = 0,
    most_ngrams: int = MOST_NGRAMS,
    dev: TranscriptsLike | None = None,
    held_out: Iterable[TranscriptsLike] = (),
    workers: Workers | None = None,
) -> LanguageModel:
    """From a prepared text; or from transcripts, less the sentences of `held_out`.

    Given `dev`, a text's sources are mixed in the proportions that suit it, and else pooled.
    """
    lang, workers = as_lang(lang), workers or Workers()
    if class_order and not any(lang.lexicon.classes):
        raise LipcueError("the lexicon has no word classes; make it with steps/make_lexicon.sh")
    numbered = _Numbered(lang, workers.scratch)
    spools = [numbered.spooled(blocks) for blocks in _read_sources(text, lang, list(held_out))]
    text_name = str(text) if isinstance(text, str | Path) else "the text"
    if not (word_counts := numbered.count_words()):
        raise LipcueError(f"{text_name} has no sentence that is not held out; give more text")
    check_coverage(word_counts, set(lang.words), vocabulary_name="the lexicon", text_name=text_name)

    if dev is None or len(spools) == 1:
        said, estimates = [], [partial(numbered.word_model, spools, order, most_ngrams)]
    else:
        said = _with_ends(as_in_lexicon(words, lang) for words in as_transcripts(dev).values())
        # A glance at each source says how much it will matter, and so how many n-grams it keeps.
        glances = [numbered.word_model([spool], 2, np.inf, blocks=1) for spool in spools]
        shares = best_weights(glances, said) * (1 - _EVEN_SHARE) + _EVEN_SHARE / len(spools)
        estimates = [
            partial(numbered.word_model, [spool], order, share * most_ngrams)
            for spool, share in zip(spools, shares, strict=True)
        ]
    if class_order:
        estimates.insert(0, partial(numbered.class_model, spools, class_order, most_ngrams / 3))
    models = list(thread_map(operator.call, estimates))
    classes = models.pop(0) if class_order else None
    if len(models) == 1:
        return LanguageModel(models[0], classes)
    weights = best_weights(models, said)
    log.info("the sources' weights: %s", " ".join(f"{weight:.2f}" for weight in weights))
    return LanguageModel(mixed(models, weights.tolist()), classes)


class _Numbered:
    """Keeps text on disk as word ids. A word that the lexicon lacks counts as <unk>."""

    def __init__(self, lang: Lang, scratch: Path) -> None:
        self.lang, self.scratch = lang, scratch
        self.vocabulary = [START, END, *(word for word in lang.words if word != UNKNOWN), UNKNOWN]
        self.counts = np.zeros(len(self.vocabulary), np.int64)
        self._missing_counts = Counter[str]()
        self._numbers = count(1)

    def spooled(self, blocks: Iterable[list[str]]) -> Path:
        """Write the ids of the words in `blocks` to a scratch file, and return its path."""
        ids = {word: index for index, word in enumerate(self.vocabulary)}
        unknown_id = ids.get(self.lang.options.oov or UNKNOWN, ids[UNKNOWN])
        spool = self.scratch / f"word_ids.{next(self._numbers)}"
        with spool.open("wb") as file:
            for words in blocks:
                block = np.fromiter(map(ids.get, words, repeat(_MISSING_ID)), np.int32, len(words))
                missing = np.flatnonzero(block == _MISSING_ID)
                self._missing_counts.update(words[index] for index in missing.tolist())
                block[missing] = unknown_id
                self.counts += np.bincount(block, minlength=len(self.counts))
                np.save(file, block)
        return spool

    def count_words(self) -> Counter[str]:
        """Return the count of each word that was spooled, under its spelling in the text."""
        counts = Counter(dict(zip(self.vocabulary, self.counts.tolist(), strict=True)))
        counts[self.lang.options.oov or UNKNOWN] -= self._missing_counts.total()
        del counts[START], counts[END]
        return counts + self._missing_counts

    def word_model(
        self, spools: Sequence[Path], order: int, most: float, blocks: int | None = None
    ) -> Ngrams:
        """Words that the text lacks share what is left over, by the dictionary's frequencies."""
        lexicon = self.lang.lexicon
        frequencies = dict(zip(lexicon.words, lexicon.frequencies.tolist(), strict=True))
        prior = np.array([frequencies.get(word, 0) for word in self.vocabulary])
        unwanted = {UNKNOWN, *filter(self.lang.is_silent, lexicon.words)}
        names = [
            word if times or word not in unwanted else ""
            for word, times in zip(self.vocabulary, self.counts.tolist(), strict=True)
        ]
        text = islice(_blocks_in(spools), blocks)
        return self._estimated(text, names, order, most, prior + _UNLISTED_FREQUENCY)

    def class_model(self, spools: Sequence[Path], order: int, most: float) -> Ngrams:
        classes = dict(zip(self.lang.words, _class_names(self.lang), strict=True))
        for place in np.argsort(-self.counts, kind="stable")[:_OWN_CLASSES]:
            classes.pop(self.vocabulary[place], None)
        names = [classes.get(word, word) for word in self.vocabulary]
        return self._estimated(_blocks_in(spools), names, order, most, None)

    def _estimated(
        self,
        text: Iterable[Ints],
        names: list[str],
        order: int,
        most: float,
        prior: Floats | None,
    ) -> Ngrams:
        """`names` says what each word counts as; one with no name must not be in the text."""
        symbols = {name: n for n, name in enumerate(dict.fromkeys(filter(None, names)))}
        renamed = np.array([symbols.get(name, END_ID) for name in names], np.int32)
        if prior is not None:
            prior = np.bincount(renamed, np.where([*map(bool, names)], prior, 0)).astype(float)
        blocks = (renamed[block] for block in text)
        return estimate(blocks, list(symbols), order, most, prior, self.scratch)


def _class_names(lang: Lang) -> list[str]:
    return [f"<{name}>" if name else UNKNOWN for name in lang.lexicon.classes]


def _read_sources(
    text: TranscriptsLike | Text, lang: Lang, held_out: Sequence[TranscriptsLike]
) -> list[Iterable[list[str]]]:
    """Return each source as blocks of the headwords of `lang`, with END after each sentence."""
    if not isinstance(text, Dataset | Mapping | Text) and Path(text, SUMMARY_FILE).exists():
        text = Text.read(text)
    if not isinstance(text, Text):
        excluded = {tuple(words) for data in held_out for words in as_transcripts(data).values()}
        sentences = (
            words for words in as_transcripts(text).values() if tuple(words) not in excluded
        )
        unmarked = ([word for word in words if word not in (START, END)] for words in sentences)
        return [[_with_ends(as_in_lexicon(words, lang) for words in unmarked)]]
    if held_out:
        raise LipcueError("hold sentences out of a text when it is prepared, not here")
    merge_words = get_compound_index(lang).merge_words
    return [
        (merge_words(block.replace("\n", f" {END} ").split()) for block in source)
        for source in text.sources()
    ]


def _with_ends(sentences: Iterable[Sequence[str]]) -> list[str]:
    bare = ([word for word in words if word not in (START, END)] for words in sentences)
    return [word for words in bare if words for word in (*words, END)]


def _blocks_in(spools: Sequence[Path]) -> Iterator[Ints]:
    for spool in spools:
        with spool.open("rb") as file:
            while file.peek(1):
                yield np.load(file)
