"""The paper's front end: pictures of the lips and of the hand, and the hand's position."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Bools, Floats, Plane
from lipcue.core.errors import LipcueError, UtteranceError, fault
from lipcue.core.options import POSITIVE
from lipcue.core.registry import register
from lipcue.data.frames import Frame, Replay
from lipcue.data.positions import position_file, position_lines, read_positions
from lipcue.data.recordings import HandSide, Recording, RecordingOptions, joined_within
from lipcue.data.streams import Features, doubt_of_face
from lipcue.data.tables import name_from_id
from lipcue.features.background_sightings import BackgroundFollower
from lipcue.features.front_end import Notes, TrackingFrontEnd, frames_of
from lipcue.features.hand_loss import Articulation, is_at_cueing_height
from lipcue.features.pauses import Pauses
from lipcue.features.pictures import filled_in, grey_pictures
from lipcue.features.poses import fingertip_poses
from lipcue.features.sightings import Sightings, as_marked
from lipcue.features.timing import bridge, frame_times
from lipcue.video.background import POINTING
from lipcue.video.settings import BackgroundTracking, HeadTracking, LandmarkTracking
from lipcue.video.square import Square
from lipcue.video.tracker import DetectionRates, TrackerOptions, track_frames

_MOST_DOUBTED = 0.3  # of the frames in which anything was followed
# How near the mouth a hand comes, in face widths: at the side, and in a sentence of several cues.
_RAISED, _AT_THE_FACE, _SEVERAL_CUES = 1.4, 0.75, 1.0  # the last is in seconds
_MOUTH_BELOW_CENTRE_FACE_WIDTHS = 0.35

log = logging.getLogger(__name__)


@register("region_options", version=2)
@dataclass(frozen=True)
class RegionOptions:
    fps: Annotated[float, "frame rate of the streams", POSITIVE] = 50.0
    pixels: Annotated[int, "side of the lip and hand pictures", POSITIVE] = 32
    face: Annotated[
        Literal["mesh", "colour"], "find the mouth by MediaPipe's mesh, or with no model by colour"
    ] = "mesh"
    longest_gap: Annotated[float, "longest loss of the hand, in ms, that is bridged"] = 200.0
    hand_side: HandSide = "auto"
    image_fps: Annotated[float, "frame rate of a folder of numbered images", POSITIVE] = 50.0
    hand: Annotated[
        Literal["auto", "landmarks", "background"],
        "what follows it; background is the paper's method, and auto's choice with --face colour",
    ] = "auto"

    def __post_init__(self) -> None:
        if self.hand == "auto":
            object.__setattr__(self, "hand", "landmarks" if self.face == "mesh" else "background")
        if (self.face, self.hand) == ("colour", "landmarks"):
            raise LipcueError("--hand landmarks finds the hand from the face; give --face mesh")

    @classmethod
    def upgraded(cls, fields: dict[str, Any], version: int) -> dict[str, Any]:
        return fields | {"hand": "background"}


@register("region_geometry")
@dataclass(frozen=True)
class RegionGeometry:
    lip_region: float = 0.6  # face widths, as are the next two
    hand_region: float = 1.3
    tip_to_hand: float = 0.5  # back from the fingertip, to the middle of the hand
    flat: float = 4.0  # grey levels; less contrast than this is noise, and is not magnified


@register("region_tracking")
@dataclass(frozen=True)
class RegionTracking:
    mesh: LandmarkTracking = LandmarkTracking()
    head: HeadTracking = HeadTracking()
    hand: BackgroundTracking = BackgroundTracking()


class Regions(NamedTuple):
    """For each frame of the streams."""

    times: Floats
    heads: list[Square]
    lips: list[Square]
    hands: list[Square]
    fingertips: Plane
    face_seen: Bools
    hand_seen: Bools


@register("regions")
@dataclass(frozen=True)
class RegionFrontEnd(TrackingFrontEnd[Sightings]):
    """A hand on the image's right is mirrored.

    lips, shape: a square grey picture, row by row, with mean 0 and variance near 1.
    position: x, y of the fingertip in face widths from the mouth; then 1 where the hand is seen
        and 0 where it is not.
    """

    pauses: ClassVar[Pauses] = Pauses(absence=1.0, margin=1.0)  # its models learn the rests too
    options: RegionOptions = RegionOptions()
    true_positions: bool = False  # whether each recording must come with its fingertip's path
    geometry: RegionGeometry = RegionGeometry()
    tracking: RegionTracking = RegionTracking()

    def with_recording_options(self, recording_options: RecordingOptions) -> Self:
        hand_side = recording_options.hand_side or self.options.hand_side
        return replace(self, options=replace(self.options, hand_side=hand_side))

    def frames(
        self, recording: Recording, given: RecordingOptions, longest: float = np.inf
    ) -> Iterator[Frame]:
        recording_options = given.with_default_image_fps([recording], self.options.image_fps)
        return frames_of(recording, recording_options, longest)

    def duration(self, recording: Recording, given: RecordingOptions) -> float:
        image_fps = given.image_fps or self.options.image_fps
        return super().duration(recording, replace(given, image_fps=image_fps))

    def follow(
        self, frames: Iterator[Frame], given: RecordingOptions, lookahead: float
    ) -> Iterator[Sightings]:
        if self.true_positions and not given.positions:
            raise LipcueError(
                "this model was trained on true fingertip positions; "
                "name the folder of this recording's with --positions"
            )
        options, tracking = self.options, self.tracking
        tracker = TrackerOptions(
            hand_side=given.hand_side or options.hand_side, person=given.person
        )
        if options.hand == "landmarks":
            found = track_frames(frames, tracker, tracking.mesh, lookahead)
            return map(Sightings.of_landmarks, found)
        if options.face == "colour" and given.person != "auto":
            raise LipcueError("--face colour finds one face alone; crop the video, or use the mesh")
        survey = float(np.clip(lookahead, *tracking.hand.survey))
        by_mesh = partial(track_frames, options=tracker, settings=tracking.mesh, lookahead=survey)
        landmarks_of = by_mesh if options.face == "mesh" else None
        follower = BackgroundFollower(
            tracking.head, tracking.hand, landmarks_of, not given.positions
        )
        return follower.follow(frames, survey)

    def blocks(
        self, recording: Recording, given: RecordingOptions, longest: float = np.inf
    ) -> Iterator[Sightings]:
        if not given.positions:
            yield from super().blocks(recording, given, longest)
            return
        if not isinstance(recording, Path):
            raise LipcueError("true positions are found by a recording's name; give it as a file")
        marked, count = read_positions(position_file(Path(given.positions), recording)), 0
        for block in as_marked(super().blocks(recording, given, longest), marked):
            count += len(block.times)
            yield block
        if max(marked, default=0) > count:
            problem = f"{count} frames, but positions up to frame {max(marked)}"
            remedy = "check that the two belong together"
            raise UtteranceError(fault(recording, None, problem, remedy))

    def extract_noting(
        self, recording: Recording, given: RecordingOptions, longest: float, notes: Notes
    ) -> Features:
        """Notes the fingertips even if it then refuses them, so that they can be corrected."""
        if given.positions and isinstance(recording, Path):
            file = position_file(Path(given.positions), recording, notes.name)
            given = replace(given, positions=file) if file.is_file() else given
        sightings = joined_within(recording, self.blocks(recording, given, longest), longest)
        front_end = self.with_recording_options(given)
        sightings = sightings.without_the_other_arm(front_end.options.hand_side)
        log.debug("%s: %s", notes.name, DetectionRates.of(sightings.face_seen, sightings.hand_seen))
        name = name_from_id(notes.name)
        notes.files[f"positions/{name}.csv"] = position_lines(sightings.tips[:, 0])
        return front_end.measure_recording(sightings, Replay(self.frames(recording, given)))

    def poses(self, track: Sightings) -> Plane:
        with np.errstate(invalid="ignore"):
            return fingertip_poses((track.tips - track.mouths[:, None]) / track.acrosses[:, None])

    def measure_articulation(self, track: Sightings) -> Articulation:
        with np.errstate(invalid="ignore"):
            offsets = (track.tips - track.mouths[:, None]) / track.acrosses[:, None]
        is_at_face = is_at_cueing_height(offsets + 1j * _MOUTH_BELOW_CENTRE_FACE_WIDTHS)
        return Articulation(
            track.times, track.hand_seen, is_at_face, track.lip_shapes, np.abs(track.acrosses)
        )

    def measure(self, track: Sightings, frames: Replay) -> Features:
        options, track = self.options, track.without_the_other_arm(self.options.hand_side)
        _require_believable(track)
        found = self.regions(track)
        reach = np.array([*map(Square.offset_of, found.heads, found.fingertips, strict=True)])
        if options.face == "colour":
            _require_the_cuers_face(found.heads[0], reach[found.hand_seen], options.fps)
        on_right, regions = track.is_on_right(options.hand_side), (found.lips, found.hands)
        pictures, lit = grey_pictures(
            frames.at(found.times), found.heads, regions, options.pixels, found.face_seen
        )
        if on_right:
            rows = pictures.reshape(-1, options.pixels)
            pictures = rows[:, ::-1].reshape(pictures.shape)
        pictures -= pictures.mean(axis=2, keepdims=True)
        pictures /= pictures.std(axis=2, keepdims=True) + self.geometry.flat
        across = -reach.real if on_right else reach.real
        streams = {
            "lips": filled_in(pictures[0], lit),
            "shape": filled_in(pictures[1], lit),
            "position": np.column_stack([across, reach.imag, found.hand_seen]).astype(np.float32),
        }
        doubt = doubt_of_face(track.face_seen[track.hand_seen].mean())
        offset = round(float(found.times[0]), 6)
        return Features(streams, 1 / options.fps, offset, ("lips", "shape"), doubt)

    def regions(self, track: Sightings) -> Regions:
        """Takes a track of the cueing hand alone."""
        options, geometry = self.options, self.geometry
        face, hand = track.face_seen, track.hand_seen
        if min(face.sum(), hand.sum()) < 2:
            remedy = "check that it is in view and well lit, and use --face mesh on real footage"
            raise UtteranceError(f"no {'face' if face.sum() < 2 else 'hand'} was found; {remedy}")
        times = frame_times(track.times[0], track.times[-1], 1 / options.fps)
        hand_at, visible = bridge(track.times[hand], times, options.longest_gap / 1000)
        tips = np.interp(hand_at, track.times[hand], track.tips[hand, 0])
        mouths, acrosses = (
            np.interp(times, track.times[face], each[face])
            for each in (track.mouths, track.acrosses)
        )
        to_hand = -geometry.tip_to_hand * POINTING
        to_hand = -to_hand.conjugate() if track.is_on_right(options.hand_side) else to_hand
        heads = list(map(Square, mouths, acrosses, strict=True))
        return Regions(
            times,
            heads,
            [head.part(0, geometry.lip_region) for head in heads],
            [
                each.part(to_hand, geometry.hand_region)
                for each in map(Square, tips, acrosses, strict=True)
            ],
            tips,
            np.interp(times, track.times, face) >= 0.5,
            visible,
        )


def _require_the_cuers_face(head: Square, fingertips: Plane, fps: float) -> None:
    """Colour takes the largest patch of skin, which may be a bystander's face, or a shirt."""
    if head.across.real <= 0:
        problem = "what has the colour of a face seems to be on its side or upside down"
        raise UtteranceError(f"{problem}; turn the video upright, or use --face mesh")
    distances = np.abs(fingertips)
    is_long = (distances < 2 * _AT_THE_FACE).sum() > _SEVERAL_CUES * fps
    if np.percentile(distances, 3) > (_AT_THE_FACE if is_long else _RAISED):
        problem = "the hand never comes near the face that was found"
        raise UtteranceError(f"{problem}; with several people in view, use --face mesh")


def _require_believable(track: Sightings) -> None:
    seen, doubted = track.hand_seen.sum(), track.doubted.sum()
    if doubted > _MOST_DOUBTED * (seen + doubted):
        raise UtteranceError(
            f"the background model loses the hand in {doubted / (seen + doubted):.0%} of the "
            "frames; use --hand landmarks, or give --positions"
        )
