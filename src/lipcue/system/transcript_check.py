"""Detects recordings that do not match their transcripts, with a model and no training.

A model may recognise few of an unseen speaker's phones, so no test uses an absolute score. Each
compares a transcript with an alternative on the same recording: its own phones in another order,
another recording's transcript, a repetition or a truncation. Durations are compared with the
speaker's median.
"""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import LipcueError
from lipcue.core.parallel import thread_map
from lipcue.data.dataset import Dataset
from lipcue.hmm.ctc import log_likelihood
from lipcue.hmm.topology import BLANK
from lipcue.lang.lang import Lang
from lipcue.system.model import Model

log = logging.getLogger(__name__)

_MAX_MISMATCH_FRACTION = 1 / 3
_HMM_FRAME_SECONDS = 0.06  # HMM posteriors are pooled, which gives each phone a minimum duration
_POSTERIOR_SMOOTHING = 0.02  # weight of the uniform distribution; bounds the cost of one error
_PERMUTATION_COUNT = 40
_PERMUTED_BLOCK_PHONE_COUNT = 2
_MAX_SCORED_PHONE_COUNT = 200  # the forward algorithm is quadratic in the utterance's length
_MAX_NEIGHBOUR_DISTANCE = 50  # in utterances, on each side
_RESCORED_CANDIDATE_COUNT = 3
_LEAD_IN_PHONE_COUNT = 2  # raising and lowering the hand take about as long as this many phones

_MIN_MATCH_Z_SCORE = 2.5  # about 98% of unrelated transcripts score less
_MIN_Z_SCORE_DEFICIT = 2.5  # below the score that is expected of this speaker
_MIN_Z_SCORE_RATIO = 1 / 3  # to the same
_UNRELATED_Z_SCORE = 0.5  # a natural phone sequence scores a little above its permutations
_MIN_MEDIAN_MARGIN = 2.5  # above that, divided by the square root of the utterance count
_MAX_REQUIRED_MEDIAN_Z_SCORE = 1.5
_MIN_TESTABLE_PHONE_COUNT = 10
_MIN_OTHER_Z_SCORE = 3.0
_MIN_OTHER_Z_SCORE_MARGIN = 1.5
_LONG_DURATION_RATIO = 1.25
_DECISIVE_LONG_DURATION_RATIO = 1.4
_SHORT_DURATION_RATIO = 0.8
_DECISIVE_SHORT_DURATION_RATIO = 0.6
_RETAINED_FRACTIONS = (0.3, 0.4, 0.5, 0.6, 0.7)  # of a transcript, in a truncated recording


class MismatchReason(Enum):
    """Each value completes a sentence whose subject is the recording."""

    OTHER_TRANSCRIPT = "does not match its transcript, but matches that of {other}"
    NO_MATCH = "does not match its transcript"
    TOO_LONG = "is too long for its transcript; it may contain a second take or another sentence"
    TOO_SHORT = "is too short for its transcript; it may contain only part of the sentence"
    INCOMPLETE = "is incomplete: {detail}"
    OTHER_SPEAKER = (
        "seems to show another person than the other files; "
        "if only the camera differs, pass --check-speaker false"
    )


@dataclass(frozen=True)
class Mismatch:
    """Why one recording is excluded from training."""

    reason: MismatchReason
    matching_id: str = ""  # the utterance whose transcript the recording matches
    quality_warning: str = ""  # the front end's

    def format_reason(self, get_name: Callable[[str], str] = str) -> str:
        """Describe the mismatch. `get_name` maps an utterance id to the name that users know."""
        other = self.matching_id and get_name(self.matching_id)
        return self.reason.value.format(other=other, detail=self.quality_warning)


def find_mismatches(
    model: Model,
    lang: Lang,
    data: Dataset,
    utterance_ids: Sequence[str],
    unpaired_phones: Mapping[str, Sequence[str]] | None = None,
    *,
    check_transcripts: bool = True,
) -> dict[str, Mismatch]:
    """Return the utterances among `utterance_ids` that are incomplete or mismatched.

    `lang` must use the phone set of `model`. `unpaired_phones` holds transcripts that have no
    usable recording, by name; a recording may match one of them. Without `check_transcripts`,
    only the front end's quality warnings count.
    """
    unpaired = {
        name: _encode_phones(phones, lang) for name, phones in (unpaired_phones or {}).items()
    }
    ids_by_speaker = defaultdict(list)
    mismatches: dict[str, Mismatch] = {}
    for utterance_id in utterance_ids:
        features = data.features(utterance_id)
        warnings = [features.doubt, *(span.describe() for span in features.unobserved_spans)]
        if warning := next(filter(None, warnings), ""):
            mismatches[utterance_id] = Mismatch(MismatchReason.INCOMPLETE, quality_warning=warning)
        elif check_transcripts:
            ids_by_speaker[data.speaker(utterance_id)].append(utterance_id)
    for speaker_ids in ids_by_speaker.values():
        utterances = list(thread_map(partial(_score_utterance, model, lang, data), speaker_ids))
        mismatches.update(_find_speaker_mismatches(utterances, unpaired))
    return dict(sorted(mismatches.items()))


