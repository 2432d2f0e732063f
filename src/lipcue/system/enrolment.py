"""Adapts a model to one speaker, and keeps the result only if held-out sentences show a gain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from lipcue.evaluate.scoring import Score
from lipcue.evaluate.significance import FEWEST_SENTENCES, compare
from lipcue.evaluate.summary import figures
from lipcue.hmm.confidence import Calibration
from lipcue.jobs.workers import Workers
from lipcue.system.adaptation import MIN_SENTENCE_COUNT, Adapting
from lipcue.system.calibration import Judged, calibrated, said_in
from lipcue.system.cross_validation import (
    FoldOptions,
    decode_utterances,
    held_out_readings,
    references_of,
)
from lipcue.system.model import Model
from lipcue.system.reading import Reading, Units

_FOLD_OPTIONS = FoldOptions(folds=4, networks=2)
# Two-sided. The folds use fewer sentences and networks than the final model, and so understate
# the gain; a stricter level would reject most enrolments on ten sentences.
_MAX_GAIN_P_VALUE = 0.3
_UNCHANGED = "The new model is an unchanged copy of the original."

References = Mapping[str, Mapping[Units, Sequence[str]]]  # by utterance id


class EnrolmentOutcome(Enum):
    """Unless it is `ADAPTED`, the enrolment's model is the parent."""

    ADAPTED = auto()
    NO_GAIN = auto()
    TOO_FEW_SENTENCES = auto()
    NO_TRANSCRIPTS = auto()


@dataclass(frozen=True)
class Enrolment:
    """The enrolled model, and its accuracy.

    `held_out` scores `model` on the enrolment recordings, by cross-validation if it was adapted.
    `parent_scores` scores the parent on the same recordings. Both are empty with fewer than
    `FEWEST_SENTENCES` distinct sentences.
    """

    model: Model
    outcome: EnrolmentOutcome
    sentence_count: int = 0  # distinct transcripts that were usable
    held_out: dict[Units, Score] = field(default_factory=dict)
    parent_scores: dict[Units, Score] = field(default_factory=dict)
    excluded: dict[str, str] = field(default_factory=dict)  # the reason, by file

    def summary(self) -> str:
        """Return the outcome and the accuracies as text, with a line for each excluded file."""
        exclusions = (f"Left out {name}: {reason}" for name, reason in self.excluded.items())
        return "\n".join([*exclusions, self._format_outcome()])

    def _format_outcome(self) -> str:
        count = self.sentence_count
        if self.outcome is EnrolmentOutcome.NO_TRANSCRIPTS:
            return (
                f"Not enrolled: the recordings have no transcripts. {_UNCHANGED} "
                f"Add the transcripts of {FEWEST_SENTENCES} sentences or more."
            )
        if self.outcome is EnrolmentOutcome.TOO_FEW_SENTENCES:
            return (
                f"Not enrolled: it takes at least {MIN_SENTENCE_COUNT} different sentences to show "
                f"a gain, and the usable recordings have {count}. {_UNCHANGED} "
                f"Record {FEWEST_SENTENCES} or more."
            )
        if self.outcome is EnrolmentOutcome.NO_GAIN:
            accuracy = ""
            if self.held_out:
                accuracy = f" Its accuracy on them: {_format_accuracies(self.held_out)}."
            return (
                f"Not enrolled: adaptation showed no clear gain on {count} sentences, each held "
                f"out in turn. {_UNCHANGED}{accuracy} If it makes too many errors, record more "
                "sentences."
            )
        if not self.held_out:
            return (
                f"Enrolled on {count} sentences, which showed a gain when each was held out in "
                f"turn. Record {FEWEST_SENTENCES} or more for an estimate of the accuracy."
            )
        return (
            f"Accuracy on {count} sentences, each held out in turn: "
            f"{_format_accuracies(self.held_out)}.\n"
            f"Before enrolment, on the same sentences: {_format_accuracies(self.parent_scores)}."
        )


