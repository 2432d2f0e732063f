"""Lang directories: the phones, the lexicon, the tree's questions and the cue chart."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any, Self

from lipcue.core.errors import LipcueError, UtteranceError, fault, raise_faults
from lipcue.core.files import StrPath, read_json, symbols, write_lines
from lipcue.core.options import FRACTION
from lipcue.core.registry import register
from lipcue.core.storage import require
from lipcue.data.dataset import Dataset
from lipcue.data.streams import Features, too_long_for
from lipcue.data.tables import read_keyed_rows
from lipcue.lang.chart import FRENCH, CueChart, chart_file
from lipcue.lang.dict_dir import entry_files, read_entries, rows_of
from lipcue.lang.lexicon import Entry, Lexicon, Onset, Phones, Pronunciation
from lipcue.lang.phonetics import Ipa, phonetic_classes
from lipcue.lang.respelling import Respelling

SILENCE_ID = 0  # its index among the phones
MOST_PHONES = 200  # the table of triphones grows with the cube


@register("lang_options")
@dataclass(frozen=True)
class LangOptions:
    silence_at_ends: Annotated[
        float, "probability of silence at each end of an utterance", FRACTION
    ] = 0.9
    silence_between: Annotated[float, "probability of silence between words", FRACTION] = 0.05
    oov: Annotated[str | None, "word that stands in for those that the lexicon lacks"] = None


@register("lang", version=2)
@dataclass(frozen=True)
class Lang:
    """To recognise phones or visemes, each one is a word of the lexicon."""

    phones: tuple[str, ...]  # silence first
    lexicon: Lexicon
    ipa: Ipa
    extra_questions: tuple[tuple[str, ...], ...] = ()
    chart: CueChart | None = None  # in these phones' symbols
    options: LangOptions = LangOptions()
    language: str | None = None  # as espeak-ng names it, if the words are a language's

    @classmethod
    def upgraded(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        return fields | {"lexicon": Lexicon.without_liaison(fields["lexicon"])}

    def validate(self) -> None:
        require(set(self.lexicon.symbols) <= set(self.phones), "its lexicon has unlisted phones")

    @classmethod
    def of_phones(
        cls,
        phones: Iterable[str],
        chart: CueChart | None = None,
        options: LangOptions | None = None,
    ) -> Self:
        ipa = {phone: (phone,) for phone in phones}
        lexicon = Lexicon.without_liaison({phone: [(1.0, (phone,))] for phone in ipa})
        return cls(("sil", *ipa), lexicon, ipa, (), chart, options or LangOptions())

    @cached_property
    def phone_ids(self) -> dict[str, int]:
        return {phone: index for index, phone in enumerate(self.phones)}

    @property
    def words(self) -> list[str]:
        """In graphs, a word's label is its place here plus one."""
        return self.lexicon.words

    @property
    def words_are_phones(self) -> bool:
        spoken = (word for word in self.words if not self.is_silent(word))
        return not self.language and all(word in self.phone_ids for word in spoken)

    def cue_chart(self) -> CueChart:
        if self.chart is None or not any(self.chart.shapes.values()):
            raise LipcueError("the lang directory has no cue chart; see utils/prepare_lang.sh")
        return self.chart

    def pronunciations(self, word: str) -> tuple[Pronunciation, ...]:
        return self.lexicon[self._known(word)]

    def in_sentence(self, words: Sequence[str]) -> list[tuple[Pronunciation, ...]]:
        """The pronunciations that each word may have before the next."""
        entries = [self.lexicon.entry(self._known(word)) for word in words]
        following = [*(entry.onset for entry in entries[1:]), Onset.OTHER]
        return list(map(Entry.before, entries, following, strict=False))

    def can_say(self, words: Iterable[str]) -> bool:
        return all(self._known(word) in self.lexicon for word in words)

    def _known(self, word: str) -> str:
        return self.options.oov if self.options.oov and word not in self.lexicon else word

    def is_silent(self, word: str) -> bool:
        silence = self.phones[SILENCE_ID]
        return silence in self.lexicon.symbols and all(
            set(phones) == {silence} for _, phones in self.pronunciations(word)
        )

    def in_phones_of(self, other: Self) -> Self:
        """These words, for a model that was trained with `other`."""
        source = {**self.ipa, self.phones[SILENCE_ID]: ("",)}
        target = {**other.ipa, other.phones[SILENCE_ID]: ("",)}
        entries = Respelling(target).entries(self.lexicon.entries(), source)
        if 2 * len(entries) < len(self.lexicon) or self.options.oov not in (None, *entries):
            raise LipcueError(
                f"the model has no phones for most of the lexicon's words; its phones are "
                f"{' '.join(other.phones)}, and each needs its sound in an ipa.txt"
            )
        lexicon = Lexicon.of(entries)
        return replace(other, lexicon=lexicon, options=self.options, language=self.language)

    def questions(self) -> list[tuple[str, ...]]:
        cued = self.chart.neighbour_sets() if self.chart else []
        return [*phonetic_classes(self.ipa).values(), *cued, *self.extra_questions]

    def phones_of(self, words: Sequence[str]) -> Phones:
        """The phones of each word's likeliest pronunciation, without silence."""
        likeliest = (max(said, key=itemgetter(0))[1] for said in self.in_sentence(words))
        return tuple(p for phones in likeliest for p in phones if p != self.phones[SILENCE_ID])

    def require_words(self, data: Dataset) -> None:
        unknown: dict[str, str] = {}  # each word, and the first utterance that has it
        for utterance in data.utterances:
            for word in data.words(utterance):
                if word not in self.lexicon and not self.options.oov:
                    unknown.setdefault(word, utterance)
        remedy = "add it, or give utils/prepare_lang.sh an --oov word"
        raise_faults(
            [
                data.text_fault(utterance, f"{word} is not in the lexicon", remedy)
                for word, utterance in unknown.items()
            ]
        )

    def labelled(self, data: Dataset, utterance: str) -> tuple[Features, list[str]]:
        """Its features and words, unless it goes on for far longer than they could."""
        features, words = data.features(utterance), data.words(utterance)
        phones = sum(len(self.pronunciations(word)[0][1]) for word in words)
        if problem := too_long_for(len(features) * features.frame_shift, phones):
            raise UtteranceError(f"{problem}; complete its transcript, or cut it with `segments`")
        return features, words

    def require_phones(self, phones: Sequence[str], owner: object) -> None:
        if tuple(phones) != self.phones:
            only_here = " ".join(p for p in self.phones if p not in phones) or "none"
            only_there = " ".join(p for p in phones if p not in self.phones) or "none"
            raise LipcueError(
                f"the lang directory and {owner} have different phones (only in lang: {only_here}; "
                f"only in {owner}: {only_there}); use a lang directory with the same phone list"
            )

    @classmethod
    def read(cls, directory: StrPath) -> Self:
        directory = Path(directory)
        if not (directory / "lang.json").exists():
            remedy = "make one with utils/prepare_lang.sh"
            raise LipcueError(fault(directory, None, "not a lang directory", remedy))
        try:
            options = LangOptions(**read_json(directory / "lang.json"))
        except TypeError:
            remedy = "run utils/prepare_lang.sh again"
            raise LipcueError(fault(directory / "lang.json", None, "damaged", remedy)) from None
        return cls.read_dict(directory, options)

    @classmethod
    def read_dict(cls, directory: Path, options: LangOptions) -> Self:
        """Reads a Kaldi dict directory. Either the lexicon or the list of phones is enough."""
        silence = [*_listed(directory / "optional_silence.txt"), "sil"][0]
        noises = _listed(directory / "silence_phones.txt")
        listed = _listed(directory / "nonsilence_phones.txt")
        entries = read_entries(directory, {silence, *noises, *listed} if listed else None)
        lexicon = Lexicon.of(entries or {phone: Entry.of([(1.0, (phone,))]) for phone in listed})
        phones = (silence, *sorted({*noises, *listed, *lexicon.symbols} - {silence}))
        if not 1 < len(phones) <= MOST_PHONES:
            remedy = f"give a lexicon.txt or nonsilence_phones.txt with 1 to {MOST_PHONES - 1}"
            raise LipcueError(fault(directory, None, f"{len(phones) - 1} phones", remedy))
        if options.oov and options.oov not in lexicon:
            raise LipcueError(f"the --oov word {options.oov} is not in the lexicon; add it")
        sounds = read_keyed_rows(directory / "ipa.txt") if (directory / "ipa.txt").exists() else {}
        ipa = {
            phone: tuple(symbols(sounds[phone].value if phone in sounds else "")) or (phone,)
            for phone in phones[1:]
        }
        questions = tuple(tuple(row) for _, row in rows_of(directory / "extra_questions.txt"))
        chart = (
            CueChart.read(directory / "chart.txt") if (directory / "chart.txt").exists() else None
        )
        language = next(iter(_listed(directory / "language.txt")), None)
        return cls(phones, lexicon, ipa, questions, chart, options, language)

    def write(self, directory: StrPath) -> None:
        """A lang directory is a complete dict directory, with Kaldi's symbol tables added."""
        files = {
            "optional_silence.txt": self.phones[:1],
            "silence_phones.txt": self.phones[:1],
            "nonsilence_phones.txt": self.phones[1:],
            **entry_files(self.lexicon.entries()),
            "extra_questions.txt": [" ".join(phones) for phones in self.extra_questions],
            "ipa.txt": [" ".join([phone, *sounds]) for phone, sounds in self.ipa.items()],
            "phones.txt": symbol_table(self.phones),
            "words.txt": symbol_table(self.words),
            "lang.json": [json.dumps(vars(self.options))],
        }
        files |= {"chart.txt": self.chart.lines()} if self.chart else {}
        files |= {"language.txt": [self.language]} if self.language else {}
        Path(directory).mkdir(parents=True, exist_ok=True)
        for name, lines in files.items():
            write_lines(Path(directory, name), lines)


LangLike = StrPath | Lang


def as_lang(lang: LangLike) -> Lang:
    return lang if isinstance(lang, Lang) else Lang.read(lang)


def prepare_lang(
    dictionary: StrPath, chart: StrPath | None = FRENCH, options: LangOptions = LangOptions()
) -> Lang:
    """From a Kaldi dict directory. `chart`, a name or a file, is for one that has none."""
    lang = Lang.read_dict(Path(dictionary), options)
    if lang.chart is None and chart is not None:
        return replace(lang, chart=CueChart.read(chart_file(chart)).in_symbols(lang.ipa))
    return lang


def symbol_table(names: Iterable[str]) -> list[str]:
    return [f"{name} {label}" for label, name in enumerate(["<eps>", *names])]


def _listed(path: Path) -> list[str]:
    return [phone for _, row in rows_of(path) for phone in row]