def report_mismatches(
    reasons: Mapping[str, str], recording_count: int, hint: str, *, allow_many: bool = False
) -> None:
    """Log `reasons`, which are by recording name.

    Unless `allow_many`, raise `LipcueError` with all of them and `hint` if they exceed
    `_MAX_MISMATCH_FRACTION` of `recording_count`: the cause is then systematic.
    """
    lines = [f"{name}: {reason}" for name, reason in reasons.items()]
    if not allow_many and len(lines) > _MAX_MISMATCH_FRACTION * recording_count:
        message = (
            f"{len(lines)} of {recording_count} recordings cannot be adapted on; correct or remove "
            f"those that are listed below, or, {hint}"
        )
        raise LipcueError("\n  ".join([message, *lines]))
    for line in lines:
        log.warning("not adapting on %s", line)


@dataclass(frozen=True)
class _ScoredUtterance:
    utterance_id: str
    posteriors: Floats  # (frames, phones), smoothed; column BLANK is the blank or silence
    labels: Ints  # the transcript's phone ids
    z_score: float
    seconds_per_phone: float  # of movement
    detections_per_phone: float  # phones on the unconstrained best path, per transcript phone


def _encode_phones(phones: Sequence[str], lang: Lang) -> Ints:
    return np.array([lang.phone_ids[phone] for phone in phones], np.int64)


def _score_utterance(
    model: Model, lang: Lang, data: Dataset, utterance_id: str
) -> _ScoredUtterance:
    scorer, features = model.scorer, data.features(utterance_id)
    normalised = model.placed(features)
    posteriors = scorer.phone_posteriors(normalised.features).astype(np.float64)
    if not scorer.topology.is_ctc:
        step = max(1, round(_HMM_FRAME_SECONDS / scorer.frame_shift))
        posteriors = np.add.reduceat(posteriors, np.arange(0, len(posteriors), step))
        posteriors /= posteriors.sum(axis=1, keepdims=True)
    best_path = posteriors.argmax(axis=1)
    detection_count = np.count_nonzero(
        (np.diff(best_path, prepend=BLANK) != 0) & (best_path != BLANK)
    )
    posteriors += _POSTERIOR_SMOOTHING * (1 / posteriors.shape[1] - posteriors)
    labels = _encode_phones(lang.phones_of(data.words(utterance_id)), lang)
    seconds = normalised.seconds or len(features) * features.frame_shift
    return _ScoredUtterance(
        utterance_id,
        posteriors,
        labels,
        _compute_z_score(posteriors, labels),
        seconds / (len(labels) + _LEAD_IN_PHONE_COUNT),
        (detection_count + _LEAD_IN_PHONE_COUNT) / (len(labels) + _LEAD_IN_PHONE_COUNT),
    )


