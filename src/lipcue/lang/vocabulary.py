"""Makes the lexicon of an open vocabulary, in the phones of a model."""

import logging
from collections.abc import Collection, Container, Mapping
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import StrPath
from lipcue.data.transcripts import TranscriptsLike, as_transcripts
from lipcue.lang import espeak
from lipcue.lang.alphabet import Alphabet
from lipcue.lang.chart import CHARTS, CueChart
from lipcue.lang.compounds import SPACE_MARK, CompoundIndex
from lipcue.lang.coverage import MIN_COVERAGE_FRACTION, check_coverage
from lipcue.lang.lang import Lang, LangLike, as_lang
from lipcue.lang.language import (
    Language,
    chart_for,
    has_final_acute,
    language_named,
    remove_diacritics,
)
from lipcue.lang.lexicon import Entry, Lexicon
from lipcue.lang.phonetics import plain_ipa
from lipcue.lang.pronouncing import Pronouncer
from lipcue.lang.text import TextLike, Usage, as_text
from lipcue.lang.user_lexicon import read_lexicon, read_typed_forms
from lipcue.lang.variation import Chances

log = logging.getLogger(__name__)
VOCABULARY_SIZE = 90_000
_RAREST_UNLISTED = 0.3  # in a million words; any rarer is likelier a misprint than a name
_TEXT_WEIGHT = 3  # against the dictionary's 1
_MIN_MISSPELLING_COUNT_RATIO = 10  # uses of the dictionary's spelling, per use of the wrong one
# A longer word in capitals is from a heading. The limit is lower for a word of the dictionary.
_MAX_ACRONYM_LETTER_COUNT = 6
_MAX_LISTED_ACRONYM_LETTER_COUNT = 4


def make_lexicon(
    text: TextLike,
    lang: LangLike,
    *,
    size: int = VOCABULARY_SIZE,
    lexicon: StrPath | None = None,
    labelled: tuple[TranscriptsLike, TranscriptsLike] | None = None,
) -> Lang:
    """`lang`, with the commonest words of the text and the dictionary, up to `size`.

    It keeps any words that it has. Those of the user's `lexicon` are added, or corrected.
    `labelled` is the same sentences in words and in `lang`'s phones, to learn the variants from.
    """
    text, lang = as_text(text), as_lang(lang)
    language, usage = language_named(text.language), text.usage()
    if lang.language not in (None, language.code):
        raise LipcueError(f"the text is in {language.code}, and the lexicon in {lang.language}")
    pronouncer = pronouncer_for(lang, language, lexicon)
    chances = _learnt(pronouncer, lang, *labelled) if labelled else language.chances()
    lang = with_words(lang, _commonest(usage, language, size), usage, pronouncer, chances)
    # Low coverage is no error where `size`, a deliberate choice, is what limits the lexicon.
    check_coverage(
        {word: word_usage.times for word, word_usage in usage.items()},
        lang.lexicon,
        vocabulary_name="the lexicon",
        text_name=str(text),
        hint="check the text's language, or give its words in a --lexicon",
        min_fraction=MIN_COVERAGE_FRACTION if len(lang.lexicon) < size else 0,
    )
    return lang


def with_words(
    lang: Lang,
    spellings: Collection[str],
    usage: Mapping[str, Usage],
    pronouncer: Pronouncer,
    chances: Chances,
) -> Lang:
    """Adds these and the user's. A lang directory of phones keeps none of its own."""
    kept = lang.lexicon.entries() if lang.language else {}
    corrected = pronouncer.headwords & pronouncer.typed.keys()
    wanted = ({*spellings, *pronouncer.headwords} - kept.keys()) | corrected
    written_forms = {
        word: usage[word].get_name_form(has_word_class=False) or word
        for word in wanted & usage.keys()
    }
    words = pronouncer.words(wanted, written_forms)
    if missing := [word for word in usage if word in wanted and word not in words]:
        needs_espeak = pronouncer.language.uses_espeak and not espeak.is_installed()
        remedy = ", or install espeak-ng" if needs_espeak else ""
        log.warning(
            "no pronunciation for %d words, such as %s; give them in a --lexicon%s",
            *(len(missing), " ".join(missing[:5]), remedy),
        )
    added = pronouncer.entries(words, chances, lang.ipa)
    entries = {
        word: _with_capitals(entry, usage.get(word), kept.get(word, entry).written)
        for word, entry in (kept | added).items()
    }
    for word, form in pronouncer.typed_forms.items():
        # An entry in one letter case says nothing of its capitals.
        if word in entries and (SPACE_MARK in form or not (form.islower() or form.isupper())):
            entries[word] = entries[word]._replace(written=form)
    if not entries:
        raise LipcueError(f"no word can be said in the phones {' '.join(lang.phones)}")
    variants = sum(len(entry.variants) for entry in entries.values())
    log.info("%d words, with %d pronunciations", len(entries), variants)
    options = lang.options if lang.language else replace(lang.options, oov=None)
    code = pronouncer.language.code
    return replace(lang, lexicon=Lexicon.of(entries), options=options, language=code)


