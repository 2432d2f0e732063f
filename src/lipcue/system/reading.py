"""One utterance's words and phones, with their times and the evidence for each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.data.ctm import Segment
from lipcue.data.streams import Features
from lipcue.evaluate.scoring import GAP, align
from lipcue.hmm.alignment import Aligned
from lipcue.hmm.confidence import Calibration, Evidence, chances
from lipcue.hmm.decoder import Decoder, Hypothesis
from lipcue.hmm.scorer import Scorer
from lipcue.lang.lang import SILENCE_ID
from lipcue.system.model import Model

Units = Literal["words", "phones"]
_RIVALS = 10  # hypotheses that agreement is judged among
_SUREST, _LEAST_SUPPORT, _MOST_STRAIN = 0.99, -5.0, 5.0
_FORCED = 1.5  # strain; on GRID's dev a sentence has under 1.2, and two read as one have over 1.9


@dataclass(frozen=True)
class Unit:
    segment: Segment
    evidence: Sequence[float]


@dataclass(frozen=True)
class Reading:
    """`words` are the graph's, which may themselves be phones or visemes."""

    words: Sequence[Unit] = ()
    phones: Sequence[Unit] = ()  # those of the words, as the recording shows them
    strangeness: float = 0.0
    seconds: float = 0.0  # of movement; 0 if the model cannot tell
    is_forced: bool = False  # into a closed grammar or vocabulary, against the frames

    @classmethod
    def of_all(cls, readings: Iterable[Self]) -> Self:
        parts = list(readings)
        return cls(
            [word for part in parts for word in part.words],
            [phone for part in parts for phone in part.phones],
            float(np.mean([part.strangeness for part in parts for _ in part.words] or [0])),
            sum(part.seconds for part in parts),
            any(part.is_forced for part in parts),
        )

    def labels(self, units: Units) -> list[str]:
        return [unit.segment.label for unit in getattr(self, units)]

    def evidence(self, units: Units) -> Floats:
        rows = [unit.evidence for unit in getattr(self, units)]
        return np.array(rows).reshape(-1, len(Evidence._fields))

    def confidence(self, calibration: Calibration) -> float:
        """The share of its words that should be right; 1 if it has none."""
        return float(chances(calibration.words, self.evidence("words")).mean()) if self.words else 1

    def fits(self, calibration: Calibration) -> bool:
        is_sure = self.confidence(calibration) >= calibration.least_confidence(self.strangeness)
        return is_sure and not self.misses_much(calibration)

    def misses_much(self, calibration: Calibration) -> bool:
        """Few phones for so much movement. Someone who is known may just be slow."""
        is_sparse = len(self.phones) < calibration.least_rate * self.seconds
        return is_sparse and (self.is_of_a_stranger or self.is_forced)

    @property
    def is_of_a_stranger(self) -> bool:
        return self.strangeness > 0.5

    def segments(self, units: Units, calibration: Calibration) -> list[Segment]:
        confidences = chances(getattr(calibration, units), self.evidence(units)).round(3).tolist()
        segments = (unit.segment for unit in getattr(self, units))
        return [
            Segment(each.label, round(each.start, 3), round(each.end, 3), confidence)
            for each, confidence in zip(segments, confidences, strict=True)
        ]


def read(model: Model, decoder: Decoder, features: Features) -> Reading:
    scorer, lang = decoder.scorer, decoder.lang
    placed, strangeness, novelty, seconds = model.placed(features)
    scores, rescore = scorer.for_search(placed, lang)
    rivals = decoder.search(scores, rescore, _RIVALS)
    # Searching for rivals prunes a little differently, unless rescoring asks for them anyway.
    words = (rivals if rescore else decoder.search(scores, None))[0].words
    if not words:
        return Reading()
    aligned = scorer.align(placed, words, lang, scores=scores)
    phones, supports, strain = _against_the_frames(aligned, scorer, scores)
    agreements = np.clip(_agreements(words, rivals), 1 - _SUREST, _SUREST)
    overall = float(agreements.mean()), float(np.exp(supports).mean()), strain, novelty

    def evidence(word: int, support: float) -> tuple[float, ...]:
        odds = agreements[word] / (1 - agreements[word])
        return tuple(map(float, Evidence(1, np.log(odds), support, *overall)))

    starts = [word.start for word in aligned.words]
    owners = np.searchsorted(starts, [phone.start for phone in phones], "right") - 1
    labels = model.relabeller.labels(placed, aligned.words) if model.relabeller else words
    word_units = [
        Unit(replace(word, label=label), evidence(place, supports[owners == place].mean()))
        for place, (label, word) in enumerate(zip(labels, aligned.words, strict=True))
    ]
    phone_units = list(map(Unit, phones, map(evidence, owners, supports, strict=True), strict=True))
    is_forced = bool(strain > _FORCED) and not decoder.is_language
    return Reading(word_units, phone_units, strangeness, seconds, is_forced)


def _against_the_frames(
    aligned: Aligned, scorer: Scorer, scores: Floats
) -> tuple[list[Segment], Floats, float]:
    """Returns the spoken phones, each one's best log posterior in its frames, and the strain."""
    posteriors, offset = scorer.posteriors_from(scores), aligned.phones[0].start
    spoken, supports, path_score = [], [], 0.0
    for phone in aligned.phones:
        first, stop = (round((t - offset) / scorer.frame_shift) for t in (phone.start, phone.end))
        column = scorer.topology.phones.index(phone.label)
        own = np.log(posteriors[first:stop, column] + 1e-9)
        path_score += own.sum()
        if column != SILENCE_ID:
            spoken.append(phone)
            supports.append(max(own.max(), _LEAST_SUPPORT))
    loss = (np.log(posteriors.max(axis=1)).sum() - path_score) / len(spoken)
    return spoken, np.array(supports, float), min(np.log1p(max(loss, 0)), _MOST_STRAIN)


def _agreements(words: Sequence[str], rivals: Sequence[Hypothesis]) -> Floats:
    """For each word, the posterior probability of the hypotheses that have it too."""
    posteriors = np.exp([rival.score - rivals[0].score for rival in rivals])
    agreement = [
        [said == heard for said, heard in align(words, rival.words) if said != GAP]
        for rival in rivals
    ]
    return np.asarray(posteriors @ np.array(agreement) / posteriors.sum())
