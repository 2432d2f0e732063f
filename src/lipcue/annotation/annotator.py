"""From a recording to its cues."""

import logging
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lipcue.annotation.annotation import Annotation
from lipcue.annotation.hand import fingers_in_photograph
from lipcue.annotation.names import require_readable
from lipcue.annotation.reader import CueReader
from lipcue.annotation.sentences import detect_sentences
from lipcue.annotation.speech import add_transcript
from lipcue.annotation.transcript import Transcript
from lipcue.core.arrays import Floats, plane
from lipcue.core.errors import (
    LipcueError,
    MisfitError,
    UtteranceError,
    fault,
    one_file,
    raise_faults,
)
from lipcue.core.files import StrPath
from lipcue.corpus.corpus import chart_and_language
from lipcue.corpus.folder import Recording as Named
from lipcue.corpus.options import CorpusOptions
from lipcue.corpus.spelling import spell
from lipcue.corpus.transcripts import Entry
from lipcue.data.frames import Clip
from lipcue.data.landmarks import Landmarks, UntimedFiles
from lipcue.data.recordings import Misfit, Recording, RecordingOptions, Side
from lipcue.features.audio import SAMPLE_RATE, has_sound, read_sound
from lipcue.features.front_end import holds_landmarks
from lipcue.lang.chart import FRENCH, CueChart

log = logging.getLogger(__name__)
_LONGEST_TRANSCRIBED = 5000  # cues; pairing them with a transcript takes their square
# Of the transcript's cues. Another sentence's matches a few by chance.
_LEAST_MATCHED, _FEWEST_JUDGED = 0.3, 12
_SLACK = 2.0  # seconds by which a sound file may outlast its recording, or fall short


@dataclass(frozen=True)
class Pose:
    """A hand's shape in a photograph."""

    shape: str
    confidence: float


class Annotator:
    """Reads any person's cues, in any language, from the hand alone.

    for cue in Annotator().annotate("clip.mp4").cues:
        print(cue.shape, cue.position, cue.target)
    """

    def __init__(
        self,
        options: CorpusOptions = CorpusOptions(),
        recordings: RecordingOptions = RecordingOptions(),
        *,
        untimed: UntimedFiles = UntimedFiles(),
        hand_side: Side | None = None,
        reader: StrPath | None = None,
        misfit: Misfit = "refuse",
        ignore_sound: bool = False,
    ) -> None:
        """`options` give the chart and the transcripts' spelling.

        `untimed` and `hand_side`, where specified, override those fields of `recordings`.
        """
        if not options.is_cued:
            raise LipcueError(
                "cues are named by a chart; choose french, mandarin, english or a file"
            )
        self._chart_file, self._options = chart_and_language(options.chart_file, options)
        self.chart = CueChart.read(self._chart_file or FRENCH)
        require_readable(self.chart)
        self._recordings = replace(
            recordings,
            hand_side=hand_side or recordings.hand_side,
            untimed=untimed.with_defaults(recordings.untimed),
        )
        self._reader = CueReader.read(reader)
        self._misfit, self._ignore_sound = misfit, ignore_sound

    def annotate(
        self,
        recording: StrPath | Clip | Landmarks,
        transcript: str | Transcript | None = None,
        sound: StrPath | None = None,
    ) -> Annotation:
        """Return the cues of `recording`, and log each of the result's `warnings`.

        `sound` replaces a video's own soundtrack.
        """
        source = Path(recording) if isinstance(recording, str | os.PathLike) else recording
        script = self._spelt(transcript) if isinstance(transcript, str) else transcript
        chart = script.chart if script else self.chart
        require_readable(chart)
        with one_file(source):
            annotation, sentences = detect_sentences(source, self._recordings, self._reader, chart)
        if script:
            if len(annotation.cues) > _LONGEST_TRANSCRIBED:
                message = (
                    f"over {_LONGEST_TRANSCRIBED:,} cues are too many to pair with a transcript"
                )
                raise UtteranceError(fault(source, None, message, "cut it into shorter files"))
            samples = None
            if not self._ignore_sound:
                samples = _samples(source, Path(sound) if sound else None, annotation.duration)
            annotation = add_transcript(annotation, sentences, script, samples)
            if self._misfit == "refuse":
                _require_fit(annotation, source)
        for warning in annotation.warnings:
            log.warning("%s: %s", source, warning)
        return annotation

    def pose_in(self, photograph: StrPath) -> Pose:
        """Of one hand, which needs no face beside it."""
        from lipcue.video.hand import hands_in_photograph
        from lipcue.video.reader import read_photograph

        with one_file(photograph):
            readings = hands_in_photograph(read_photograph(Path(photograph)))
        if not readings:
            raise UtteranceError(fault(photograph, None, "no hand was found", "show all of it"))
        shape, chance = self._reader.still_shape(fingers_in_photograph(plane(np.array(readings))))
        return Pose(shape, round(chance, 3))

    def _spelt(self, text: str) -> Transcript:
        options, place = self._options, Path("the transcript")
        named = Named(place, "the recording", ())
        entries = {named: Entry(place, None, named.name, text)}
        transcribed = spell(entries, options, options.lexicon, options.ipa, self._chart_file)
        raise_faults([each.message for each in transcribed.faults])
        return Transcript.of_corpus(transcribed, named)


def _samples(source: Recording, sound: Path | None, duration: float) -> Floats | None:
    if sound is None:
        if not isinstance(source, Path) or holds_landmarks(source) or not has_sound(source):
            return None
        return read_sound(source)
    with one_file(sound):
        samples = read_sound(sound)
    if abs(len(samples) / SAMPLE_RATE - duration) > _SLACK:
        problem = f"it lasts {len(samples) / SAMPLE_RATE:.1f} s, and {source} {duration:.1f} s"
        raise UtteranceError(fault(sound, None, problem, "check the pair, and the frame rate"))
    return samples


def _require_fit(annotation: Annotation, source: Recording) -> None:
    syllables = [syllable for syllable in annotation.syllables if not syllable.unobserved_span]
    matched = sum(not each.mismatch for each in syllables)
    if len(syllables) >= _FEWEST_JUDGED and matched < _LEAST_MATCHED * len(syllables):
        problem = f"only {matched} of {len(syllables)} cues are as the transcript has them"
        remedy = "check the transcript and --chart, or pass --misfit keep"
        raise MisfitError(fault(source, None, problem, remedy))