def pronouncer_for(lang: Lang, language: Language, lexicon: StrPath | None) -> Pronouncer:
    """The user's lexicon is in `lang`'s symbols if it has no others, and else in IPA or SAMPA."""
    chart = CueChart.read(CHARTS[chart_for(language.code) or "french"])
    own, usual = Alphabet(lang.ipa, chart), Alphabet({}, chart)
    if lexicon is None:
        return Pronouncer(language, own, {})
    for alphabet, known in ((own, lang.ipa), (usual, usual.sounds)):
        typed = read_lexicon(Path(lexicon), alphabet, language)
        strange = {
            word: {
                p for phones in said for p in phones if p not in known and plain_ipa(p) not in known
            }
            for word, said in typed.items()
        }
        rows = list(dropwhile(strange.get, typed))  # a title comes first, and has no phones
        if rows and not any(map(strange.get, rows)) and (alphabet is usual or rows == list(typed)):
            entries = {word: typed[word] for word in rows}
            forms = read_typed_forms(Path(lexicon), alphabet, language)
            return Pronouncer(language, alphabet, entries, has_variants=True, typed_forms=forms)
    word = next(filter(strange.get, rows or typed))
    problem = f"unknown symbol {min(strange[word])!r} in the pronunciation of {word!r}"
    raise LipcueError(fault(lexicon, None, problem, "write IPA, SAMPA or the model's own phones"))


def _commonest(usage: Mapping[str, Usage], language: Language, size: int) -> set[str]:
    """By the text and the dictionary together. In a short text, every word is common."""
    frequencies = language.frequencies()
    millions = sum(each.times for each in usage.values()) / 1e6
    misspellings = _find_misspellings(usage, frequencies)
    for word, each in usage.items():
        is_frequent = each.times / millions >= _RAREST_UNLISTED
        if word in frequencies or (is_frequent and word not in misspellings):
            frequencies[word] = frequencies.get(word, 0) + _TEXT_WEIGHT * each.times / millions
    return set(sorted(frequencies, key=lambda word: (-frequencies[word], word))[:size])


def _find_misspellings(usage: Mapping[str, Usage], listed_words: Container[str]) -> set[str]:
    """Return the words that are a far commoner listed word with wrong accents, such as Etat."""
    words_by_count = sorted(usage, key=lambda word: usage[word].times)
    listed = {remove_diacritics(word): word for word in words_by_count if word in listed_words}
    misspellings = set()
    for word, word_usage in usage.items():
        if word in listed_words or not (correct := listed.get(remove_diacritics(word))):
            continue
        is_name = word_usage.get_name_form(has_word_class=True) and word[1:] != correct[1:]
        is_other_word = is_name or has_final_acute(word) > has_final_acute(correct)
        count_ratio = usage[correct].times / word_usage.times
        if count_ratio >= _MIN_MISSPELLING_COUNT_RATIO and not is_other_word:
            misspellings.add(word)
    return misspellings


def _with_capitals(entry: Entry, usage: Usage | None, written: str) -> Entry:
    form = usage.get_name_form(bool(entry.word_class)) if usage else ""
    if form.isupper() and entry.word_class and len(form) > _MAX_LISTED_ACRONYM_LETTER_COUNT:
        form = ""
    elif form.isupper() and len(form) > _MAX_ACRONYM_LETTER_COUNT:
        form = form.title()
    written = form or written
    return entry if written == entry.written else entry._replace(written=written)


def _learnt(
    pronouncer: Pronouncer, lang: Lang, in_words: TranscriptsLike, in_phones: TranscriptsLike
) -> Chances:
    said, labels = map(as_transcripts, (in_words, in_phones))
    language = pronouncer.language
    sounds = {phone: tuple(map(plain_ipa, own)) for phone, own in lang.ipa.items()}
    compounds = CompoundIndex.from_headwords(pronouncer.headwords, language)
    sentences = [
        (
            compounds.merge_words(language.words_of(language.joined(said[key]))),
            [sounds[phone] for phone in labels[key] if phone in sounds],
        )
        for key in sorted(said.keys() & labels.keys())
    ]
    words = pronouncer.words({word for sentence, _ in sentences for word in sentence})
    chances, used = language.chances().learnt(words, sentences)
    if not used:
        raise LipcueError(
            f"no sentence of {in_words} matches its phones in {in_phones}; "
            "check that they have the same ids, and that the phones are the lang directory's"
        )
    log.info("learnt the variants' chances from %d of %d sentences", used, len(sentences))
    return chances
