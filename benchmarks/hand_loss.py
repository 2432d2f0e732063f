"""How often a transcript is marked with [?] when the hand is lost, and when it is not.

CORPORA holds csf22/, cuer2/ and french/. It uses the shipped model. The losses are made by removing
landmarks from real sentences, around a random point in the middle third of each.
"""

import argparse
import logging
import math
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import lipcue
from lipcue.data.ctm import UNRECOGNISED_LABEL

ROOT = Path(__file__).parents[1]
# For each condition: the seconds lost before and after the random point, and whether the face is.
CONDITIONS = {
    "Nothing is lost": (0, 0, False),
    "The hand, to the end": (0, math.inf, False),
    "The hand, from the start": (math.inf, 0, False),
    "The hand, for 1 s": (0.5, 0.5, False),
    "The hand, for 0.5 s": (0.25, 0.25, False),
    "The hand and the face, for 1 s": (0.5, 0.5, True),
}


def remove_landmarks(landmarks, condition, rng):
    seconds_before, seconds_after, is_face_lost = condition
    hand_times = landmarks.times[landmarks.hand_seen]
    offsets = landmarks.times - hand_times[0] - rng.uniform(1 / 3, 2 / 3) * np.ptp(hand_times)
    is_lost = ((offsets > -seconds_before) & (offsets < seconds_after))[:, None, None]
    hand = np.where(is_lost, np.nan, landmarks.hand)
    return replace(
        landmarks, hand=hand, face=np.where(is_lost & is_face_lost, np.nan, landmarks.face)
    )


def classify_transcript(recogniser, landmarks):
    try:
        return "marked" if UNRECOGNISED_LABEL in recogniser.symbols(landmarks) else "unmarked"
    except lipcue.UtteranceError:
        return "refused"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("--sets", nargs="+", default=["test", "cuer2"], help="of egs/french")
    arguments = parser.parse_args()
    logging.getLogger("lipcue").setLevel(logging.ERROR)
    recogniser = lipcue.Recogniser("french")
    with tempfile.TemporaryDirectory() as work_directory:
        recipe = [ROOT / "egs/french/run.sh", "--corpora", arguments.corpora.absolute()]
        options = ["--work-dir", work_directory, "--stop-stage", "0"]
        subprocess.run([*recipe, *options], check=True, capture_output=True)
        print("| Set | What is lost | Sentences | With [?] | Refused | Neither |")
        print("|---" * 6 + "|")
        for set_name in arguments.sets:
            data = lipcue.DataDir(Path(work_directory, "data/local", set_name))
            recordings = list(map(lipcue.read_landmarks, data.table("landmarks.scp").values()))
            for label, condition in CONDITIONS.items():
                rng = np.random.default_rng(0)
                outcomes = [
                    classify_transcript(recogniser, remove_landmarks(landmarks, condition, rng))
                    for landmarks in recordings
                ]
                counts = (str(outcomes.count(name)) for name in ("marked", "refused", "unmarked"))
                print(f"| {set_name} | {label} | {len(outcomes)} |", " | ".join(counts), "|")


if __name__ == "__main__":
    main()
