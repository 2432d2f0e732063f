"""The simulated cuer's lips, face and hand, as points in face widths: x + iy, with y down.

The origin lies between the sides of the face, and the hand is on the image's left.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lipcue.core.arrays import Floats
from lipcue.data.landmarks import FACE_POINTS, INNER_LIP, OUTER_LIP

Points = NDArray[np.complexfloating[Any, Any]]

MOUTH = 0.38j
POSITIONS = {
    "side": -0.85 + 0.45j,
    "cheekbone": -0.33 + 0.03j,
    "mouth": -0.27 + 0.40j,
    "chin": -0.02 + 0.68j,
    "throat": -0.02 + 1.05j,
}
SPARE_POSITIONS = {"eye": -0.48 - 0.15j, "temple": -0.7 - 0.35j, "chest": -0.45 + 1.2j}
MOVEMENTS = {"forward": -0.25 + 0j, "down": 0.3j, "up": -0.3j}  # as the camera sees them
RESTING_POSITION = -0.9 + 1.7j
# How far out each of the thumb, index, middle, ring and little fingers is; then their spread.
SHAPES = {
    "1": (0, 1, 0, 0, 0, 0),
    "2": (0, 1, 1, 0, 0, 0),
    "3": (0, 0, 1, 1, 1, 0),
    "4": (0, 1, 1, 1, 1, 0),
    "5": (1, 1, 1, 1, 1, 0),
    "6": (1, 1, 0, 0, 0, 0),
    "7": (1, 1, 1, 0, 0, 0),
    "8": (0, 1, 1, 0, 0, 1),
}
RESTING_SHAPE = (0.2, 0.3, 0.3, 0.3, 0.3, 0)
# Width, opening, thickness and lower-lip tuck. Phones in one row look alike: only the hand tells.
_VISEMES = {
    "p b m": (0.35, 0.000, 0.035, 0),
    "f v": (0.37, 0.020, 0.050, 1),
    "t d n s z": (0.39, 0.035, 0.050, 0),
    "k g ʁ ŋ": (0.35, 0.070, 0.050, 0),
    "l j ɲ": (0.39, 0.075, 0.045, 0.3),
    "ʃ ʒ": (0.29, 0.060, 0.075, 0),
    "w ɥ": (0.21, 0.015, 0.060, 0),
    "a ɛ ɛ̃": (0.37, 0.150, 0.045, 0),
    "i e": (0.44, 0.065, 0.040, 0),
    "o u y ø ɔ̃": (0.22, 0.040, 0.075, 0),
    "ɔ ɑ̃ œ œ̃": (0.28, 0.115, 0.060, 0),
    "ə": (0.29, 0.075, 0.058, 0),
}
LIPS = {phone: pose for phones, pose in _VISEMES.items() for phone in phones.split()}
RESTING_LIPS = (0.33, 0.005, 0.055, 0)

_FIXED_POINTS = {
    234: -0.5, 454: 0.5, 200: 0.58j, 214: -0.3 + 0.4j, 50: -0.32 + 0.12j,
    33: -0.31 - 0.13j, 133: -0.11 - 0.12j, 362: 0.11 - 0.12j, 263: 0.31 - 0.13j,
    168: -0.14j, 1: 0.15j, 2: 0.22j,
}  # fmt: skip
# With the wrist at 0 and the fingers along x: each finger's base, and the length of its bones.
_BASES = np.array([0.12 - 0.12j, 0.55 - 0.14j, 0.57 - 0.02j, 0.54 + 0.09j, 0.49 + 0.19j])
_BONES = np.outer([0.5, 0.5, 0.56, 0.52, 0.41], [0.45, 0.3, 0.25])
_POINTING = np.exp(-0.75j)  # up and towards the face


def face_points(lips: Floats) -> Points:
    """Returns (frames, FACE_POINTS) for rows of lip poses."""
    width, opening, thickness, tuck = lips.T[..., None]
    turn = -np.exp(2j * np.pi * np.arange(len(OUTER_LIP)) / len(OUTER_LIP))
    lower = turn.imag > 0
    gap = opening * np.where(lower, 0.7, 0.3)
    inner = MOUTH + 0.43 * width * turn.real + 1j * gap * turn.imag
    height = gap + thickness * (1 - 0.6 * tuck * lower)
    outer = MOUTH + 0.5 * width * turn.real + 1j * height * turn.imag
    points = {index: np.full(len(lips), place, complex) for index, place in _FIXED_POINTS.items()}
    points |= dict(zip(OUTER_LIP + INNER_LIP, np.hstack([outer, inner]).T, strict=True))
    points[200] += 0.7j * opening[:, 0]
    points[319] = (points[318] + points[321]) / 2
    return np.stack([points[index] for index in FACE_POINTS], axis=1)


def hand_points(shapes: Floats, fingertips: Points) -> tuple[Points, Floats]:
    """Returns (frames, 21) points and their depths, with the pointing finger at `fingertips`."""
    out, spread = np.clip(shapes[:, :5], 0, 1), shapes[:, 5:]
    curl = (1 - out)[..., None] * np.array([1.2, 2.7, 3.5]) * np.array([0.3, 1, 1, 1, 1])[:, None]
    angle = spread * np.array([0, -0.3, 0.25, 0, 0]) + out * np.array([-1.2, 0, 0, 0.05, 0.12])
    direction = np.exp(1j * (angle + np.array([0.2, 0, 0, 0, 0])))[..., None]
    reach = np.pad(np.cumsum(_BONES * np.cos(curl), axis=2), ((0, 0), (0, 0), (1, 0)))
    depth = np.pad(np.cumsum(_BONES * np.sin(curl), axis=2), ((0, 0), (0, 0), (1, 0)))
    fingers = (_BASES[:, None] + direction * reach) * _POINTING
    pointing = out[:, 2] * fingers[:, 2, -1] + (1 - out[:, 2]) * fingers[:, 1, -1]
    points, depths = (np.pad(a.reshape(len(out), -1), ((0, 0), (1, 0))) for a in (fingers, depth))
    return points + (fingertips - pointing)[:, None], depths
