"""Adapts a trained model to new cuers: their offsets, their lead times, and the scorer itself."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.data.dataset import Dataset
from lipcue.data.streams import Features
from lipcue.data.validate import DataLike, as_dataset
from lipcue.features.chain import Chain
from lipcue.features.people import People
from lipcue.features.resync import HAND_STREAMS, Resync
from lipcue.hmm.scorer import Labelled, Scorer
from lipcue.jobs.workers import Job, Workers
from lipcue.lang.lang import Lang, LangLike, as_lang
from lipcue.lang.language import language_named
from lipcue.lang.vocabulary import pronouncer_for, with_words
from lipcue.system.leads import peak_of
from lipcue.system.model import Model, ModelLike, as_whole_model
from lipcue.system.transcript_check import find_mismatches, report_mismatches

log = logging.getLogger(__name__)
MIN_SENTENCE_COUNT = 8  # distinct; on 5, a network gains confidence but no word accuracy
_EXTRA_LEADS = np.arange(-240, 241, 40)  # milliseconds
_SENTENCES_FOR_LEADS = 20
_MOST_SENTENCES = 2000  # they are held in memory; with more, train afresh
_MOST_REPEATS = 4  # of a cuer's sentences, where another cuer has far more


def adapt(
    data: DataLike,
    lang: LangLike,
    model: ModelLike,
    *,
    leads: bool = True,
    check_transcripts: bool = True,
    workers: Workers | None = None,
) -> Model:
    """The new model reads the same features, and keeps the graph and its tuned values.

    A lexicon in other symbols than the model's is respelt, by way of IPA. With
    `check_transcripts`, recordings that do not match their transcripts are not adapted on. With
    fewer than `MIN_SENTENCE_COUNT` distinct sentences, it logs a warning and changes no weight.
    """
    adapting = Adapting.of(as_dataset(data), as_lang(lang), as_whole_model(model), leads)
    training_ids = adapting.select_training_ids(check_transcripts)
    if (sentence_count := adapting.count_sentences(training_ids)) < MIN_SENTENCE_COUNT:
        log.warning(
            "the model is unchanged: adaptation needs %d different sentences, and %s has %d",
            MIN_SENTENCE_COUNT,
            adapting.data,
            sentence_count,
        )
        return replace(adapting.model, lang=adapting.model.lang or adapting.lang)
    [adapted] = adapting.models("adapt", [training_ids], workers or Workers())
    for stream, lead in adapted.adaptation.leads.items() if leads and adapted.adaptation else ():
        log.info("%s: %+d ms of lead beyond the training data's", stream, lead)
    return adapted


@dataclass(frozen=True)
class Adapting:
    data: Dataset
    lang: Lang
    model: Model
    leads: bool

    @classmethod
    def of(cls, data: Dataset, lang: Lang, model: Model, leads: bool) -> Adapting:
        lang = _able_to_say(data, model.respelt(lang))
        if model.chain and (theirs := Chain.of(data)):
            model = replace(model, chain=model.chain.reading_as(theirs.front_end))
        model.require_labelled(data, lang)
        if model.relabeller:
            raise LipcueError("this kind of model cannot be adapted")
        if len(data.utterances) > _MOST_SENTENCES:
            remedy = "take a subset, or train on it"
            raise LipcueError(f"{data} has over {_MOST_SENTENCES} sentences; {remedy}")
        return cls(data, lang, model, leads and bool({*HAND_STREAMS} & {*data.layout.names}))

    def select_training_ids(self, check_transcripts: bool) -> list[str]:
        """Return the usable utterances in which `find_mismatches` finds no error."""
        mismatches = find_mismatches(
            self.model, self.lang, self.data, self.usable_ids, check_transcripts=check_transcripts
        )
        reasons = {name: mismatch.format_reason() for name, mismatch in mismatches.items()}
        hint = "if the transcripts are correct, pass --check-transcripts false"
        report_mismatches(reasons, len(self.usable_ids), hint)
        return [name for name in self.usable_ids if name not in mismatches]

    def count_sentences(self, utterance_ids: Sequence[str]) -> int:
        """Return the number of distinct transcripts among `utterance_ids`."""
        return len({tuple(self.data.words(utterance_id)) for utterance_id in utterance_ids})

    @cached_property
    def unusable_reasons(self) -> dict[str, str]:
        """By utterance id: invalid features, or a duration that the transcript cannot explain."""
        reasons = {}
        for utterance_id in self.data.utterances:
            try:
                self.lang.labelled(self.data, utterance_id)
            except UtteranceError as error:
                log.warning("skipped %s: %s", utterance_id, error)
                reasons[utterance_id] = str(error)
        return reasons

    @cached_property
    def usable_ids(self) -> list[str]:
        """The utterances that are not in `unusable_reasons`. It raises if there are none."""
        usable_ids = [name for name in self.data.utterances if name not in self.unusable_reasons]
        if not usable_ids:
            raise LipcueError(f"{self.data} has no usable utterance")
        return usable_ids

    def models(self, name: str, subsets: Sequence[list[str]], workers: Workers) -> list[Model]:
        """One for each subset of the utterances. Each member of an ensemble takes a job."""
        members, count = self.model.scorer.members(), len(subsets)
        light = replace(self, model=replace(self.model, scorer=members[0], graph=None, lang=None))
        people = [People.of(self.data, keys, pooled=True) for keys in subsets]
        if parent_people := self.model.people:
            people = [
                fitted.with_prior(parent_people, len(subset))
                for fitted, subset in zip(people, subsets, strict=True)
            ]
        given = {"adapting": light, "subsets": subsets, "people": people}
        leads = [self.model.adaptation] * count
        if self.leads:
            leads = list(workers.jobs(f"{name}_leads", count, _leads_job, (), **given))
        parts = workers.jobs(
            name, count * len(members), _adapt_job, (), **given, leads=leads, members=members
        )
        models, start = [], replace(self.model, lang=self.model.lang or self.lang)
        for own, adaptation in zip(people, leads, strict=True):
            first, *others = (next(parts) for _ in members)
            scorer = first.joined(others)
            models.append(replace(start, scorer=scorer, adaptation=adaptation, people=own))
        return models

    def labelled(self, keys: Sequence[str], people: People) -> Labelled:
        data = self.data
        return [(people.as_trained(data.features(k), data.speaker(k)), data.words(k)) for k in keys]


def _able_to_say(data: Dataset, lang: Lang) -> Lang:
    """A language's lexicon may be train's alone. The words added here are never recognised."""
    said = {word for words in data.references().values() for word in words}
    unknown = {word for word in said if not lang.can_say([word])}
    if not (lang.language and unknown):
        return lang
    language = language_named(lang.language)
    return with_words(lang, unknown, {}, pronouncer_for(lang, language, None), language.chances())


def _leads_job(
    job: Job, adapting: Adapting, subsets: Sequence[Sequence[str]], people: Sequence[People]
) -> Resync:
    utterances = adapting.labelled(subsets[job.number - 1], people[job.number - 1])
    return _extra_leads(adapting.model.scorer, utterances, adapting.lang)


def _adapt_job(
    job: Job,
    adapting: Adapting,
    subsets: Sequence[Sequence[str]],
    people: Sequence[People],
    leads: Sequence[Resync | None],
    members: Sequence[Scorer],
) -> Scorer:
    subset, member = divmod(job.number - 1, len(members))
    utterances = adapting.labelled(_balanced(adapting.data, subsets[subset]), people[subset])
    if shift := leads[subset]:
        utterances = [(shift.apply(features), words) for features, words in utterances]
    (scratch := job.scratch / f"member.{job.number}").mkdir(exist_ok=True)
    return members[member].adapted(utterances, adapting.lang, scratch)


def _balanced(data: Dataset, keys: Sequence[str]) -> list[str]:
    counts = Counter(map(data.speaker, keys))
    most = max(counts.values())
    repeats = {speaker: min(most // count, _MOST_REPEATS) for speaker, count in counts.items()}
    return [key for key in keys for _ in range(repeats[data.speaker(key)])]


def _extra_leads(scorer: Scorer, utterances: Labelled, lang: Lang) -> Resync:
    """The further delay of each hand stream under which the transcripts are likeliest."""
    streams = [name for name in HAND_STREAMS if name in scorer.layout.names]
    judge = scorer.recentred([features for features, _ in utterances])

    def fits(leads: Mapping[str, float]) -> list[float]:
        shift, sample = Resync(leads), utterances[:_SENTENCES_FOR_LEADS]
        return [_fit(judge, shift.apply(features), words, lang) for features, words in sample]

    best = dict.fromkeys(streams, 0.0)
    for moved in [streams, *([stream] for stream in streams)]:  # together, and then each alone
        trials = (best | dict.fromkeys(moved, float(lead)) for lead in _EXTRA_LEADS)
        table = np.array(list(map(fits, trials)))
        table = table[:, np.isfinite(table).all(axis=0)]  # the sentences that align at every lead
        if table.size:
            best |= dict.fromkeys(moved, round(peak_of(_EXTRA_LEADS, table.sum(axis=1))))
    return Resync(best)


def _fit(scorer: Scorer, features: Features, words: Sequence[str], lang: Lang) -> float:
    with suppress(UtteranceError):
        return scorer.align(features, words, lang).score
    return -np.inf
