"""Turns transcripts into the words and the lexicon that models are trained on."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from lipcue.core.errors import fault
from lipcue.core.files import symbols, write_lines
from lipcue.corpus.folder import Recording
from lipcue.corpus.language_detection import are_short_words
from lipcue.corpus.options import CorpusOptions
from lipcue.corpus.pairing import Fault
from lipcue.corpus.sentences import Vocabulary, read_sentences
from lipcue.corpus.transcripts import Entry
from lipcue.data.tables import LONGEST_TRANSCRIPT
from lipcue.lang import lexicon as lexicons
from lipcue.lang.alphabet import Alphabet, is_phonetic
from lipcue.lang.chart import CueChart
from lipcue.lang.dict_dir import entry_files
from lipcue.lang.lang import Lang
from lipcue.lang.language import language_named

log = logging.getLogger(__name__)
Texts = dict[Recording, str]
_REMARK = r"\([^()]*\)|\{[^{}]*\}|<[^<>]*>|\*\w[^*]*\*|^#.*\w$"
_IN_SQUARE_BRACKETS = r"|\[[^\[\]]*\]"  # around phones, these are only notation
_TIME_OR_ROW_NUMBER = re.compile(r"\d[:.]\d|\d{7}|\d\t|\t\d|^\d+ ?[.);] |\A1 .*\n2 ", re.MULTILINE)
# Within a French sentence, these are what was said: a time of day, a date, a price or a telephone.
_SPOKEN_NUMBER = re.compile(
    r"\b(?:à|de|vers|dès|avant|après|pour|entre|et|est|était) [012]?\d:[0-5]\d(?![\d:.,]\d)"
    r"|(?<=[^\W\d] )(?:\d\d?\.\d\d\.\d{4}|0\d(?:\.?\d\d){4})(?!\d)"
    r"|(?<=[^\W\d] )-?\d+\.\d+ ?(?:[€$£%°]|(?:euros?|k?[mg]|cm|l)\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Transcribed:
    """Where the transcripts are phones, each phone is a word."""

    text: dict[Recording, list[str]]
    vocabulary: Vocabulary
    are_words: bool
    alphabet: Alphabet
    sources: list[Path]  # the tables that went into it
    faults: list[Fault]

    def pronunciations(self, word: str) -> list[lexicons.Phones]:
        entry = self.vocabulary.entries.get(word)
        return list(entry.variants) if entry else []

    def fewest_phones(self, recording: Recording) -> int:
        words = self.text[recording]
        return sum(min(map(len, self.pronunciations(word)), default=0) for word in words)

    def write_dict(self, directory: Path, recordings: Iterable[Recording], is_cued: bool) -> None:
        """With the words of these recordings, and those that the user listed."""
        words = {word for recording in recordings for word in self.text[recording]}
        entries = {
            word: self.vocabulary.entries[word] for word in {*words, *self.vocabulary.listed}
        }
        said = [(word, phones) for word in sorted(entries) for phones in entries[word].variants]
        used = sorted({phone for _, phones in said for phone in phones})
        ipa = {phone: self.alphabet.sounds.get(phone, (phone,)) for phone in used}
        files: dict[str, Iterable[str]] = {
            "lexicon.txt": (" ".join([word, *phones]) for word, phones in said),
            "ipa.txt": (" ".join([phone, *ipa[phone]]) for phone in used),
        }
        if is_cued:
            files["chart.txt"] = self.alphabet.chart.in_symbols(ipa).lines()
            if self.alphabet.chart == CueChart.read() and all(map(self.alphabet.is_cued, used)):
                files["cueing.txt"] = ["french"]
        if language := self.vocabulary.language:
            files |= entry_files(entries) | {"language.txt": [language]}
        directory.mkdir(exist_ok=True)
        for name, lines in files.items():
            write_lines(directory / name, lines)


def spell(
    entries: Mapping[Recording, Entry],
    options: CorpusOptions,
    lexicon: Path | None,
    ipa: Path | None,
    chart: Path | None,
    model_lang: Lang | None = None,
) -> Transcribed:
    """Parse the transcripts as phones or words. `model_lang` pronounces the words that it has."""
    alphabet = Alphabet.read(ipa, chart)
    texts = {r: _without_marks(entry.text or "", options, alphabet) for r, entry in entries.items()}
    bare = [re.sub(_REMARK, " ", text) for text in texts.values()]
    # Symbols of a corpus's own, such as `ou` and `an`, must not pass for French words.
    may_be_short = lexicon or language_named(options.language or "").has_short_words
    spaced = alphabet.is_spaced(bare) or (alphabet.are_short(bare) and not may_be_short)
    if spaced and options.spelling == "auto" and not is_phonetic(bare):
        spaced = not are_short_words(bare, alphabet, language_named(options.language or "fr"))
    are_words = options.spelling in ("words", "french") or (
        not (spaced or is_phonetic(bare)) and (options.spelling == "auto" or bool(lexicon))
    )
    spaced |= options.spelling == "own"
    faults = list(_doubtful(texts, entries, options, are_words))
    if options.brackets == "drop":
        texts = {recording: _remarks(are_words).sub(" ", text) for recording, text in texts.items()}
    if are_words:
        text, vocabulary = read_sentences(
            texts, options, alphabet, lexicon, bool(chart), model_lang
        )
    else:
        if options.spelling == "auto":
            log.info("reading the transcripts as phones")
        marks = {*options.ignore, options.word_boundary}
        text = {
            recording: [phone for phone in alphabet.phones(each, spaced) if phone not in marks]
            for recording, each in texts.items()
        }
        used = {phone for phones in text.values() for phone in phones}
        vocabulary = Vocabulary({phone: lexicons.Entry.of([(1.0, (phone,))]) for phone in used})
    sources = [file for file in (lexicon if are_words else None, ipa, chart) if file]
    transcribed = Transcribed(text, vocabulary, are_words, alphabet, sources, faults)
    doubted = {recording for each in faults for recording in each.spoilt}
    certain = {recording: entries[recording] for recording in text if recording not in doubted}
    is_own = options.spelling == "own" or (are_words and not options.is_cued)
    faults += _unknown(transcribed, certain, lexicon, is_own)
    return transcribed


def _without_marks(text: str, options: CorpusOptions, alphabet: Alphabet) -> str:
    """Drops silences and the like. A word boundary that is no letter needs no spaces round it."""
    if (boundary := options.word_boundary) and not boundary.isalnum():
        text = text.replace(boundary, " ")
    silences = {silence.lower() for silence in options.silences}

    def kept(found: re.Match[str]) -> str:
        token = "".join(symbols(found[0]))
        is_silence = token.strip('",;').lower() in silences and token not in alphabet.own
        opens_remark = token == "#" and "\n" in text and text[: found.start()][-1:] in "\n"
        is_mark = token in (*options.ignore, boundary) or (is_silence and not opens_remark)
        return "" if is_mark else found[0]

    return re.sub(r"\S+", kept, text).strip()


def _remarks(in_words: bool) -> re.Pattern[str]:
    return re.compile(_REMARK + (_IN_SQUARE_BRACKETS if in_words else ""), re.MULTILINE)


def _doubtful(
    texts: Texts, entries: Mapping[Recording, Entry], options: CorpusOptions, are_words: bool
) -> Iterator[Fault]:
    """What may not have been cued. Among phones, a number is an unknown symbol in any case."""
    takes_numbers = are_words or options.spelling == "own"
    all_numbered = len(texts) > 2 and all(re.match(r"\d+ +\D", text) for text in texts.values())
    for recording, text in texts.items():
        unspoken = _SPOKEN_NUMBER.sub("", text) if are_words else text
        if options.brackets == "ask" and (remark := _remarks(are_words).search(text)):
            problem = f"{remark[0][:40]!r} may be a remark, or may have been cued"
            remedy = "pass --brackets drop or --brackets keep"
        elif (takes_numbers and _TIME_OR_ROW_NUMBER.search(unspoken)) or (
            are_words and all_numbered
        ):
            problem = f"{text[:40]!r} seems to hold times or row numbers"
            remedy = "remove them, head the columns, or write a number that was cued in words"
        elif len(text.split()) > LONGEST_TRANSCRIPT:
            problem, remedy = f"over {LONGEST_TRANSCRIPT:,} symbols", "cut it into sentences"
        else:
            continue
        yield Fault(entries[recording].fault(problem, remedy), [recording])


def _unknown(
    transcribed: Transcribed, entries: Mapping[Recording, Entry], file: Path | None, is_own: bool
) -> Iterator[Fault]:
    users = defaultdict(list)
    for recording, entry in entries.items():
        if not transcribed.text[recording]:
            problem = f"the transcript of {recording.name} is empty"
            yield Fault(entry.fault(problem, "write what was cued, or see --column"), [recording])
        for word in dict.fromkeys(transcribed.text[recording]):
            users[word].append(recording)
    uncued = set()
    for word, recordings in sorted(users.items()):
        entry, more = entries[recordings[0]], len(recordings) - 1
        also = f" (and in {more} more)" if more else ""
        said = transcribed.pronunciations(word)
        strange = sorted(
            {p for phones in said for p in phones if not transcribed.alphabet.is_cued(p)}
        )
        remedy = "correct it, add it to ipa.txt, or see --ignore, --word-boundary and --spelling"
        if not said:
            remedy = f"correct it, or add it to {file or 'a lexicon.txt'}; or see --ignore"
            yield Fault(entry.fault(f"unknown word {word!r}{also}", remedy), recordings)
        elif is_own:
            uncued.update(strange)
        elif strange == [word]:
            yield Fault(entry.fault(f"unknown symbol {word!r}{also}", remedy), recordings)
        elif strange:
            problem = f"unknown symbol {' '.join(strange)!r} in the pronunciation of {word!r}"
            message = fault(file, None, problem, remedy) if file else None
            yield Fault(message or entry.fault(problem, "spell it as it sounds"), recordings)
    if uncued:
        log.warning("with no sound in ipa.txt, these have no cue: %s", " ".join(sorted(uncued)))
