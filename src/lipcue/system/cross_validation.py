"""Scores adaptation on a small corpus: each fold is read by a model adapted on the rest."""

import logging
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.core.options import POSITIVE
from lipcue.core.parallel import thread_map
from lipcue.data.dataset import Dataset
from lipcue.evaluate.words import references_for
from lipcue.hmm.decoder import SearchOptions
from lipcue.jobs.workers import Workers
from lipcue.system.adaptation import Adapting
from lipcue.system.decoding import decoder_for
from lipcue.system.model import Model
from lipcue.system.reading import Reading, Units, read

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FoldOptions:
    folds: Annotated[int, "how many, at most", POSITIVE] = 5
    by: Annotated[Literal["sentence", "cuer"], "what no fold shares with its training data"] = (
        "sentence"
    )
    cuer: Annotated[str | None, "score only this cuer; the others are always trained on"] = None
    sentences: Annotated[int | None, "adapt on only so many of each fold's others", POSITIVE] = None
    networks: Annotated[int | None, "use only so many of an ensemble, for speed", POSITIVE] = None


def held_out_readings(
    adapting: Adapting,
    options: FoldOptions,
    workers: Workers,
    scored_ids: Sequence[str],
    training_ids: Sequence[str],
) -> dict[str, Reading]:
    """Decode each fold of `scored_ids` with the model adapted on the other `training_ids`.

    It uses the model's own graph and tuned values, and selects nothing on the folds.
    """
    data, model = adapting.data, adapting.model
    if not model.graph:
        raise LipcueError("the model has no graph; give it one with steps/mkgraph.sh")
    folds = _folds(data, scored_ids, options)
    subsets = []
    for fold in folds:
        unseen = {_group(data, key, options) for key in fold}
        others = [key for key in training_ids if _group(data, key, options) not in unseen]
        if not others:
            raise LipcueError(f"no usable utterance is left to adapt on for the fold of {fold[0]}")
        wanted = min(options.sentences or len(others), len(others))
        subsets.append([others[place * len(others) // wanted] for place in range(wanted)])
    first, *rest = model.scorer.members()[: options.networks]
    light = replace(adapting, model=replace(model, scorer=first.joined(rest)))
    graph, results = model.graph.with_tree(), dict[str, Reading]()
    for fold, adapted in zip(folds, light.models("folds", subsets, workers), strict=True):
        results |= decode_utterances(replace(adapted, graph=graph), data, fold)
    return dict(sorted(results.items()))


def decode_utterances(
    model: Model, data: Dataset, utterance_ids: Sequence[str]
) -> dict[str, Reading]:
    """Decode `utterance_ids`. One that fails is logged and omitted, so it scores as deletions."""
    decoder, results = decoder_for(model, SearchOptions()), dict[str, Reading]()

    def decode_utterance(utterance_id: str) -> None:
        try:
            results[utterance_id] = read(model, decoder, data.features(utterance_id))
        except UtteranceError as error:
            log.warning("%s was not decoded, and counts as errors: %s", utterance_id, error)

    list(thread_map(decode_utterance, utterance_ids))
    return dict(sorted(results.items()))


def is_scored(data: Dataset, key: str, options: FoldOptions) -> bool:
    return options.cuer in (None, data.speaker(key))


def references_of(adapting: Adapting) -> tuple[Units, dict[str, list[str]]]:
    """In the words of the model's graph, if the transcripts can be; or else in its phones."""
    data, lang, vocabulary = adapting.data, adapting.lang, adapting.model.vocabulary
    references = data.references()
    words = {word for said in references.values() for word in said}
    are_known = vocabulary.can_say(words) and not vocabulary.language
    if are_known or (lang.language and lang.language == vocabulary.language):
        return "words", references_for(data, vocabulary)
    # A sentence that was skipped may have words that the lexicon lacks.
    known = {key: [w for w in said if lang.can_say([w])] for key, said in references.items()}
    return "phones", {key: list(lang.phones_of(said)) for key, said in known.items()}


def _group(data: Dataset, key: str, options: FoldOptions) -> Hashable:
    return data.speaker(key) if options.by == "cuer" else tuple(data.words(key))


def _folds(data: Dataset, keys: Sequence[str], options: FoldOptions) -> list[list[str]]:
    if not keys:
        cuers = ", ".join(sorted({data.speaker(key) for key in data.utterances}))
        raise LipcueError(f"no cuer named {options.cuer}; choose among {cuers}")
    groups = defaultdict(list)
    for key in keys:
        groups[_group(data, key, options)].append(key)
    count, ordered = min(options.folds, len(groups)), list(groups.values())
    if count < 2:
        raise LipcueError(f"cross-validation by {options.by} takes two folds and two {options.by}s")
    return [[key for group in ordered[fold::count] for key in group] for fold in range(count)]
