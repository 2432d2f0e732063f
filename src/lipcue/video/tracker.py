"""Landmarks from a recording."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict, astuple, dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Bools, Floats
from lipcue.core.options import POSITIVE
from lipcue.data.frames import Frame, Video
from lipcue.data.landmarks import DECIMALS, FACE_POINTS, HAND_POINTS, Landmarks
from lipcue.data.recordings import HandSide, PersonInView
from lipcue.data.tracks import LOOKAHEAD, in_blocks
from lipcue.video.hand_selection import HandTrack, select_cueing_hand
from lipcue.video.reader import read_frames
from lipcue.video.scene import Person, Points, Scene, attended
from lipcue.video.settings import LandmarkTracking


@dataclass(frozen=True)
class TrackerOptions:
    face_only: Annotated[bool, "look for no hand, as in lipreading"] = False
    hand_side: HandSide = "auto"
    image_fps: Annotated[float | None, "frame rate of a folder of numbered images", POSITIVE] = 50.0
    person: PersonInView = "auto"
    source_fps: float | None = None  # of raw video with no timestamps


@dataclass(frozen=True)
class DetectionRates:
    """Shares of a recording's frames."""

    face: float
    hand: float
    hand_while_cueing: float  # from its first sighting to its last

    @classmethod
    def of(cls, face_seen: Bools, hand_seen: Bools) -> Self:
        cueing = np.trim_zeros(hand_seen) if hand_seen.any() else hand_seen
        return cls(*(float(seen.mean()) for seen in (face_seen, hand_seen, cueing)))

    @classmethod
    def mean(cls, recordings: list[Self]) -> Self:
        return cls(*np.mean([astuple(rates) for rates in recordings], axis=0).tolist())

    def __str__(self) -> str:
        return " ".join(f"{name}={rate:.3f}" for name, rate in asdict(self).items())


def track(
    video: Video,
    options: TrackerOptions,
    longest: float = np.inf,
    settings: LandmarkTracking = LandmarkTracking(),
) -> Iterator[Landmarks]:
    """Yields blocks of frames, with exactly the values that a landmark file would give back."""
    frames = read_frames(video, options.image_fps, longest, source_fps=options.source_fps)
    return in_blocks(track_frames(frames, options, settings))


def track_frames(
    frames: Iterable[Frame],
    options: TrackerOptions,
    settings: LandmarkTracking = LandmarkTracking(),
    lookahead: float = LOOKAHEAD,
) -> Iterator[Landmarks]:
    """Yields the landmarks of each frame of one recording.

    A frame in which the person or the cueing hand is ambiguous is delayed by up to `lookahead`
    seconds, so that later movement can decide.
    """
    scene = Scene(None if options.face_only else options.hand_side, settings)
    pending_frames = deque[_PendingFrame]()
    person: Person | None = None
    hand_track: HandTrack | None = None

    def resolve_oldest_frame() -> Landmarks:
        nonlocal person, hand_track
        time, size, people = pending_frames.popleft()
        person = attended(list(people), options.person, person) if people else None
        points = people[person] if person else Points()
        hand = select_cueing_hand(points.hand_observations, time, hand_track, settings.closer_by)
        hand_track = hand.track if hand else hand_track
        return _build_landmarks(time, size, points.mesh, hand.points if hand else None)

    for frame in frames:
        pending_frames.append(_PendingFrame(frame.time, frame.size, scene(frame)))
        while pending_frames and (
            frame.time - pending_frames[0].time >= lookahead or not pending_frames[0].is_ambiguous()
        ):
            yield resolve_oldest_frame()
    while pending_frames:
        yield resolve_oldest_frame()


class _PendingFrame(NamedTuple):
    time: float
    size: tuple[int, int]
    people: dict[Person, Points]

    def is_ambiguous(self) -> bool:
        """Return whether there are several people or hands, or a hand that has not yet cued."""
        hands = [hand for points in self.people.values() for hand in points.hand_observations]
        return len(self.people) > 1 or len(hands) > 1 or any(not h.track.has_cued for h in hands)


def _build_landmarks(
    time: float, size: tuple[int, int], mesh: Floats | None, hand: Floats | None
) -> Landmarks:
    """Convert one frame's `mesh` and `hand` from pixels to fractions of the image `size`."""
    points = np.full((1, HAND_POINTS + len(FACE_POINTS), 3), np.nan)
    if mesh is not None:
        points[0, HAND_POINTS:] = mesh[list(FACE_POINTS)]
    if hand is not None:
        points[0, :HAND_POINTS] = hand
    width, height = size
    points = (points / (width, height, width)).round(DECIMALS)
    return Landmarks(np.array([time]), size, points[:, :HAND_POINTS], points[:, HAND_POINTS:])
