"""Decode directories: the hypotheses, and their score if there are references."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from lipcue.core.files import write_lines
from lipcue.data.ctm import Segment, ctm_lines
from lipcue.data.tables import write_text
from lipcue.evaluate.confidences import confidence_figures
from lipcue.evaluate.scoring import Score
from lipcue.evaluate.summary import write_scored
from lipcue.evaluate.words import sentence_lines, word_figures
from lipcue.hmm.confidence import Calibration
from lipcue.lang.lang import Lang
from lipcue.system.reading import Reading, Units


@dataclass(frozen=True)
class Decoded:
    hypotheses: Mapping[str, Sequence[str]]
    lang: Lang | None  # if they are its words
    segments: Mapping[str, Sequence[Segment]] = field(default_factory=dict)
    misfits: Collection[str] = ()  # that `transcribe` would refuse; they are scored all the same

    @classmethod
    def of(
        cls, readings: Mapping[str, Reading], units: Units, lang: Lang, calibration: Calibration
    ) -> Self:
        return cls(
            {key: reading.labels(units) for key, reading in readings.items()},
            lang if units == "words" else None,
            {key: reading.segments(units, calibration) for key, reading in readings.items()},
            [key for key, reading in readings.items() if not reading.fits(calibration)],
        )

    def write(
        self, directory: Path, references: Mapping[str, Sequence[str]] | None
    ) -> dict[str, Any]:
        """Returns its `score.json`, if any."""
        directory.mkdir(exist_ok=True)
        language = self.lang if self.lang and self.lang.language else None
        if language:
            write_lines(directory / "sentences.txt", sentence_lines(self.hypotheses, language))
        if self.segments:
            lines = (line for item in self.segments.items() for line in ctm_lines(*item))
            write_lines(directory / "hyp.ctm", lines)
            write_lines(directory / "misfits.txt", self.misfits)
        if references is None:
            write_text(directory / "hyp.txt", self.hypotheses)
            return {}
        score = Score.of(references, self.hypotheses)
        figures: dict[str, Any] = word_figures(score, language) if language else {}
        if self.segments:
            figures |= confidence_figures(references, self.segments)
            figures["misfits"] = len(self.misfits)
        return write_scored(directory, score, **figures)
