"""Reading a face with MediaPipe's face mesh."""

import numpy as np

from lipcue.core.arrays import Floats, Image, Plane, plane
from lipcue.data.landmarks import FACE_SIDES
from lipcue.video.models import network
from lipcue.video.settings import LandmarkTracking
from lipcue.video.square import Square

_LEFT_EYE_CORNER, _RIGHT_EYE_CORNER = 33, 263


def read_mesh(image: Image, square: Square) -> Floats | None:
    """Returns the 468 mesh points in pixels."""
    model = network("face_landmark")
    points, presence_logit = model(square.cut(image, model.side))
    if presence_logit.item() < 0:
        return None
    return square.points_to_image(points.reshape(-1, 3) / model.side)


def read_detected(image: Image, square: Square, settings: LandmarkTracking) -> Floats | None:
    """The detector's box is rough. A second reading frames the face as tracking does."""
    rough = read_mesh(image, square)
    return None if rough is None else read_mesh(image, square_to_read(rough, settings))


def square_to_read(mesh: Floats, settings: LandmarkTracking) -> Square:
    points = plane(mesh)
    rightward = points[_RIGHT_EYE_CORNER] - points[_LEFT_EYE_CORNER]
    return Square.around(points, rightward, settings.face_square)


def face_of(mesh: Floats) -> Square:
    """Between the face's two sides. It is level, though the picture may be on its side."""
    left, right = plane(mesh[list(FACE_SIDES)])
    return Square(complex(left + right) / 2, complex(level(right - left)))


def level(across: Plane) -> Plane:
    """Turns each to the nearest of the picture's edges."""
    is_upright = np.abs(across.real) >= np.abs(across.imag)
    turns = np.where(is_upright, np.sign(across.real), 1j * np.sign(across.imag))
    return np.asarray(np.abs(across) * turns)
