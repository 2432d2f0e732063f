"""Decodes a dataset, and tunes the search on one."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from lipcue.core.arrays import Ints
from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.core.files import StrPath
from lipcue.core.option_fields import require_in_range
from lipcue.core.parallel import progress, thread_map
from lipcue.core.shipped import located
from lipcue.data.dataset import Dataset, report_skipped
from lipcue.data.streams import Features
from lipcue.data.validate import DataLike, as_dataset
from lipcue.evaluate import tuning
from lipcue.evaluate.words import references_for
from lipcue.hmm.decoder import Decoder, DecodingGraph, SearchOptions
from lipcue.jobs.workers import Job, Workers
from lipcue.system.calibration import Judged, calibrated, judged
from lipcue.system.model import Model, ModelLike, as_model
from lipcue.system.model_files import get_validated_graph_directory
from lipcue.system.reading import Reading, read
from lipcue.system.references import log_graph_coverage, prepare_references

log = logging.getLogger(__name__)
GraphLike = StrPath | DecodingGraph
Hypotheses = dict[str, list[str]]
_MOST_JUDGED = 200  # utterances of dev; a few weights need no more


def decode(
    data: DataLike,
    model: ModelLike,
    graph: GraphLike | None = None,
    options: SearchOptions = SearchOptions(),
    *,
    workers: Workers | None = None,
) -> Hypotheses:
    """Return each utterance's words, and log the graph's coverage of any transcripts.

    An utterance that cannot be decoded is left out, and scores as deletions.
    """
    dataset, model = as_dataset(data), with_a_graph(model, graph)
    assert model.graph
    log_graph_coverage(dataset, model.graph)
    return decode_words(dataset, model, options, workers)


def decode_words(
    data: Dataset, model: Model, options: SearchOptions, workers: Workers | None
) -> Hypotheses:
    """Decode `data` with the graph of `model`, without reading the transcripts."""
    hypotheses = _in_jobs(data, model, options, workers, in_full=False)
    return {key: list(words) for key, words in hypotheses.items()}


def readings_of(
    data: DataLike,
    model: ModelLike,
    options: SearchOptions = SearchOptions(),
    *,
    workers: Workers | None = None,
) -> dict[str, Reading]:
    """The same with phones, times and confidences, which takes about twice as long."""
    return _in_jobs(data, with_a_graph(model, None), options, workers, in_full=True)


def _in_jobs(
    data: DataLike, model: Model, options: SearchOptions, workers: Workers | None, in_full: bool
) -> dict[str, Any]:
    dataset, workers = as_dataset(data), workers or Workers()
    model.require_features(dataset)
    results, skipped = dict[str, Any](), dataset.reasons_skipped()
    given = {"data": dataset, "model": model, "options": options, "in_full": in_full}
    count = workers.job_count(len(dataset.utterances))
    for decoded, failed in workers.jobs("decode", count, _decode_job, (), **given):
        results |= decoded
        skipped |= failed
    report_skipped(skipped, len(results) + len(skipped), workers.work)
    return dict(sorted(results.items()))


def tune(
    dev: DataLike,
    model: ModelLike,
    graph: GraphLike | None = None,
    options: SearchOptions = SearchOptions(),
    *,
    tune_weights: bool = True,
    workers: Workers | None = None,
) -> Model:
    """The model with its graph, the values that make fewest errors, and fitted confidences.

    Values that are given stay fixed.
    """
    dataset, model, workers = as_dataset(dev), with_a_graph(model, graph), workers or Workers()
    model.require_features(dataset)
    require_in_range(options)
    prepare_references(dataset, model, "words")  # raises unless the graph can be scored on them
    count = workers.job_count(len(dataset.utterances))

    def count_errors(name: str, candidates: Sequence[SearchOptions]) -> Ints:
        arguments = {"data": dataset, "model": model, "candidates": candidates}
        return np.hstack(list(workers.jobs(name, count, _tune_job, (), **arguments)))

    assert model.graph
    best = tuning.tune(model.scorer, model.graph, options, count_errors, tune_weights)
    weights = f", stream weights {dict(best.stream_weights)}" if best.stream_weights else ""
    log.info(
        "LM weight %g, insertion penalty %g%s", best.lm_weight, best.insertion_penalty, weights
    )
    tuned = model.with_search(model.graph, SearchOptions().filled_from(best))
    parts = list(workers.jobs("confidences", count, _judge_job, (), data=dataset, model=tuned))
    clean, garbled = ([each for part in parts for each in part[side]] for side in (0, 1))
    calibration = calibrated(tuned, clean, garbled)
    return tuned.with_search(model.graph, replace(tuned.tuned, calibration=calibration))


def with_a_graph(model: ModelLike, graph: GraphLike | None) -> Model:
    """The one that is named, or the model's own, or else a free loop of its words."""
    trained = as_model(model)
    if graph is not None:
        return trained.with_graph(graph)
    if not isinstance(model, Model):
        graph_directory = get_validated_graph_directory(located(model))
        if graph_directory.exists() or not trained.lang:
            return trained.with_graph(graph_directory)
    if trained.graph:
        return trained
    if trained.lang is None:
        raise LipcueError("the model has no graph; give it one from make_graph")
    if not isinstance(model, Model):
        log.warning("%s has no graph, so any word may follow any other", model)
    from lipcue.system.graphs import make_graph

    return trained.with_graph(make_graph(trained.lang, trained))


def decoder_for(model: Model, options: SearchOptions) -> Decoder:
    assert model.graph
    require_in_range(options)
    return Decoder(model.scorer, model.graph, options.filled_from(model.tuned))


def best_words(model: Model, decoder: Decoder, features: Features) -> list[str]:
    [best] = decoder.decode(model.for_scorer(features))
    return model.relabelled(features, best.words, decoder.lang)


def _decode_job(
    job: Job, data: Dataset, model: Model, options: SearchOptions, in_full: bool
) -> tuple[dict[str, Any], dict[str, str]]:
    decoder, hypotheses, skipped = decoder_for(model, options), {}, {}

    def decode_one(key: str) -> None:
        try:
            hypotheses[key] = (read if in_full else best_words)(model, decoder, data.features(key))
        except UtteranceError as error:
            skipped[key] = str(error)

    share = job.share(data.utterances)
    for _ in progress(thread_map(decode_one, share), f"decode.{job.number}", len(share)):
        pass
    return hypotheses, skipped


def _judge_job(job: Job, data: Dataset, model: Model) -> tuple[list[Judged], list[Judged]]:
    keys = data.utterances[:: 1 + len(data.utterances) // _MOST_JUDGED]
    references, clean, garbled = references_for(data, model.vocabulary), [], []
    decoder = decoder_for(model, SearchOptions())
    for place in job.share(range(len(keys))):
        key, others = keys[place], data.readable_features([*keys[place + 1 :], *keys[:place]])
        with suppress(UtteranceError):
            first, *rest = judged(model, decoder, data.features(key), references[key], others)
            clean.append(first)
            garbled += rest
    return clean, garbled


def _tune_job(job: Job, data: Dataset, model: Model, candidates: Sequence[SearchOptions]) -> Ints:
    assert model.graph
    usable = data.usable_features(progress(job.share(data.utterances), "tuning"))
    references = references_for(data, model.graph.lang)
    utterances = ((model.for_scorer(features), references[key]) for key, features in usable)
    return tuning.errors_of(model.scorer, model.graph, candidates, utterances)
