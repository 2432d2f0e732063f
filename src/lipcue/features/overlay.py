"""Writes a video that shows what a front end finds."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lipcue.core.errors import LipcueError, one_file
from lipcue.data.frames import Frame, Replay
from lipcue.data.recordings import RecordingOptions
from lipcue.data.tracks import LOOKAHEAD
from lipcue.features.cue_front_end import CueFrontEnd
from lipcue.features.cues import CueOptions
from lipcue.features.regions import RegionFrontEnd, RegionOptions
from lipcue.features.sightings import Sightings
from lipcue.video.overlay import with_landmarks, with_regions
from lipcue.video.writer import write_video


def write_overlay(recording: Path, overlay: Path, frames: Iterator[Frame]) -> None:
    if overlay.exists() or overlay.suffix.lower() not in (".mp4", ".mkv"):
        raise LipcueError(f"{overlay} must be a new .mp4 or .mkv file; choose another name")

    def read() -> Iterator[Frame]:
        with one_file(recording):
            yield from frames

    write_video(overlay, read())


def landmark_frames(
    recording: Path, options: RegionOptions, given: RecordingOptions
) -> Iterator[Frame]:
    front_end = CueFrontEnd(CueOptions(hand_side=options.hand_side))
    found = front_end.follow(front_end.frames(recording, given), given, LOOKAHEAD)
    for frame, landmarks in zip(front_end.frames(recording, given), found, strict=True):
        yield with_landmarks(frame, landmarks, Sightings.of_landmarks(landmarks).tips[0, 0])


def region_frames(
    recording: Path, options: RegionOptions, given: RecordingOptions
) -> Iterator[Frame]:
    front_end = RegionFrontEnd(options)
    track = Sightings.join(front_end.blocks(recording, given))
    found = front_end.regions(track.without_the_other_arm(options.hand_side))
    tips = np.where(found.hand_seen, found.fingertips, np.nan)
    for number, frame in enumerate(Replay(front_end.frames(recording, given)).at(found.times)):
        lips = found.lips[number] if found.face_seen[number] else None
        yield with_regions(frame, lips, found.hands[number], tips[number])
