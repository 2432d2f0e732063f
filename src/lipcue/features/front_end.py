"""Front ends, which turn a recording into streams."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Plane
from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.data.frames import Clip, Frame, Replay, Video
from lipcue.data.landmarks import (
    LANDMARK_SUFFIXES,
    Landmarks,
    UntimedFiles,
    landmark_blocks,
    normalise_landmarks,
)
from lipcue.data.recordings import Recording, RecordingOptions, Side, joined_within
from lipcue.data.streams import LONGEST_UTTERANCE, Features
from lipcue.data.tracks import LOOKAHEAD, Track, in_blocks
from lipcue.data.unobserved_spans import UnobservedSpan
from lipcue.features.hand_loss import (
    Articulation,
    TrackingLossDetector,
    detect_tracking_losses,
    measure_articulation,
)
from lipcue.features.pauses import Pauses, SentenceCutter
from lipcue.features.poses import hand_poses, lip_poses
from lipcue.video.settings import LandmarkTracking


class Gap(NamedTuple):
    """A sentence that could not be measured."""

    start: float
    end: float
    doubt: str


class Notes(NamedTuple):
    """Files about one recording, for a step's output."""

    name: str  # the recording's id
    files: dict[str, Iterable[str]]  # the lines of each, by its path there


class FrontEnd(ABC):
    """A subclass is a registered, frozen dataclass whose fields decide what the features are."""

    table: ClassVar[str] = "video.scp"  # the data directory's list of its recordings

    def prepare(self) -> None:  # noqa: B027 (most have nothing to do)
        """Fetches what it needs, once, before any job starts."""

    @abstractmethod
    def extract(self, recording: Recording, given: RecordingOptions, longest: float) -> Features:
        """The streams of a whole recording, which is refused once it passes `longest` seconds."""

    def extract_noting(
        self, recording: Recording, given: RecordingOptions, longest: float, notes: Notes
    ) -> Features:
        """The same for a step, which writes whatever it adds to the notes."""
        return self.extract(recording, given, longest)

    def pieces(
        self, recording: Recording, given: RecordingOptions
    ) -> Iterator[Features | Gap | UnobservedSpan]:
        """The streams of each sentence, if it can tell them apart."""
        yield self.extract(recording, given, LONGEST_UTTERANCE)

    def reading_as(self, other: FrontEnd) -> Self:
        """This one, with what the other knows of its own recordings, such as their frame rate."""
        return self

    def with_recording_options(self, recording_options: RecordingOptions) -> Self:
        """Return a copy whose stored settings are overridden by the specified options.

        `extract` and `pieces` apply it themselves; a caller of `measure` applies it first.
        """
        return self

    def complete_recording_options(self, recording_options: RecordingOptions) -> RecordingOptions:
        """Return `recording_options` for the recordings that this front end was configured for.

        For those, a stored frame rate counts as specified. For any others it is an assumption.
        """
        return recording_options

    def duration(self, recording: Recording, given: RecordingOptions) -> float:
        """The time at which the recording ends."""
        from lipcue.video.reader import duration

        return duration(as_video(recording), given.image_fps, source_fps=given.untimed.source_fps)


class VideoFrontEnd(FrontEnd):
    @abstractmethod
    def streams(self, frames: Iterator[Frame]) -> Features: ...

    def extract(self, recording: Recording, given: RecordingOptions, longest: float) -> Features:
        return self.streams(frames_of(recording, given, longest))


class TrackingFrontEnd[AnyTrack: Track](FrontEnd):
    """It follows the person frame by frame, and then measures a sentence at a time.

    So it reads a recording of any length in bounded memory, and can be used live.
    """

    pauses: ClassVar[Pauses] = Pauses()
    reads_pictures: ClassVar[bool] = True  # whether `measure` needs the frames again

    @abstractmethod
    def follow(
        self, frames: Iterator[Frame], given: RecordingOptions, lookahead: float
    ) -> Iterator[AnyTrack]:
        """Yields the track of each frame, up to `lookahead` seconds late."""

    @abstractmethod
    def poses(self, track: AnyTrack) -> Plane:
        """What must move for a sentence to go on; see `SentenceCutter`."""

    @abstractmethod
    def measure(self, track: AnyTrack, frames: Replay) -> Features:
        """Raises an UtteranceError if there is nothing to measure."""

    @abstractmethod
    def measure_articulation(self, track: AnyTrack) -> Articulation:
        """Return the input of `TrackingLossDetector` for each frame of `track`."""

    def measure_recording(self, track: AnyTrack, frames: Replay) -> Features:
        """Return the features of a whole recording, with its unobserved spans."""
        features = self.measure(track, frames)
        spans = detect_tracking_losses([self.measure_articulation(track)])
        return replace(features, unobserved_spans=tuple(spans))

    def blocks(
        self, recording: Recording, given: RecordingOptions, longest: float = np.inf
    ) -> Iterator[AnyTrack]:
        return in_blocks(self.follow(self.frames(recording, given, longest), given, LOOKAHEAD))

    def frames(
        self, recording: Recording, given: RecordingOptions, longest: float = np.inf
    ) -> Iterator[Frame]:
        return frames_of(recording, given, longest)

    def extract(self, recording: Recording, given: RecordingOptions, longest: float) -> Features:
        track = joined_within(recording, self.blocks(recording, given, longest), longest)
        frames = Replay(self.frames(recording, given))
        return self.with_recording_options(given).measure_recording(track, frames)

    def pieces(
        self, recording: Recording, given: RecordingOptions
    ) -> Iterator[Features | Gap | UnobservedSpan]:
        frames, fullest = Replay(self.frames(recording, given)), list[AnyTrack]()
        detector, spans = TrackingLossDetector(), list[UnobservedSpan]()

        def noted(blocks: Iterable[AnyTrack]) -> Iterator[AnyTrack]:
            for block in blocks:
                fullest[:] = [max([*fullest, block], key=_sightings_in)]
                spans.extend(detector.accept(self.measure_articulation(block)))
                yield block

        piece, front_end = None, self.with_recording_options(given)
        for sentence in self.cutter().cut(noted(self.blocks(recording, given))):
            yield (piece := front_end.measured(sentence, frames))
        if piece is None:  # nobody moved; this raises if that is because nobody was found
            front_end.measure(fullest[0], frames)
        yield from spans + detector.finish()

    def cutter(self) -> SentenceCutter[AnyTrack]:
        return SentenceCutter(self.poses, self.pauses)

    def measured(self, sentence: AnyTrack, frames: Replay) -> Features | Gap:
        try:
            return self.measure(sentence, frames)
        except UtteranceError as error:
            return Gap(float(sentence.times[0]), float(sentence.times[-1]), str(error))


