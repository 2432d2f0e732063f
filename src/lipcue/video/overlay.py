"""Drawing what the trackers found, to check it by eye."""

import cv2
import numpy as np

from lipcue.core.arrays import Image, Plane, plane
from lipcue.data.frames import Frame
from lipcue.data.landmarks import EYE_CORNERS, FACE_SIDES, INNER_LIP, OUTER_LIP, Landmarks
from lipcue.video.square import Square

FINGERS = [[0, *range(first, first + 4)] for first in range(1, 21, 4)]
_GREEN, _YELLOW, _RED, _BLACK = (0, 255, 0), (255, 255, 0), (255, 60, 60), (0, 0, 0)
_ROWS_PER_PIXEL = 240  # of a line's width
_RING = np.exp(2j * np.pi * np.linspace(0, 1, 25))
_SUBPIXEL_BITS = 4


def with_landmarks(frame: Frame, landmarks: Landmarks, fingertip: complex) -> Frame:
    """`landmarks` holds this frame alone."""
    image, scale = frame.image.copy(), (*frame.size, 1)
    for contour in (OUTER_LIP, INNER_LIP):
        lip = plane(landmarks.face_points((*contour, contour[0]))[0] * scale)
        draw_line(image, lip, _GREEN, _line_width(image) / 2)
    for point in plane(landmarks.face_points(FACE_SIDES + EYE_CORNERS)[0] * scale):
        _outlined(image, np.array([point, point]), _GREEN)
    for finger in FINGERS:
        _outlined(image, plane(landmarks.hand[0, finger] * scale), _YELLOW)
    _finish(image, fingertip, bool(landmarks.face_seen.all()))
    return Frame(frame.time, image)


def with_regions(frame: Frame, lips: Square | None, hand: Square, fingertip: complex) -> Frame:
    image, outline = frame.image.copy(), np.array([0, 1, 1 + 1j, 1j, 0])
    if lips:
        _outlined(image, lips.to_image(outline), _GREEN)
    if np.isfinite(fingertip):
        _outlined(image, hand.to_image(outline), _YELLOW)
    _finish(image, fingertip, bool(lips))
    return Frame(frame.time, image)


def write_text(image: Image, text: str, line: int = 0, colour: tuple[int, ...] = _YELLOW) -> None:
    """At the top left."""
    width = _line_width(image)
    place = round(4 * width), round((14 + 16 * line) * width)
    size, font = 0.4 * width, cv2.FONT_HERSHEY_SIMPLEX
    (across, up), down = cv2.getTextSize(text, font, size, round(width))
    cv2.rectangle(
        image, (0, place[1] - up - down), (2 * place[0] + across, place[1] + down), _BLACK, -1
    )
    cv2.putText(image, text, place, font, size, colour, round(width), cv2.LINE_AA)


def _finish(image: Image, fingertip: complex, face_seen: bool) -> None:
    """Rings the fingertip, and names whatever is lost."""
    _outlined(image, fingertip + 4 * _line_width(image) * _RING, _RED)
    seen = {"face": face_seen, "hand": np.isfinite(fingertip)}
    if lost := [part for part in seen if not seen[part]]:
        write_text(image, f"no {' or '.join(lost)}", colour=_RED)


def _line_width(image: Image) -> float:
    return max(min(image.shape[:2]) / _ROWS_PER_PIXEL, 1)


def _outlined(image: Image, points: Plane, colour: tuple[int, ...]) -> None:
    """So that it shows on any ground."""
    draw_line(image, points, _BLACK, _line_width(image) + 2)
    draw_line(image, points, colour, _line_width(image))


def draw_line(image: Image, points: Plane, colour: tuple[float, ...], width: float = 1) -> None:
    if np.isfinite(points).all():
        thickness = max(1, round(width))
        cv2.polylines(
            image, [_fixed(points)], False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS
        )


def draw_shape(image: Image, outline: Plane, colour: tuple[float, ...]) -> None:
    cv2.fillPoly(image, [_fixed(outline)], colour, cv2.LINE_AA, _SUBPIXEL_BITS)


def _fixed(points: Plane) -> np.typing.NDArray[np.int32]:
    pixels = np.column_stack([points.real, points.imag]) - 0.5
    return np.asarray(np.rint(pixels * 2**_SUBPIXEL_BITS), np.int32)
