"""The front end for lipreading: a picture of the mouth, and the geometry of the lips."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from scipy.ndimage import gaussian_filter1d

from lipcue.core.arrays import Floats, Plane, plane
from lipcue.core.errors import UtteranceError
from lipcue.core.options import POSITIVE
from lipcue.core.registry import register
from lipcue.data.frames import Frame, Replay
from lipcue.data.landmarks import EYE_CORNERS, FACE_SIDES, INNER_LIP, NOSE, OUTER_LIP, Landmarks
from lipcue.data.recordings import RecordingOptions
from lipcue.data.streams import Features, doubt_of_face
from lipcue.features.front_end import TrackingFrontEnd
from lipcue.features.hand_loss import Articulation, measure_articulation
from lipcue.features.pauses import Pauses
from lipcue.features.pictures import filled_in, grey_pictures
from lipcue.features.poses import lip_poses
from lipcue.features.timing import frame_times, interpolate
from lipcue.video.settings import LandmarkTracking
from lipcue.video.square import Square
from lipcue.video.tracker import TrackerOptions, track_frames


@register("mouth_geometry")
@dataclass(frozen=True)
class MouthGeometry:
    region: float = 0.62  # face widths
    steadying: float = 0.08  # seconds over which the head's path is smoothed, to still the picture
    flat: float = 4.0  # grey levels; less contrast than this is noise, and is not magnified


@register("mouth_options")
@dataclass(frozen=True)
class MouthOptions:
    fps: Annotated[float, "frame rate of the streams", POSITIVE] = 25.0
    pixels: Annotated[int, "side of the mouth picture", POSITIVE] = 32


@register("mouth")
@dataclass(frozen=True)
class MouthFrontEnd(TrackingFrontEnd[Landmarks]):
    """It measures in face widths, with the head upright.

    mouth: a square grey picture, row by row, with mean 0 and variance near 1 over the sentence.
    inner_lips, outer_lips: the height, width and area of each contour.
    """

    pauses: ClassVar[Pauses] = Pauses(absence=1.5, margin=1.5)  # its models learn the silences too
    options: MouthOptions = MouthOptions()
    geometry: MouthGeometry = MouthGeometry()
    tracking: LandmarkTracking = LandmarkTracking()

    def follow(
        self, frames: Iterator[Frame], given: RecordingOptions, lookahead: float
    ) -> Iterator[Landmarks]:
        face_only = TrackerOptions(face_only=True, person=given.person)
        return track_frames(frames, face_only, self.tracking, lookahead)

    def poses(self, track: Landmarks) -> Plane:
        return lip_poses(track)

    def measure_articulation(self, track: Landmarks) -> Articulation:
        return measure_articulation(track, uses_hand=False)

    def measure(self, track: Landmarks, frames: Replay) -> Features:
        fps, geometry, seen = self.options.fps, self.geometry, track.face_seen
        times = frame_times(track.times[0], track.times[-1], 1 / fps)
        visible = np.interp(times, track.times, seen) > 0.5
        if not visible.any():
            raise UtteranceError("no face was found; check that it is in view")

        def points(indices: tuple[int, ...]) -> Plane:
            pixels = track.face_points(indices)[seen, :, :2] * track.size
            return plane(interpolate(track.times[seen], pixels, times))

        def steady(places: Plane) -> Plane:
            return np.asarray(gaussian_filter1d(places, geometry.steadying * fps, mode="nearest"))

        across = steady(np.diff(points(FACE_SIDES))[:, 0])
        head = steady(points(EYE_CORNERS + NOSE).mean(axis=1))
        inner, outer = (
            (points(lip) - head[:, None]) / across[:, None] for lip in (INNER_LIP, OUTER_LIP)
        )
        # The picture follows the head and not the lips, so that it shows the jaw moving.
        heads = list(map(Square, head + outer.mean() * across, across, strict=True))
        mouths = [each.part(0, geometry.region) for each in heads]
        [pictures], visible = grey_pictures(
            frames.at(times), heads, [mouths], self.options.pixels, visible
        )
        pictures = filled_in(pictures, visible)
        streams = {
            "mouth": (pictures - pictures.mean()) / (pictures.std() + geometry.flat),
            "inner_lips": lip_geometry(inner),
            "outer_lips": lip_geometry(outer),
        }
        offset = round(float(times[0]), 6)
        return Features(streams, 1 / fps, offset, ("mouth",), doubt_of_face(visible.mean()))


def lip_geometry(contours: Plane) -> Floats:
    """The height, width and area of contours that run from one corner along the upper lip.

    Height and area go below zero where pressed lips make the tracked contours cross.
    """
    quarter = contours.shape[1] // 4
    left, top, right, bottom = contours[:, ::quarter].T
    area = (contours.conj() * np.roll(contours, -1, axis=1)).imag.sum(axis=1) / 2
    return np.column_stack([(bottom - top).imag, (right - left).real, area]).astype(np.float32)
