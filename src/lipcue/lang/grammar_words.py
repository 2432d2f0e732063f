"""Extends a lexicon with the words of a grammar."""

import logging
from dataclasses import replace
from pathlib import Path

from lipcue.lang.grammar import read_grammar_words, validate_grammar_words
from lipcue.lang.lang import Lang
from lipcue.lang.language import language_named
from lipcue.lang.lexicon import Lexicon

log = logging.getLogger(__name__)


def add_grammar_words(lang: Lang, grammar: Path) -> Lang:
    """Return `lang` with the words of `grammar` that it lacks, pronounced in its own phones.

    Raises `LipcueError` that lists every word that cannot be pronounced.
    """
    from lipcue.lang.vocabulary import pronouncer_for  # it imports the slow text modules

    line_numbers = read_grammar_words(grammar)
    missing_words = {word for word in line_numbers if word not in lang.lexicon}
    if missing_words and lang.language:
        language = language_named(lang.language)
        pronouncer = pronouncer_for(lang, language, None)
        # Transcripts are in lower case, so a word with capitals would be scored as an error.
        new_words = {language.headword(word) for word in missing_words}.difference(lang.words)
        entries = pronouncer.entries(pronouncer.words(new_words), language.chances(), lang.ipa)
        log.info("added %d words of %s to the lexicon", len(entries), grammar)
        lang = replace(lang, lexicon=Lexicon.of(lang.lexicon.entries() | entries))
    hint = "correct it, or give it a pronunciation in the corpus's lexicon.txt"
    validate_grammar_words(grammar, line_numbers, lang.lexicon, hint)
    return lang
