"""Chooses the stream weights, LM weight and insertion penalty that make fewest errors on dev."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import UtteranceError
from lipcue.data.streams import Features
from lipcue.evaluate.scoring import count_errors
from lipcue.hmm.decoder import Decoder, DecodingGraph, SearchOptions
from lipcue.hmm.scorer import Scorer

# Given a round's name and candidates, the errors of each on each utterance.
ErrorCounter = Callable[[str, Sequence[SearchOptions]], Ints]
_LM_FACTORS = (0.4, 0.6, 0.8, 1.0, 1.3, 1.7, 2.3)
_PENALTIES = (-3.0, -2.0, -1.0, 0.0, 1.0, 2.0)
_WEIGHT_FACTORS = (0.6, 1.6)
_UTTERANCES_AT_ONCE = 4


def errors_of(
    scorer: Scorer,
    graph: DecodingGraph,
    candidates: Sequence[SearchOptions],
    utterances: Iterable[tuple[Features, Sequence[str]]],
) -> Ints:
    """Returns (candidates, utterances).

    A decoder holds its own copy of the graph's weights, so only one is kept at a time. The scores
    of a few utterances are kept instead, and shared by candidates with the same stream weights.
    """
    columns = [np.zeros((len(candidates), 0), int)]
    graph = graph.with_tree()
    for batch in itertools.batched(utterances, _UTTERANCES_AT_ONCE, strict=False):
        references, rows = [reference for _, reference in batch], []
        for _, group in itertools.groupby(
            candidates, lambda c: (c.stream_weights, c.blank_penalty)
        ):
            alike = list(group)
            searched = graph.scorer_for(scorer, alike[0])
            scored = (searched.for_search(features, graph.lang) for features, _ in batch)
            scores, rescorers = zip(*scored, strict=True)
            for options in alike:
                errors = partial(_errors, Decoder(scorer, graph, options))
                rows.append(list(map(errors, scores, rescorers, references, strict=True)))
        columns.append(np.array(rows))
    return np.hstack(columns)


def _errors(
    decoder: Decoder,
    scores: Floats,
    rescore: Callable[[Sequence[str]], float] | None,
    reference: Sequence[str],
) -> int:
    try:
        return count_errors(reference, decoder.search(scores, rescore)[0].words)
    except UtteranceError:
        return len(reference)


def tune(
    scorer: Scorer,
    graph: DecodingGraph,
    given: SearchOptions,
    count: ErrorCounter,
    tune_weights: bool,
) -> SearchOptions:
    """Values that `given` sets stay as they are."""
    weighted = scorer.with_weights(given.stream_weights) if given.stream_weights else scorer
    usual = graph.lm_weight_for(weighted)
    lm_weights = [round(usual * factor, 3) for factor in _LM_FACTORS]
    rows = lm_weights if given.lm_weight is None else [given.lm_weight]
    columns = _PENALTIES if given.insertion_penalty is None else [given.insertion_penalty]
    grid = [replace(given, lm_weight=w, insertion_penalty=p) for w in rows for p in columns]
    errors = count("search", grid).sum(axis=1).reshape(len(rows), len(columns))
    # Among equals, as when dev has no errors, stay near the model's own values.
    distance = [abs(np.log(w / usual)) + abs(p) / 3 for w in rows for p in columns]
    best = grid[int(np.lexsort((distance, _smoothed(errors).ravel().round(6)))[0])]
    if not tune_weights or given.stream_weights or sum(map(bool, scorer.weights.values())) < 2:
        return best
    candidates = [best, *(replace(best, stream_weights=w) for w in _reweighted(scorer.weights))]
    return candidates[_clear_winner(count("weights", candidates))]


def _smoothed(errors: Ints) -> Floats:
    """Averages each cell with its neighbours: on a small dev set, a lone minimum is luck."""
    padded = np.pad(errors.astype(float), 1, mode="edge")
    down = (padded[:-2] + 2 * padded[1:-1] + padded[2:]) / 4
    return np.asarray((down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]) / 4)


def _reweighted(weights: Mapping[str, float]) -> Iterable[dict[str, float]]:
    for stream, factor in itertools.product(filter(weights.get, weights), _WEIGHT_FACTORS):
        changed = {**weights, stream: weights[stream] * factor}
        scale = sum(weights.values()) / sum(changed.values())
        yield {name: round(weight * scale, 3) for name, weight in changed.items()}


def _clear_winner(errors: Ints) -> int:
    """The first candidate stays unless another beats it by more than the paired standard error."""
    gains = errors[0] - errors
    margins = gains.sum(axis=1) - np.sqrt((gains**2).sum(axis=1))
    return int(margins.argmax())