@dataclass(frozen=True)
class LandmarkFrontEnd(TrackingFrontEnd[Landmarks]):
    """It reads landmark files, and tracks the face and the hand in videos."""

    table: ClassVar[str] = "landmarks.scp"
    reads_pictures: ClassVar[bool] = False
    needs_cue_points: ClassVar[bool] = False  # whether it reads both the hand and the lips
    untimed: UntimedFiles = field(default=UntimedFiles(), kw_only=True)
    tracking: LandmarkTracking = field(default=LandmarkTracking(), kw_only=True)

    @abstractmethod
    def streams(self, landmarks: Landmarks) -> Features:
        """Raises an UtteranceError if there is nothing to measure."""

    @property
    def hand_side(self) -> Side:
        return "auto"

    def follow(
        self, frames: Iterator[Frame], given: RecordingOptions, lookahead: float
    ) -> Iterator[Landmarks]:
        from lipcue.video.tracker import TrackerOptions, track_frames

        options = TrackerOptions(hand_side=given.hand_side or self.hand_side, person=given.person)
        return track_frames(frames, options, self.tracking, lookahead)

    def poses(self, track: Landmarks) -> Plane:
        """The hand or the lips, since it is not known which the streams are made of."""
        return np.asarray(np.nan_to_num(np.hstack([hand_poses(track), lip_poses(track)])))

    def measure(self, track: Landmarks, frames: Replay) -> Features:
        return self.streams(track)

    def measure_articulation(self, track: Landmarks) -> Articulation:
        return measure_articulation(track, uses_hand=self.needs_cue_points)

    def blocks(
        self, recording: Recording, given: RecordingOptions, longest: float = np.inf
    ) -> Iterator[Landmarks]:
        if isinstance(recording, Landmarks):
            if not len(recording):
                raise UtteranceError("the Landmarks have no frames; give at least two")
            return normalise_landmarks([recording])
        if isinstance(recording, Path) and holds_landmarks(recording):
            return landmark_blocks(
                recording,
                given.untimed,
                self.untimed,
                hand_side=given.hand_side or self.hand_side,
                needs_cue_points=self.needs_cue_points,
            )
        return given.check_image_fps(recording, super().blocks(recording, given, longest))

    def reading_as(self, other: FrontEnd) -> Self:
        return replace(self, untimed=other.untimed) if isinstance(other, LandmarkFrontEnd) else self

    def with_recording_options(self, recording_options: RecordingOptions) -> Self:
        return replace(self, untimed=recording_options.untimed.with_defaults(self.untimed))

    def complete_recording_options(self, recording_options: RecordingOptions) -> RecordingOptions:
        untimed = self.with_recording_options(recording_options).untimed
        return replace(recording_options, untimed=untimed)

    def duration(self, recording: Recording, given: RecordingOptions) -> float:
        if not holds_landmarks(recording):
            return super().duration(recording, given)
        times = np.concatenate([block.times for block in self.blocks(recording, given)])
        return float(times[-1] + (np.median(np.diff(times)) if len(times) > 1 else 0))


def _sightings_in(track: Track) -> tuple[int, int]:
    return int((track.face_seen & track.hand_seen).sum()), int(track.face_seen.sum())


def frames_of(recording: Recording, given: RecordingOptions, longest: float) -> Iterator[Frame]:
    """Opens nothing until the first frame is asked for."""
    from lipcue.video.reader import read_frames

    yield from read_frames(
        as_video(recording), given.image_fps, longest, source_fps=given.untimed.source_fps
    )


def holds_landmarks(recording: Recording) -> bool:
    is_table = isinstance(recording, Path) and recording.suffix.lower() in LANDMARK_SUFFIXES
    return is_table or isinstance(recording, Landmarks)


def as_video(recording: Recording) -> Video:
    if not isinstance(recording, Path | Clip):
        raise LipcueError(f"this model reads pictures, and was given {recording}; give it a video")
    return recording
