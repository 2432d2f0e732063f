"""The front end for Cued Speech from landmarks, read from a file or tracked in a video."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from lipcue.core.arrays import Plane
from lipcue.core.registry import register
from lipcue.data.landmarks import Landmarks
from lipcue.data.recordings import RecordingOptions, Side
from lipcue.data.streams import Features
from lipcue.features.cues import CueGeometry, CueOptions, cue_streams
from lipcue.features.front_end import FrontEnd, LandmarkFrontEnd
from lipcue.features.poses import hand_poses


@register("cues")
@dataclass(frozen=True)
class CueFrontEnd(LandmarkFrontEnd):
    needs_cue_points: ClassVar[bool] = True
    options: CueOptions = CueOptions()
    geometry: CueGeometry = CueGeometry()

    def streams(self, landmarks: Landmarks) -> Features:
        return cue_streams(landmarks, self.options, self.geometry)

    @property
    def hand_side(self) -> Side:
        return self.options.hand_side

    def poses(self, track: Landmarks) -> Plane:
        return hand_poses(track)

    def with_recording_options(self, recording_options: RecordingOptions) -> Self:
        options = replace(self.options, hand_side=recording_options.hand_side or self.hand_side)
        return replace(super().with_recording_options(recording_options), options=options)

    def reading_as(self, other: FrontEnd) -> Self:
        side = other.hand_side if isinstance(other, CueFrontEnd) else self.hand_side
        return replace(super().reading_as(other), options=replace(self.options, hand_side=side))
