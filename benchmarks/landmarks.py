"""Our hand trackers beside MediaPipe Holistic on real cueing video, and against a known path.

CORPORA holds people/, grid/ and hands/. HOLISTIC_PYTHON is that of an environment made from
benchmarks/peers.txt. Each tracker is one process, timed from start to end.
"""

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from landmarks_clips import build_clips

from lipcue import Clip, Frame, RecordingOptions
from lipcue.core.arrays import plane
from lipcue.data.landmarks import FACE_POINTS, read_landmarks
from lipcue.features.regions import RegionFrontEnd, RegionOptions
from lipcue.features.sightings import Sightings
from lipcue.video.reader import read_frames, reduced
from lipcue.video.square import Square

OURS = """
import sys
from pathlib import Path
from lipcue.data.landmarks import write_landmarks
from lipcue.video.tracker import TrackerOptions, track
for clip in sys.argv[1:]:
    write_landmarks(Path(f"{clip}.csv"), track(Path(clip), TrackerOptions()))
"""
# A small parent, since a child's peak memory starts from its parent's.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def measure(command):
    """Returns core-seconds and peak megabytes."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    done = subprocess.run(
        [sys.executable, "-c", METER, *command], env=environment, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    return map(float, done.stdout.split()[-2:])


def fingertips(video, hand):
    blocks = RegionFrontEnd(RegionOptions(hand=hand)).blocks(video, RecordingOptions())
    return Sightings.join(blocks).without_the_other_arm("auto").tips[:, 0]


def beside_holistic(paths, holistic_python):
    costs = {
        "lipcue": measure([sys.executable, "-c", OURS, *paths]),
        "Holistic": measure(
            [holistic_python, Path(__file__).with_name("landmarks_holistic.py"), *paths]
        ),
    }
    ours = [read_landmarks(Path(f"{path}.csv")) for path in paths]
    theirs = [np.load(f"{path}.holistic.npz") for path in paths]
    size, widths = (
        ours[0].size,
        np.concatenate([abs(Sightings.of_landmarks(each).acrosses) for each in ours]),
    )
    hands = {
        "lipcue": np.concatenate([found.hand[..., :2] for found in ours]) * size,
        "Holistic": np.concatenate([found["hand"] for found in theirs]) * size,
    }
    faces = (
        np.concatenate([found.face[..., :2] for found in ours]) * size,
        np.concatenate([found["face"][:, list(FACE_POINTS)] for found in theirs]) * size,
    )
    print(f"{len(paths)} real clips, {len(widths)} frames; distances in % of the face's width")
    for name, (seconds, megabytes) in costs.items():
        found = np.isfinite(hands[name][:, 0, 0]).mean()
        speed = f"{len(widths) / seconds:.0f} frames per core-second, {megabytes:.0f} MB"
        print(f"{name:<11}{speed}, a hand in {found:.1%} of the frames")
    for name, (one, other) in (("hand", hands.values()), ("face", faces)):
        distance = np.nanmedian(100 * abs(plane(one - other)) / widths[:, None])
        print(f"{name} points lie a median of {distance:.1f} from Holistic's")
    return ours


def with_a_wall_of_skin(frames, known):
    """Whatever is pale and grey takes the colour of the cheeks."""
    cheeks = Square(known.mouths[0], known.acrosses[0]).part(-0.35j, 0.6)
    skin = np.median(cheeks.shrink(frames[0].image, 16), axis=(0, 1))
    for frame in frames:
        _, saturation, value = cv2.split(cv2.cvtColor(frame.image, cv2.COLOR_RGB2HSV))
        share = (np.clip((45 - saturation.astype(float)) / 15, 0, 1) * (value > 110))[..., None]
        yield Frame(
            frame.time, (frame.image * (1 + share * (skin / skin.max() - 1))).astype(np.uint8)
        )


def background_model(paths, landmarks):
    """Each clip is also changed in ways that misled it, at half size."""
    rows = {}
    for path, found in zip(paths, landmarks, strict=True):
        known = Sightings.of_landmarks(replace(found, size=tuple(side // 2 for side in found.size)))
        frames, raised = (
            [reduced(frame, 2) for frame in read_frames(path)],
            np.flatnonzero(known.hand_seen)[20],
        )
        faded = (
            Frame(f.time, cv2.convertScaleAbs(f.image, alpha=min(1, f.time / 1.5))) for f in frames
        )
        for name, (changed, own) in {
            "As filmed": (frames, known),
            "Starting with the hand raised": (frames[raised:], known[raised:]),
            "Fading in over 1.5 s": (faded, known),
            "Before a wall of the skin's colour": (with_a_wall_of_skin(frames, known), known),
        }.items():
            tips = fingertips(Clip.of(changed), "background")
            near = abs(tips - own.tips[:, 0]) < abs(own.acrosses) / 2
            rows.setdefault(name, []).append(
                (near[own.hand_seen], np.isfinite(tips[~own.hand_seen]))
            )
    print("\n| The clips | Within half a face width | Worst clip | Hand seen in the other frames |")
    print("|---|---|---|---|")
    for name, clips in rows.items():
        near, extra = zip(*clips, strict=True)
        cells = np.concatenate(near).mean(), min(map(np.mean, near)), np.concatenate(extra).mean()
        print(f"| {name} |", " | ".join(f"{cell:.1%}" for cell in cells), "|")


def against_a_known_path(clips):
    truth, in_view, out_of_view = (
        np.concatenate([getattr(clip, name) for clip in clips])
        for name in ("fingertips", "in_view", "out_of_view")
    )
    percent = np.concatenate([[100 / clip.face_width] * len(clip.fingertips) for clip in clips])
    print(f"\n{len(clips)} clips of photographs, {len(truth)} frames")
    for hand in ("landmarks", "background"):
        found = np.concatenate([fingertips(clip.path, hand) for clip in clips])
        errors = (abs(found - truth) * percent)[in_view]
        print(
            f"{hand:<11}hand found {np.isfinite(found[in_view]).mean():.1%}, "
            f"when absent {np.isfinite(found[out_of_view]).mean():.1%}; "
            f"fingertip error: mean {np.nanmean(errors):.1f}, median {np.nanmedian(errors):.1f}"
        )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ("corpora", "work_dir", "holistic_python"):
        parser.add_argument(name, type=Path)
    given = parser.parse_args()
    given.work_dir.mkdir(parents=True, exist_ok=True)
    real = sorted(given.corpora.glob("people/mandarin/*.mp4"))
    paths = [Path(shutil.copy(clip, given.work_dir)) for clip in real]
    background_model(paths, beside_holistic(paths, given.holistic_python))
    against_a_known_path(build_clips(given.corpora, given.work_dir, per_hand=2))


if __name__ == "__main__":
    main()