def _compute_z_score(posteriors: Floats, labels: Ints) -> float:
    """Return the log likelihood of `labels`, standardised over permutations of their blocks.

    The permutations have the same length and phones, so the model's biases cancel, and an
    unrelated transcript scores about 0. So does one that cannot be aligned or permuted.
    """
    if len(labels) > _MAX_SCORED_PHONE_COUNT:
        posteriors = posteriors[: len(posteriors) * _MAX_SCORED_PHONE_COUNT // len(labels)]
        labels = labels[:_MAX_SCORED_PHONE_COUNT]
    block_indices = np.arange(len(labels)) // _PERMUTED_BLOCK_PHONE_COUNT
    sort_keys = np.random.default_rng(0).random((_PERMUTATION_COUNT, len(labels)))
    orders = np.argsort(sort_keys[:, block_indices], kind="stable")
    null_scores = np.array([log_likelihood(posteriors, labels[order]) for order in orders])
    null_scores = null_scores[np.isfinite(null_scores)]
    score = log_likelihood(posteriors, labels)
    if not math.isfinite(score) or len(np.unique(null_scores)) < 2:
        return 0.0
    return float((score - null_scores.mean()) / null_scores.std())


def _find_speaker_mismatches(
    utterances: Sequence[_ScoredUtterance], unpaired: Mapping[str, Ints]
) -> Iterator[tuple[str, Mismatch]]:
    median_seconds = np.median([utterance.seconds_per_phone for utterance in utterances])
    median_detections = np.median([utterance.detections_per_phone for utterance in utterances])
    for index, is_unmatched in enumerate(_detect_low_scores(utterances)):
        utterance = utterances[index]
        first = max(index - _MAX_NEIGHBOUR_DISTANCE, 0)
        neighbours = utterances[first : index + _MAX_NEIGHBOUR_DISTANCE + 1]
        candidates = {**unpaired, **{other.utterance_id: other.labels for other in neighbours}}
        duration_ratio = utterance.seconds_per_phone / median_seconds
        detection_ratio = utterance.detections_per_phone / median_detections
        if matching_id := _find_better_transcript(utterance, candidates):
            yield utterance.utterance_id, Mismatch(MismatchReason.OTHER_TRANSCRIPT, matching_id)
        elif _is_too_long(utterance, duration_ratio, detection_ratio):
            yield utterance.utterance_id, Mismatch(MismatchReason.TOO_LONG)
        elif _is_too_short(utterance, duration_ratio, detection_ratio):
            yield utterance.utterance_id, Mismatch(MismatchReason.TOO_SHORT)
        elif is_unmatched:
            yield utterance.utterance_id, Mismatch(MismatchReason.NO_MATCH)


def _detect_low_scores(utterances: Sequence[_ScoredUtterance]) -> list[bool]:
    """Return whether each z-score is too low for this speaker and the transcript's length.

    The z-score of a correct transcript grows with the square root of its length. If the median
    z-score is that of unrelated transcripts, only the absolute threshold applies.
    """
    z_scores = np.array([utterance.z_score for utterance in utterances])
    lengths = np.clip(
        [len(utterance.labels) for utterance in utterances], 1, _MAX_SCORED_PHONE_COUNT
    )
    is_testable = lengths >= _MIN_TESTABLE_PHONE_COUNT
    is_low = is_testable & (z_scores < _MIN_MATCH_Z_SCORE)
    if not is_low.any():
        return [False] * len(utterances)
    required_median = _UNRELATED_Z_SCORE + _MIN_MEDIAN_MARGIN / math.sqrt(is_testable.sum())
    if np.median(z_scores[is_testable]) >= min(required_median, _MAX_REQUIRED_MEDIAN_Z_SCORE):
        expected = np.median(z_scores / np.sqrt(lengths)) * np.sqrt(lengths)
        is_low &= z_scores < np.minimum(
            _MIN_Z_SCORE_RATIO * expected, expected - _MIN_Z_SCORE_DEFICIT
        )
    return list(map(bool, is_low))


def _find_better_transcript(utterance: _ScoredUtterance, candidates: Mapping[str, Ints]) -> str:
    """Return the name of a candidate that fits clearly better than the transcript, or ""."""
    posteriors = utterance.posteriors
    if len(utterance.labels) > _MAX_SCORED_PHONE_COUNT:
        return ""
    transcript_score = log_likelihood(posteriors, utterance.labels)
    scores = {
        name: score
        for name, labels in candidates.items()
        if (score := log_likelihood(posteriors, labels)) > transcript_score
    }
    best_names = sorted(scores, key=lambda name: -scores[name])[:_RESCORED_CANDIDATE_COUNT]
    z_scores = {name: _compute_z_score(posteriors, candidates[name]) for name in best_names}
    threshold = max(_MIN_OTHER_Z_SCORE, utterance.z_score + _MIN_OTHER_Z_SCORE_MARGIN)
    return max(
        (name for name in z_scores if z_scores[name] > threshold),
        key=z_scores.__getitem__,
        default="",
    )


def _is_too_long(
    utterance: _ScoredUtterance, duration_ratio: float, detection_ratio: float
) -> bool:
    """Return whether the recording has a second take, a false start or another sentence.

    The ratios are relative to the speaker's medians. A slow take has a high `duration_ratio`
    alone.
    """
    is_long = min(duration_ratio, detection_ratio) > _LONG_DURATION_RATIO
    if is_long and math.sqrt(duration_ratio * detection_ratio) > _DECISIVE_LONG_DURATION_RATIO:
        return True
    labels = utterance.labels
    repetitions = [np.tile(labels, 2), np.append(labels[: len(labels) // 2], labels)]
    return _has_better_variant(utterance, repetitions, is_long)


def _is_too_short(
    utterance: _ScoredUtterance, duration_ratio: float, detection_ratio: float
) -> bool:
    """Return whether the recording lacks the start or the end of its transcript."""
    if max(duration_ratio, detection_ratio) < _DECISIVE_SHORT_DURATION_RATIO:
        return True
    labels = utterance.labels
    counts = [math.ceil(fraction * len(labels)) for fraction in _RETAINED_FRACTIONS]
    truncations = [part for count in counts for part in (labels[:count], labels[-count:])]
    return _has_better_variant(utterance, truncations, duration_ratio < _SHORT_DURATION_RATIO)


def _has_better_variant(
    utterance: _ScoredUtterance, variants: Sequence[Ints], has_unusual_duration: bool
) -> bool:
    """Return whether one of `variants` is more likely than the transcript.

    Likelihood alone depends on the model's bias towards insertions or deletions. Unless
    `has_unusual_duration`, the variant must therefore have a clearly higher z-score too.
    """
    posteriors, labels = utterance.posteriors, utterance.labels
    if len(labels) > _MAX_SCORED_PHONE_COUNT:
        return False
    scores = [log_likelihood(posteriors, variant) for variant in variants]
    if max(scores) <= log_likelihood(posteriors, labels):
        return False
    if has_unusual_duration:
        return True
    threshold = max(_MIN_OTHER_Z_SCORE, utterance.z_score + _MIN_OTHER_Z_SCORE_MARGIN)
    return _compute_z_score(posteriors, variants[int(np.argmax(scores))]) > threshold
