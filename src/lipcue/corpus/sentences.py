"""Transcripts that are sentences: their language, their words, and how those are said."""

import logging
from collections.abc import Collection, Container, Mapping
from dataclasses import dataclass
from pathlib import Path

from lipcue.core.errors import LipcueError
from lipcue.corpus.folder import Recording
from lipcue.corpus.language_detection import is_french_text
from lipcue.corpus.options import CorpusOptions
from lipcue.lang import espeak
from lipcue.lang.alphabet import Alphabet
from lipcue.lang.compounds import CompoundIndex
from lipcue.lang.lang import Lang
from lipcue.lang.language import Language, is_french, language_named, likeliest_language
from lipcue.lang.lexicon import Entry
from lipcue.lang.phonetics import Ipa, plain_ipa
from lipcue.lang.pronouncing import Pronouncer
from lipcue.lang.respelling import Respelling
from lipcue.lang.user_lexicon import read_lexicon

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Vocabulary:
    entries: Mapping[str, Entry]
    language: str | None = None
    listed: Collection[str] = ()  # by the user, whether or not a transcript has them


def read_sentences(
    texts: Mapping[Recording, str],
    options: CorpusOptions,
    alphabet: Alphabet,
    file: Path | None,
    has_chart: bool,
    model_lang: Lang | None = None,
) -> tuple[dict[Recording, list[str]], Vocabulary]:
    """Return the words of each text, and their pronunciations.

    These come from `file`, the user's lexicon; else from `model_lang`; else from the language.
    """
    language = _choose_language(texts.values(), options, alphabet, file, model_lang)
    if model_lang and model_lang.language != language.code:
        model_lang = None
    if options.is_cued and language.code and not (is_french(language.code) or has_chart):
        remedy = "put a chart.txt in the corpus"
        raise LipcueError(f"lipcue has no cue chart for {language.code}; {remedy}")
    if not (file or model_lang or language.has_dictionary or espeak.is_installed()):
        raise LipcueError(
            "the transcripts are sentences, which need a lexicon or espeak-ng; "
            "put a lexicon.txt in the corpus, or install espeak-ng"
        )
    log.info("reading the transcripts as words (%s)", language.code or f"those of {file}")
    typed = read_lexicon(file, alphabet, language) if file else {}
    pronouncer = Pronouncer(language, alphabet, typed)
    headwords = {*pronouncer.headwords, *(model_lang.words if model_lang else ())}
    compounds = CompoundIndex.from_headwords(headwords, language)
    text = {
        recording: compounds.merge_words(language.words_of(sentence))
        for recording, sentence in texts.items()
    }
    spoken = {word for words in text.values() for word in words}
    uncued = [
        word
        for word in sorted(pronouncer.headwords - spoken)
        if not all(alphabet.is_cued(phone) for phones in typed.get(word, ()) for phone in phones)
    ]
    if uncued:
        problem = f"left out {len(uncued)} entries with unknown symbols, such as {uncued[0]!r}"
        log.warning("%s: %s", file, problem)
    listed = pronouncer.headwords.difference(uncued)
    model_lexicon, model_ipa = (model_lang.lexicon, model_lang.ipa) if model_lang else ((), {})
    model_words = {word for word in spoken - typed.keys() if word in model_lexicon}
    words = pronouncer.words((spoken | listed) - model_words)
    own = {phone for said in typed.values() for phones in said for phone in phones}
    sites = (site for word in words.values() for each in word.readings for site in each.sites)
    heard = {sound for site in sites for option in site.options for sound in option}
    extra_sounds = {plain_ipa(sounds[0]) for sounds in model_ipa.values()}
    if not language.has_dictionary:
        extra_sounds |= heard
    ipa = _symbols(alphabet, own, extra_sounds - alphabet.cued)
    entries = pronouncer.entries(words, language.chances(), ipa)
    if model_lang:
        model_entries = {word: model_lang.lexicon.entry(word) for word in sorted(model_words)}
        entries |= Respelling(ipa).entries(model_entries, model_ipa)
    return text, Vocabulary(entries, language.code or None, listed & entries.keys())


def _choose_language(
    texts: Collection[str],
    options: CorpusOptions,
    alphabet: Alphabet,
    file: Path | None,
    model_lang: Lang | None,
) -> Language:
    """Return the language of `texts`. One with no code reads only the user's lexicon, `file`."""
    if options.language or options.spelling == "french":
        return language_named(options.language or "fr")
    french, unnamed = language_named("fr"), Language("")
    if file and _has_most_words(french.frequencies(), texts, french):
        return french
    if file and _has_most_words(read_lexicon(file, alphabet, unnamed), texts, unnamed):
        return french if is_french(likeliest_language(texts)) else unnamed
    if is_french_text(texts, model_lang.lexicon if model_lang else ()):
        return french
    raise LipcueError(
        f"the transcripts, such as {max(texts, key=len)[:60]!r}, seem to be "
        "neither French nor phones; name their language with --language (fr, en, or zh for "
        "pinyin), or pass --spelling own if they are symbols of your own"
    )


def _has_most_words(known: Container[str], texts: Collection[str], language: Language) -> bool:
    words = [word for text in texts for word in language.words_of(text)]
    return 2 * sum(word in known for word in words) > len(words)


def _symbols(alphabet: Alphabet, used: Collection[str], uncued: Collection[str]) -> Ipa:
    """The corpus's own symbols, and IPA for each sound that they leave out."""
    ipa = {s: alphabet.sounds.get(s, (s,)) for s in [*sorted(used), *alphabet.own]}
    spelt = {plain_ipa(sound) for sounds in ipa.values() for sound in sounds}
    sounds = {*alphabet.chart.consonants, *alphabet.chart.vowels, *uncued} - ipa.keys()
    rest = sorted(sound for sound in sounds if plain_ipa(sound) not in spelt)
    return ipa | {sound: (sound,) for sound in rest}
