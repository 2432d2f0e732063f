"""Finding a face or a hand from scratch, with MediaPipe's single-shot detectors."""

import math
from functools import cache

import cv2
import numpy as np

from lipcue.core.arrays import Floats, Image, Plane, plane
from lipcue.video.models import network
from lipcue.video.settings import LandmarkTracking
from lipcue.video.square import Square

_MOST_FACES, _MOST_HANDS = 6, 3
_FACES = "face_detection_full_range_sparse"
_SURELY_UPRIGHT = 0.85  # no face on its side scores so much
_TILE_IMAGE_FRACTION = 1 / 3  # of the longer side
_TILE_OVERLAP_FRACTION = 0.25  # wider than any face that the whole-image detection misses
_MIN_TILE_SIDE_PIXELS = 400
_MIN_TILE_MAGNIFICATION = 1.5


def upright_turn(image: Image, settings: LandmarkTracking, so_far: complex = 1) -> complex:
    """The quarter turn from the picture's rightward to its faces'. Only a clear face tells."""
    detector, whole = network(_FACES), Square.whole(image)

    def score(turn: complex) -> float:
        picture = whole.part(0, turn).cut(image, detector.side, cv2.BORDER_CONSTANT)
        return float(0.5 + 0.5 * np.tanh(detector(picture, -1.0)[1].max() / 2))

    if (own := score(so_far)) > _SURELY_UPRIGHT:
        return so_far
    others = {so_far * turn: score(so_far * turn) for turn in (1j, -1, -1j)}
    best = max(others, key=others.__getitem__)
    return best if others[best] > max(own, settings.turned_face_threshold) else so_far


def get_face_search_rois(image_size: tuple[int, int]) -> list[Square]:
    """Return overlapping tiles that cover an image, in which the detector finds small faces.

    There are none if a tile would be nearly as large as the image.
    """
    side = max(max(image_size) * _TILE_IMAGE_FRACTION, _MIN_TILE_SIDE_PIXELS)
    if max(image_size) < _MIN_TILE_MAGNIFICATION * side:
        return []
    stride = side * (1 - _TILE_OVERLAP_FRACTION)
    x_centres, y_centres = (
        np.linspace(side / 2, length - side / 2, 1 + math.ceil(max(length - side, 0) / stride))
        for length in image_size
    )
    return [Square(complex(x, y), side) for y in y_centres for x in x_centres]


def detect_faces(
    image: Image, settings: LandmarkTracking, turn: complex = 1, search_roi: Square | None = None
) -> list[Square]:
    """Return face mesh ROIs, largest first, for the faces in `search_roi` or the whole image."""
    within = (search_roi or Square.whole(image)).part(0, turn)
    found = _detect(image, within, _FACES, -1.0, settings.face_threshold, _MOST_FACES)
    squares = [
        Square(centre, settings.face_square * size * _unit(points[1] - points[0]))
        for centre, size, points in found
    ]
    return sorted(squares, key=lambda square: -abs(square.across))


def detect_hands(image: Image, within: Square, settings: LandmarkTracking) -> list[Square]:
    """Squares for the hand model to read, fingers up. Doubtful ones are for that model to judge."""
    squares = []
    palms = _detect(image, within, "palm_detection_full", 0.0, settings.palm_threshold, _MOST_HANDS)
    for centre, size, points in palms:
        upward = size * _unit(points[2] - points[0])
        squares.append(Square(centre + upward / 2, 1j * settings.found_palm_square * upward))
    return squares


def _unit(vector: complex) -> complex:
    return complex(np.exp(1j * np.angle(vector)))


def _detect(
    image: Image, within: Square, model: str, black: float, threshold: float, most: int
) -> list[tuple[complex, float, Plane]]:
    """Returns the centre, size and key points of each object, merging its overlapping boxes."""
    detector = network(model)
    boxes, logits = detector(within.cut(image, detector.side, cv2.BORDER_CONSTANT), black)
    likely = np.flatnonzero(logits[:, 0] > np.log(threshold / (1 - threshold)))
    scores: Floats = 1 / (1 + np.exp(-logits[likely, 0]))
    pairs = plane(boxes[likely].reshape(len(likely), boxes.shape[1] // 2, 2)) / detector.side
    sizes = np.maximum(pairs[:, 1].real, pairs[:, 1].imag) * abs(within.across)
    points = within.to_image(pairs + _anchors(len(boxes))[likely, None])
    found: list[tuple[complex, float, Plane]] = []
    while scores.any() and len(found) < most:
        best = scores.argmax()
        same = np.abs(points[:, 0] - points[best, 0]) <= abs(sizes[best]) / 2
        weights = scores * same / scores[same].sum()
        merged = weights @ points
        found.append((complex(merged[0]), float(weights @ sizes), merged[2:]))
        scores = scores * ~same
    return found


@cache
def _anchors(count: int) -> Plane:
    """The centres that a detector's boxes start from: grids of cells, some boxes to a cell."""
    grids = {2304: [(48, 1)], 2016: [(24, 2), (12, 6)]}[count]
    centres = []
    for cells, boxes in grids:
        steps = (np.arange(cells) + 0.5) / cells
        centres.append(np.repeat(steps + 1j * steps[:, None], boxes))
    return np.concatenate(centres)
