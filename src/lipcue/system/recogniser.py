"""From a recording to its transcript, by the same chain and search as a recipe's decode."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from lipcue.core.arrays import Floats, Image
from lipcue.core.errors import LipcueError, MisfitError, UtteranceError, one_file, reject_url
from lipcue.core.files import StrPath, symbols
from lipcue.data.ctm import UNRECOGNISED_LABEL, Segment
from lipcue.data.frames import Clip, Frame
from lipcue.data.landmarks import Landmarks
from lipcue.data.recordings import Misfit, Recording, RecordingOptions
from lipcue.data.streams import LONGEST_UTTERANCE, Features, unusable
from lipcue.data.tables import id_from_name
from lipcue.data.unobserved_spans import UnobservedSpan, mark_unobserved_spans
from lipcue.features.chain import Chain
from lipcue.features.front_end import Gap
from lipcue.features.resync import Resync
from lipcue.hmm.alignment import Aligned
from lipcue.hmm.decoder import SearchOptions
from lipcue.lang.writing import as_in_lexicon, as_written, segments_as_written
from lipcue.system.decoding import GraphLike, decoder_for, with_a_graph
from lipcue.system.misfit import Heard, misfit_of
from lipcue.system.model import ModelLike
from lipcue.system.reading import Units, read

Input = StrPath | Clip | Iterable[Frame | Image] | Landmarks | Features
# What it may cost to take a sentence under way for whole. More shows words sooner, and flickers.
_GUESSED_END = 6.0
_UNCERTAIN_SENTENCE = "the hand or the lips move, but no words are certain enough to print"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Posteriors:
    """The probability of each phone in each frame. NumPy takes it for its `probabilities`."""

    phones: tuple[str, ...]  # the first is silence, or a CTC network's blank
    times: Floats  # (frames,) seconds in the recording
    probabilities: Floats  # (frames, phones); each row sums to 1

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.probabilities, dtype, copy=copy)


class Recogniser:
    """A model, ready to use on a file, frames, landmarks or streams.

    recogniser = Recogniser("exp/best")
    for word in recogniser.transcribe("clip.mp4"):
        print(word.label, word.start, word.end, word.confidence)
    """

    def __init__(
        self,
        model: ModelLike,
        graph: GraphLike | None = None,
        options: SearchOptions | None = None,
        speaker: str | None = None,
        recordings: RecordingOptions | None = None,
        *,
        units: Units | None = None,
        misfit: Misfit = "refuse",
    ) -> None:
        """`units` are by default whatever the graph has, in its own symbols. Phones are IPA."""
        self.model, self._speaker = with_a_graph(model, graph), speaker
        self.recordings = recordings or RecordingOptions()
        shifts = [link for link in self.model.chain.links if isinstance(link, Resync)]
        self._cuers = {name.casefold(): name for shift in shifts for name in shift.speaker_leads}
        if speaker and self._cuers and speaker not in self._cuers.values():
            raise LipcueError(
                f"no cuer named {speaker}; choose among {', '.join(self._cuers.values())}"
            )
        if units not in (None, *get_args(Units)) or misfit not in get_args(Misfit):
            raise LipcueError("units are words or phones, and misfit is refuse or keep")
        if units == "words" and self.model.vocabulary.words_are_phones:
            raise LipcueError(
                "this model's graph has no words; docs/words.md shows how to add them"
            )
        self._units, self._misfit = units, misfit
        self.decoder = decoder_for(self.model, options or SearchOptions())
        self._calibration = replace(self.model, tuned=self.decoder.options).calibration

    def symbols(self, recording: Input) -> list[str]:
        """The words or phones alone."""
        return [segment.label for segment in self.transcribe(recording)]

    def transcribe(self, recording: Input) -> list[Segment]:
        """Return the words or phones, with their times in seconds and their confidences.

        A span that was not observed, and a rejected sentence among accepted ones, is labelled
        `[?]`, and its cause is logged as a warning.

        Raises:
            MisfitError: The model does not fit the recording as a whole.
            UtteranceError: No sentence of the recording could be measured.
        """
        sentences, spans = list[Heard](), list[UnobservedSpan]()
        for piece in self._pieces(recording):
            if isinstance(piece, UnobservedSpan):
                spans.append(piece)
            else:
                sentences.append(self._heard(piece))
        if sentences and not any(sentence.reading for sentence in sentences):
            raise UtteranceError(sentences[0].doubt)
        if reason := self.misfit_of(sentences):
            raise MisfitError(reason)
        segments = []
        for sentence in sentences:
            reason = self.misfit_of([sentence])
            if warning := sentence.doubt or (reason and _UNCERTAIN_SENTENCE):
                times = f"from {sentence.start:.1f} s to {sentence.end:.1f} s"
                _log_warning(recording, f"{times}, {warning}")
            segments += self.to_read(sentence, reason)
        return mark_unobserved_spans(segments, spans)

    def features(self, recording: Input) -> Features:
        """Return the model's features of a recording of up to 15 minutes, with their warnings."""
        features, *_ = list(self._pieces(recording, whole=True))
        assert isinstance(features, Features)
        return features

    def posteriors(self, recording: Input) -> Posteriors:
        """From the streams alone, with no lexicon or language model."""
        scorer = self.decoder.scorer.with_blank_penalty(0)
        times, parts = [np.zeros(0)], [np.zeros((0, len(scorer.topology.phones)), np.float32)]
        for piece in (p for p in self._pieces(recording) if isinstance(p, Features)):
            parts.append(scorer.phone_posteriors(self.model.for_scorer(piece)))
            times.append(piece.offset + scorer.frame_shift * np.arange(len(parts[-1])))
        return Posteriors(scorer.topology.phones, np.concatenate(times), np.concatenate(parts))

    def align(self, recording: Input, transcript: str | Sequence[str]) -> Aligned:
        """When each of these words, and each of their phones, was said."""
        from lipcue.system.aligning import require_plausible

        lang = self.decoder.lang
        words = symbols(transcript if isinstance(transcript, str) else " ".join(transcript))
        words = as_in_lexicon(words, lang)
        if not lang.options.oov and (unknown := [w for w in words if w not in lang.lexicon]):
            raise LipcueError(f"{unknown[0]} is not in the model's lexicon; correct the transcript")
        aligned = self.model.align(self.features(recording), words, lang)
        require_plausible(aligned, lang)
        return aligned

    def duration(self, recording: Input) -> float:
        """The time at which the recording ends, in seconds."""
        if isinstance(recording, Features):
            return recording.offset + len(recording) * recording.frame_shift
        source = self._as_recording(recording)
        with one_file(source):
            return self.model.chain.front_end.duration(source, self.recordings)

    def hear(self, sentence: Features | Gap) -> Heard:
        """Takes one sentence from the front end."""
        return self._heard(self._through_the_chain(sentence, self._speaker))

    def so_far(self, sentence: Features) -> list[str]:
        """The same for one that is under way: its best words, which later frames may change."""
        features = self._checked(self.model.chain.transformed(sentence, self._speaker))
        decoding, lang = self.decoder.start(), self.decoder.lang
        decoding.accept(self.decoder.scorer.scores(self.model.for_scorer(features)))
        words = decoding.finish(_GUESSED_END)
        if self._units == "phones":
            return [self._in_ipa(phone) for phone in lang.phones_of(words)]
        return as_written(words, lang)

    def misfit_of(self, sentences: Sequence[Heard]) -> str:
        """Why these are refused, if they are."""
        return misfit_of(sentences, self._calibration) if self._misfit == "refuse" else ""

    def to_read(self, sentence: Heard, misfit: str = "") -> list[Segment]:
        lang, calibration, reading = self.decoder.lang, self._calibration, sentence.reading
        if misfit or not reading:
            return [
                Segment(UNRECOGNISED_LABEL, round(sentence.start, 3), round(sentence.end, 3), 0.0)
            ]
        if self._units != "phones":
            return segments_as_written(reading.segments("words", calibration), lang)
        # Where the graph's words are phones, those have the better confidences and the last labels.
        phones = reading.segments("words" if lang.words_are_phones else "phones", calibration)
        return [replace(each, label=self._in_ipa(each.label)) for each in phones]

    def _in_ipa(self, phone: str) -> str:
        return self.decoder.lang.ipa.get(phone, (phone,))[0]

    def _heard(self, piece: Features | Gap) -> Heard:
        if isinstance(piece, Gap):
            return Heard(piece.start, piece.end, None, piece.doubt)
        end = piece.offset + len(piece) * piece.frame_shift
        try:
            return Heard(piece.offset, end, read(self.model, self.decoder, piece), piece.doubt)
        except UtteranceError as error:  # as when it is too short for the grammar
            return Heard(piece.offset, end, None, str(error))

    def _through_the_chain(self, piece: Features | Gap, speaker: str | None) -> Features | Gap:
        if isinstance(piece, Gap):
            return piece
        return self._checked(self.model.chain.transformed(piece, speaker))

    def _pieces(
        self, recording: Input, whole: bool = False
    ) -> Iterator[Features | Gap | UnobservedSpan]:
        """Yield the model's features of each sentence, and each unobserved span. Log the spans."""
        for piece in self._extract_pieces(recording, whole):
            spans = piece.unobserved_spans if isinstance(piece, Features) else ()
            for item in (piece, *spans):
                if isinstance(item, UnobservedSpan):
                    _log_warning(recording, item.describe())
                yield item

    def _extract_pieces(
        self, recording: Input, whole: bool
    ) -> Iterator[Features | Gap | UnobservedSpan]:
        if isinstance(recording, Features):
            yield self._checked(self._completed(recording))
            return
        source, front_end = self._as_recording(recording), self.model.chain.front_end
        speaker = self._speaker or (self._cuer_of(source) if isinstance(source, Path) else None)
        with one_file(source):
            front_end.prepare()
            if whole:
                pieces: Iterable[Features | Gap | UnobservedSpan] = [
                    front_end.extract(source, self.recordings, LONGEST_UTTERANCE)
                ]
            else:
                pieces = front_end.pieces(source, self.recordings)
            for piece in pieces:
                if isinstance(piece, Features):
                    piece = self._through_the_chain(piece, speaker)
                yield piece

    def _as_recording(self, given: Input) -> Recording:
        if isinstance(given, str | os.PathLike):
            reject_url(given)
            return Path(given)
        if isinstance(given, Clip | Landmarks):
            return given
        if isinstance(given, Iterable):
            return Clip.of(given, self.recordings.image_fps)
        raise LipcueError(f"a {type(given).__name__} is no file, frames, Landmarks or Features")

    def _completed(self, streams: Features) -> Features:
        """Takes streams through what is left of the chain."""
        chain = self.model.chain
        if streams.origin and chain:
            if not chain.begins_with(streams.origin):
                theirs = Chain(streams.origin)
                raise LipcueError(f"these features came from {theirs}, the model's from {chain}")
            return chain.transformed(streams, self._speaker, done=len(streams.origin))
        # Streams made by hand may be the front end's, or the whole chain's already.
        finished = chain.as_own(streams)
        try:
            with one_file("the streams"):
                transformed = self._checked(chain.transformed(streams, self._speaker))
        except UtteranceError:
            return finished
        is_either = finished.layout == transformed.layout
        if is_either and not np.allclose(finished.matrix(), transformed.matrix(), atol=1e-5):
            raise LipcueError(
                f"it is unclear whether these streams have been through {chain}; give "
                "model.chain.transformed(streams) if they have not, or model.chain.as_own(streams)"
            )
        return transformed

    def _checked(self, features: Features) -> Features:
        layout = self.model.scorer.layout
        if features.layout != layout:
            raise UtteranceError(f"the model reads {layout}, and was given {features.layout}")
        if problem := unusable(features.matrix(), features.frame_shift):
            raise UtteranceError(problem)
        return features

    def _cuer_of(self, recording: Path) -> str | None:
        """As in a corpus, a file is in its cuer's folder or begins with their name."""
        names = [recording.name.partition("-")[0], *reversed(recording.absolute().parts[:-1])]
        keys = (re.sub(r"\W+", "_", id_from_name(name)).casefold() for name in names)
        return next((self._cuers[key] for key in keys if key in self._cuers), None)


def _log_warning(recording: Input, message: str) -> None:
    is_path = isinstance(recording, str | os.PathLike)
    log.warning("%s%s", f"{recording}: " if is_path else "", message)