def enrol_speaker(
    parent: Model, adapting: Adapting, utterance_ids: Sequence[str], workers: Workers
) -> Enrolment:
    """Adapt `parent` on `utterance_ids`, unless cross-validation on them shows no gain."""
    data = adapting.data
    sentence_count = adapting.count_sentences(utterance_ids)
    if sentence_count < MIN_SENTENCE_COUNT:
        return Enrolment(parent, EnrolmentOutcome.TOO_FEW_SENTENCES, sentence_count)

    references = _build_references(adapting, utterance_ids)
    # The parent and the folds share one lexicon tree, which the final model does not store.
    with_tree = replace(parent, graph=parent.graph and parent.graph.with_tree())
    parent_results = decode_utterances(with_tree, data, utterance_ids)
    held_out_results = held_out_readings(
        replace(adapting, model=with_tree), _FOLD_OPTIONS, workers, utterance_ids, utterance_ids
    )
    parent_scores = _score_results(parent, parent_results, references)
    held_out_scores = _score_results(parent, held_out_results, references)
    has_gain = _has_gain(parent_scores, held_out_scores)
    if sentence_count < FEWEST_SENTENCES:
        parent_scores, held_out_scores = {}, {}
    if not has_gain:
        outcome = EnrolmentOutcome.NO_GAIN
        return Enrolment(parent, outcome, sentence_count, parent_scores, parent_scores)

    [adapted] = adapting.models("adapt", [list(utterance_ids)], workers)
    examples = [(result, references[name]) for name, result in held_out_results.items()]
    calibration = _fit_calibration(parent, examples, Reading.of_all(parent_results.values()))
    model = replace(adapted, tuned=replace(parent.tuned, calibration=calibration))
    outcome = EnrolmentOutcome.ADAPTED
    return Enrolment(model, outcome, sentence_count, held_out_scores, parent_scores)


def _build_references(adapting: Adapting, utterance_ids: Sequence[str]) -> References:
    """Return each utterance's phones, and its words if the model's graph can output them.

    The parent selects among pronunciations, so the selection cannot favour the adapted model.
    """
    data, lang = adapting.data, adapting.lang
    units, transcripts = references_of(adapting)
    references: dict[str, dict[Units, Sequence[str]]] = {}
    for utterance_id in utterance_ids:
        words = data.words(utterance_id)
        aligned = said_in(adapting.model, lang, data.features(utterance_id), words)
        phones = aligned.get("phones", lang.phones_of(words))
        references[utterance_id] = {"phones": phones, units: transcripts[utterance_id]}
    return references


def _score_results(
    model: Model, results: Mapping[str, Reading], references: References
) -> dict[Units, Score]:
    """Score every utterance of `references`. One that has no result counts as deletions."""

    def score_units(units: Units) -> Score:
        hypotheses = {name: result.labels(units) for name, result in results.items()}
        return Score.of({name: labels[units] for name, labels in references.items()}, hypotheses)

    if "words" not in next(iter(references.values())):
        return {"phones": score_units("phones")}
    if model.vocabulary.words_are_phones:
        return {"phones": score_units("words")}
    return {"words": score_units("words"), "phones": score_units("phones")}


def _has_gain(parent_scores: Mapping[Units, Score], scores: Mapping[Units, Score]) -> bool:
    """Return whether phone accuracy rose by more than noise, and word accuracy did not fall."""
    comparisons = {units: compare(parent_scores[units], scores[units]) for units in scores}
    is_significant = comparisons["phones"].p_value <= _MAX_GAIN_P_VALUE
    return bool(is_significant) and all(comparison.gain >= 0 for comparison in comparisons.values())


def _fit_calibration(
    parent: Model, examples: Sequence[Judged], parent_result: Reading
) -> Calibration:
    """Fit the confidences to held-out `examples`, without making rejection stricter.

    The speaker's thresholds are at most those that `parent` applied to `parent_result`. The
    examples contain no unseen speaker, so the parent's threshold for those is kept, unless the
    features cannot identify speakers and it applies to everyone.
    """
    original, fitted = parent.calibration, calibrated(parent, examples)
    speaker_threshold = min(fitted.least[0], original.least_confidence(parent_result.strangeness))
    _, unseen_threshold = original.least
    if parent.people and parent.people.are_centred:
        unseen_threshold = min(unseen_threshold, fitted.least[1])
    return replace(
        fitted,
        least=(speaker_threshold, unseen_threshold),
        least_rate=min(fitted.least_rate, original.least_rate or fitted.least_rate),
    )


def _format_accuracies(scores: Mapping[Units, Score]) -> str:
    parts = []
    for units, score in scores.items():
        low, high = figures(score)["acc_interval"]
        parts.append(f"{score.total.accuracy:.0f}% of {units} ({low:.0f} to {high:.0f})")
    return ", ".join(parts)
