"""Small corpora of the simulated cuer, laid out as users lay theirs out."""

from dataclasses import replace

import numpy as np

from lipcue.data.landmarks import Landmarks, write_landmarks
from lipcue.simulate.cuer import Cuer, as_tracked, perform


def film(path, number, cuer=None, phones=None, change=lambda landmarks: landmarks):
    cuer = cuer or Cuer(fps=25)
    performance = perform(cuer, number, phones or ["a", "m", "i", "ptkbdgfv"[number % 8], "u"])
    path.parent.mkdir(parents=True, exist_ok=True)
    write_landmarks(path, [change(as_tracked(performance, cuer, number))])
    path.with_suffix(".txt").write_text(" ".join(performance.text), "utf-8")


def hide(part, frames):
    def change(landmarks):
        getattr(landmarks, part)[frames] = np.nan
        return landmarks

    return change


def talk(numbers, cuer=Cuer()):
    """Sentences one after another: the whole, and each with its times in the whole."""
    parts, clock = [], 0
    for number in numbers:
        found = as_tracked(perform(cuer, number), cuer, number)
        parts.append(replace(found, times=found.times + clock))
        clock += len(found) / cuer.fps
    return Landmarks.join(parts), parts
