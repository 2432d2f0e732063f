"""Builds a decoding graph for a model."""

import logging
from pathlib import Path

import numpy as np

from lipcue.core.errors import LipcueError
from lipcue.core.files import StrPath
from lipcue.evaluate.units import TokenProfile, validate_same_units
from lipcue.hmm.decoder import DecodingGraph
from lipcue.hmm.topology import Topology
from lipcue.hmm.word_scores import CLASS_WEIGHT, WordScores
from lipcue.jobs.workers import Job, Workers
from lipcue.lang.coverage import MIN_COVERAGE_FRACTION, Coverage
from lipcue.lang.lang import Lang, LangLike, as_lang
from lipcue.lang.language_model import LanguageModel
from lipcue.lang.ngram import END, START, UNKNOWN, Ngrams
from lipcue.system.model import ModelLike, as_model

log = logging.getLogger(__name__)
_MOST_EXPANDED = 100_000  # n-grams and pronunciations; more take long to build, and much memory


def make_graph(
    lang: LangLike,
    model: ModelLike,
    *,
    lm: StrPath | LanguageModel | None = None,
    grammar: StrPath | None = None,
    class_weight: float = CLASS_WEIGHT,
    workers: Workers | None = None,
) -> DecodingGraph:
    """From a language model or its files, from a grammar, or else a free loop of the words.

    A lexicon in other phones than the model's is respelt, by way of IPA. It logs the overlap
    of the lexicon and the language model or grammar, and raises `LipcueError` if they do not match.
    """
    if lm and grammar:
        raise LipcueError("give --lm or --grammar, not both")
    lang, trained, workers = as_lang(lang), as_model(model), workers or Workers()
    topology, lang = trained.scorer.topology, trained.respelt(lang)
    lang.require_phones(topology.phones, model)
    given = {
        "lm": (lm.words, lm.classes) if isinstance(lm, LanguageModel) else lm and Path(lm),
        "grammar": grammar and Path(grammar),
        "class_weight": class_weight,
    }
    graph, coverage_summaries = workers.one_job(
        "mkgraph", _graph_job, (), lang=lang, topology=topology, **given
    )
    for summary in coverage_summaries:
        log.info("%s", summary)
    return graph


def _graph_job(
    job: Job,
    lang: Lang,
    topology: Topology,
    lm: Path | tuple[Ngrams, Ngrams | None] | None,
    grammar: Path | None,
    class_weight: float,
) -> tuple[DecodingGraph, list[str]]:
    """Return the graph and its coverage summaries, which the caller logs outside the job's log."""
    from lipcue.hmm import compile_graph

    summaries = []
    if lm:
        model = LanguageModel.read(lm) if isinstance(lm, Path) else LanguageModel(*lm)
        summaries = _check_language_model_coverage(model.words, lang)
        scores = WordScores.of(model, lang, class_weight)
        size = model.words.bounds[-1] + 10 * len(lang.lexicon.probabilities)
        has_unknown = ((scores.shares < 0) & np.isfinite(scores.shares)).any()
        if size > _MOST_EXPANDED or scores.classes or has_unknown or lang.language:
            return DecodingGraph(None, lang, topology, scores), summaries
        words = compile_graph.from_ngrams(model.words, lang)
    elif grammar:
        words = compile_graph.from_grammar(grammar, lang)
    else:
        words = compile_graph.free_loop(lang)
    graph = compile_graph.decoding_graph(words, lang, topology)
    if grammar:  # parsing has rejected any word that the lexicon lacks
        word_count = np.count_nonzero(np.unique(graph.labels))
        summaries = [
            f"the lexicon covers all {word_count:,} words of the grammar, "
            f"which uses {word_count / len(lang.words):.1%} of the lexicon"
        ]
    return DecodingGraph(graph, lang, topology), summaries


def _check_language_model_coverage(ngrams: Ngrams, lang: Lang) -> list[str]:
    """Return summaries of how far each vocabulary covers the other, or raise `LipcueError`.

    Either may be a small subset of the other, so only low coverage in both directions is an error.
    """
    markers = {START, END, UNKNOWN, UNKNOWN.upper()}
    model_words = [word for word in ngrams.vocabulary if word not in markers]
    lexicon_words = [word for word in lang.words if word not in markers]
    by_model = Coverage.from_words(lexicon_words, set(model_words))
    by_lexicon = Coverage.from_words(model_words, set(lexicon_words))
    units = "phones" if lang.words_are_phones else "words"
    summaries = [
        by_model.format_summary("the language model", "the lexicon", units),
        by_lexicon.format_summary("the lexicon", "the language model", units),
    ]
    hint = "train the language model with this lexicon, or check their language and letter case"
    if max(by_model.fraction, by_lexicon.fraction) < MIN_COVERAGE_FRACTION:
        raise LipcueError("; ".join([*summaries, hint]))
    if by_model.missing_words and by_lexicon.missing_words:
        # A large vocabulary of words has every single letter, and so most of a phone set.
        profiles = [
            TokenProfile.from_transcripts([words]) for words in (lexicon_words, model_words)
        ]
        validate_same_units(profiles[0], profiles[1], "the lexicon", "the language model", hint)
    return summaries
