"""Draws the simulated cuer as video, with a skin tone of their own, changing light and noise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np

from lipcue.core.arrays import Floats, Image, Plane, plane
from lipcue.core.options import FRACTION, POSITIVE
from lipcue.data.frames import Frame
from lipcue.data.landmarks import EYE_CORNERS, FACE_SIDES, INNER_LIP, OUTER_LIP, Landmarks
from lipcue.features.cues import MIDDLE_KNUCKLE, WRIST, pointing_fingertip
from lipcue.video.overlay import FINGERS, draw_line, draw_shape

_LIGHTEST, _DARKEST = np.array([240.0, 196, 166]), np.array([104.0, 66, 46])
_BACKDROP, _SHIRT, _SLEEVE, _HAIR = (96, 140, 184), (44, 66, 92), (56, 82, 112), (30, 30, 36)
_TEETH, _INSIDE = (225, 225, 220), (28, 18, 20)
_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)
_PALM = [WRIST, 1, 5, 9, 13, 17]


@dataclass(frozen=True)
class Look:
    width: Annotated[int, "of the picture, in pixels", POSITIVE] = 360
    skin_tone: Annotated[float, "from lightest to darkest", FRACTION] = 0.4
    lighting: Annotated[float, "share by which the light drifts", FRACTION] = 0.1
    grain: Annotated[float, "standard deviation of the camera's noise, in grey levels"] = 3.0


def render(landmarks: Landmarks, look: Look, random: np.random.Generator) -> Iterator[Frame]:
    width, height = size = _size(landmarks, look)
    skin = _LIGHTEST + look.skin_tone * (_DARKEST - _LIGHTEST)
    sides, eyes, outer, inner, nose = (
        plane(landmarks.face_points(points)[..., :2] * size)
        for points in (FACE_SIDES, EYE_CORNERS, OUTER_LIP, INNER_LIP, (2,))
    )
    hands = plane(landmarks.hand[..., :2] * size)
    room = np.asarray(np.linspace(1.1, 0.85, width)[:, None] * _BACKDROP, np.uint8)
    backdrop = np.repeat(room[None], height, axis=0)
    noise = np.rint(random.normal(0, look.grain, (2 * height, width, 3))).astype(np.int16)
    drift = np.sin(2 * np.pi * (landmarks.times * random.uniform(0.05, 0.3) + random.random()))
    for t, time in enumerate(landmarks.times.tolist()):
        image = backdrop.copy()
        middle, across = sides[t].mean(), sides[t, 1] - sides[t, 0]
        _draw_head(image, middle, across, skin)
        _draw_features(image, eyes[t], nose[t, 0], across, skin)
        _draw_mouth(image, outer[t], inner[t], abs(across), skin)
        _draw_hand(image, hands[t], abs(across), skin)
        grain = noise[random.integers(height) :][:height]
        light = 1 + look.lighting * (drift[t] - 0.5)
        yield Frame(time, np.asarray(cv2.addWeighted(image, light, grain, 1, 0, dtype=cv2.CV_8U)))


def true_fingertips(landmarks: Landmarks, look: Look) -> Plane:
    width, height = _size(landmarks, look)
    return plane(pointing_fingertip(landmarks.hand * (width, height, width)))


def _size(landmarks: Landmarks, look: Look) -> tuple[int, int]:
    """Even, as H.264 needs."""
    half = max(1, look.width // 2)
    return 2 * half, 2 * max(1, round(half * landmarks.size[1] / landmarks.size[0]))


def _oval(centre: complex, width: float, height: float) -> Plane:
    return np.asarray(centre + (width * _CIRCLE.real + 1j * height * _CIRCLE.imag) / 2)


def _draw_head(image: Image, middle: complex, across: complex, skin: Floats) -> None:
    for outline, colour in (
        (_oval(2.6j, 2.8, 3.3), _SHIRT),
        (np.array([-0.24 + 0.4j, 0.24 + 0.4j, 0.26 + 1j, 1.2j, -0.26 + 1j]), tuple(0.8 * skin)),
        (_oval(-0.2j, 1.14, 1.25), _HAIR),
        (_oval(0.08j, 1, 1.36), tuple(skin)),
    ):
        draw_shape(image, middle + across * outline, colour)


def _draw_features(image: Image, eyes: Plane, nose: complex, across: complex, skin: Floats) -> None:
    for corners in eyes.reshape(2, 2):
        draw_shape(image, corners.mean() + across * _oval(0, 0.2, 0.09), _TEETH)
        draw_shape(image, corners.mean() + across * _oval(0, 0.08, 0.08), _HAIR)
        draw_line(image, corners - 0.11j * across, _HAIR, 0.025 * abs(across))
    draw_line(image, nose + across * np.array([-0.07 - 0.03j, 0, 0.07 - 0.03j]), tuple(0.6 * skin))


def _draw_mouth(image: Image, outer: Plane, inner: Plane, face_width: float, skin: Floats) -> None:
    draw_shape(image, outer, tuple(skin * (0.85, 0.52, 0.62)))
    draw_shape(image, inner, _INSIDE)
    if np.ptp(inner.imag) > 0.03 * face_width:
        draw_line(image, inner[3:8] + 0.01j * face_width, _TEETH)


def _draw_hand(image: Image, hand: Plane, face_width: float, skin: Floats) -> None:
    arm = hand[WRIST] + (hand[WRIST] - hand[MIDDLE_KNUCKLE]) * np.array([0.3, 3])
    draw_line(image, arm, _SLEEVE, 0.36 * face_width)
    lit, shaded = tuple(1.05 * skin), tuple(0.6 * skin)  # the hand is nearer the lamp
    palm = hand[[*_PALM, WRIST]]
    draw_line(image, palm, shaded, 0.15 * face_width)
    for finger in reversed(FINGERS):
        draw_line(image, hand[finger[1:]], shaded, 0.12 * face_width)
        draw_line(image, hand[finger[1:]], lit, 0.07 * face_width)
    draw_line(image, palm, lit, 0.11 * face_width)
    draw_shape(image, palm, lit)
