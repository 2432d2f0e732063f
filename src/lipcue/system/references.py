"""A dataset's references in the units that a graph outputs, checked against its vocabulary."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, compress

import numpy as np

from lipcue.core.errors import LipcueError
from lipcue.data.dataset import Dataset, MemoryDataset
from lipcue.data.transcripts import Transcripts
from lipcue.evaluate.units import TokenProfile, Units, validate_same_units
from lipcue.evaluate.words import references_for
from lipcue.hmm.decoder import DecodingGraph
from lipcue.lang.coverage import MIN_COVERAGE_FRACTION, Coverage, check_coverage
from lipcue.lang.lang import SILENCE_ID, Lang
from lipcue.lang.language import language_named
from lipcue.lang.lexicon import Lexicon
from lipcue.lang.writing import as_in_lexicon
from lipcue.system.model import Model

log = logging.getLogger(__name__)
# A phone set is closed, and IPA and SAMPA share about 70% of the running phones of French.
_MIN_PHONE_COVERAGE_FRACTION = 0.8
_MAX_EXAMPLE_COUNT = 10
_WORD_SAMPLE_SIZE = 1000


def prepare_references(data: Dataset, model: Model, units: Units) -> dict[str, list[str]]:
    """Return the transcripts of `data` in `units`, and log their coverage by `model`'s graph.

    Raises `LipcueError` if they cannot be put in those units, or if the coverage is so low that a
    score would measure the mismatch and not the model.
    """
    assert model.graph
    lang, transcripts, data_name = model.vocabulary, data.references(), _format_name(data)
    if units == "words":
        if not _is_in_lexicon(transcripts, lang):
            validate_same_units(
                TokenProfile.from_transcripts(transcripts.values()),
                TokenProfile.from_transcripts([_sample_words(lang)]),
                data_name,
                "the graph's lexicon",
                "use a graph in the transcripts' units, or decode with --units phones",
            )
        references = references_for(data, lang)
        _check_graph_coverage(references, model.graph, data_name)
        return references
    if _has_phone_transcripts(transcripts, lang):
        check_coverage(
            _count_tokens(transcripts),
            lang.phone_ids,
            vocabulary_name="the model's phone set",
            text_name=data_name,
            hint=f"write the transcripts in words, or in its phones: {' '.join(lang.phones[1:])}",
            min_fraction=_MIN_PHONE_COVERAGE_FRACTION,
            units="phones",
        )
        return transcripts
    if lang.words_are_phones and model.lang:
        lang = model.lang  # a phone graph has no words, but the training lexicon may have
    else:
        _check_graph_coverage(references_for(data, lang), model.graph, data_name)
    log.info("the reference phones are the likeliest pronunciations of the transcripts' words")
    return pronounce_transcripts(transcripts, lang)


def log_graph_coverage(data: Dataset, graph: DecodingGraph) -> None:
    """Log the coverage of the transcripts of `data`, if it has any, and never raise for it."""
    if data.has_text:
        references = references_for(data, graph.lang)
        _check_graph_coverage(references, graph, _format_name(data), min_fraction=0)


def pronounce_transcripts(transcripts: Transcripts, lang: Lang) -> dict[str, list[str]]:
    """Return the phones of each word's likeliest pronunciation before the word that follows it.

    The result depends on no recording, acoustic model or hypothesis, so it favours no system. A
    word that the lexicon lacks is pronounced by the rules of `lang.language`. If there are none,
    it raises `LipcueError`: dropping the word would turn its phones into insertions.
    """
    sentences = {key: as_in_lexicon(words, lang) for key, words in transcripts.items()}
    counts = _count_tokens(sentences)
    entries = {word: lang.lexicon.entry(word) for word in counts if word in lang.lexicon}
    if lang.language and (unknown_words := counts.keys() - entries.keys()):
        from lipcue.lang.vocabulary import pronouncer_for

        language = language_named(lang.language)
        pronouncer = pronouncer_for(lang, language, None)
        entries |= pronouncer.entries(pronouncer.words(unknown_words), language.chances(), lang.ipa)
    if missing_words := Coverage.from_words(counts, entries).missing_words:
        raise LipcueError(
            f"cannot score phones: {len(missing_words)} reference words have no pronunciation, "
            f"such as {' '.join(missing_words[:_MAX_EXAMPLE_COUNT])}; add them to the lexicon, or "
            "give transcripts in phones"
        )
    extended_lang = replace(lang, lexicon=Lexicon.of(entries)) if entries else lang
    return {key: list(extended_lang.phones_of(words)) for key, words in sentences.items()}


def _has_phone_transcripts(transcripts: Transcripts, lang: Lang) -> bool:
    """Return whether `transcripts` are in phones. Letter names, though short, are words."""
    if _count_tokens(transcripts).keys() <= lang.phone_ids.keys():
        return True
    has_phone_symbols = TokenProfile.from_transcripts(transcripts.values()).units == "phones"
    return has_phone_symbols and not _is_in_lexicon(transcripts, lang)


def _sample_words(lang: Lang) -> list[str]:
    """Return the most frequent words of `lang`, or a regular sample if it has no frequencies."""
    frequencies = lang.lexicon.frequencies
    if not frequencies.any():
        return lang.words[:: 1 + len(lang.words) // _WORD_SAMPLE_SIZE]
    return [lang.words[index] for index in np.argsort(-frequencies)[:_WORD_SAMPLE_SIZE]]


def _is_in_lexicon(transcripts: Transcripts, lang: Lang) -> bool:
    return all(word in lang.lexicon for word in _count_tokens(transcripts))


def _check_graph_coverage(
    references: Transcripts, graph: DecodingGraph, data_name: str, min_fraction: float | None = None
) -> None:
    """Check the coverage by the lexicon, and by the language model or grammar if that is lower."""
    lang, counts = graph.lang, _count_tokens(references)
    del counts[lang.phones[SILENCE_ID]]
    units = "phones" if lang.words_are_phones else "words"
    if min_fraction is None:
        min_fraction = _MIN_PHONE_COVERAGE_FRACTION if units == "phones" else MIN_COVERAGE_FRACTION
    check_coverage(
        counts,
        lang.lexicon,
        vocabulary_name="the lexicon",
        text_name=data_name,
        hint="use a lexicon with the transcripts' language, symbols and letter case",
        min_fraction=min_fraction,
        units=units,
    )
    modelled_words = counts.keys() & _list_modelled_words(graph)
    if any(word in lang.lexicon and word not in modelled_words for word in counts):
        check_coverage(
            counts,
            modelled_words,
            vocabulary_name="the language model or grammar",
            text_name=data_name,
            hint="build the graph from one that has the transcripts' words",
            min_fraction=min(min_fraction, MIN_COVERAGE_FRACTION),
            units=units,
        )


def _list_modelled_words(graph: DecodingGraph) -> Iterable[str]:
    """Return the lexicon's words that the graph outputs, other than as a share of `<unk>`."""
    words = graph.lang.words
    if graph.word_scores:
        return compress(words, (graph.word_scores.shares[1:] == 0).tolist())
    assert graph.graph
    return compress(words, np.bincount(graph.graph.labels, minlength=len(words) + 1)[1:].tolist())


def _count_tokens(transcripts: Transcripts) -> Counter[str]:
    return Counter(chain.from_iterable(transcripts.values()))


def _format_name(data: Dataset) -> str:
    return "the transcripts" if isinstance(data, MemoryDataset) else str(data)
