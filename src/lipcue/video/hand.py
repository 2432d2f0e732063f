"""The landmarks of one hand, from MediaPipe's hand model."""

from lipcue.core.arrays import Floats, Image, plane
from lipcue.video.detectors import detect_hands
from lipcue.video.models import network
from lipcue.video.settings import LandmarkTracking
from lipcue.video.square import Square

WRIST_INDEX = 0
_KNUCKLES = [5, 9, 9, 13]
_PALM = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]  # the points that move least with the shape
_DEPTH_SCALE = 0.4  # of the model's third coordinate
# A hand that fills the picture is too large for the detector, which was made for wider views.
_PHOTOGRAPH_VIEWS = [size * turn for size in (1, 1.7, 2.8) for turn in (1, 1j, -1j)]


def hands_in_photograph(
    image: Image, settings: LandmarkTracking = LandmarkTracking()
) -> list[Floats]:
    """Several readings of its one hand, which the detector finds at different sizes and turns."""
    whole, readings = Square.whole(image), []
    for view in _PHOTOGRAPH_VIEWS:
        for square in detect_hands(image, whole.part(0, view), settings)[:1]:
            hand, _ = predict_hand_landmarks(image, square)
            hand, presence = predict_hand_landmarks(image, compute_hand_roi(hand, settings))
            if presence >= settings.hand_presence:
                readings.append(hand)
    return readings


def predict_hand_landmarks(image: Image, square: Square) -> tuple[Floats, float]:
    """Return the 21 landmarks in pixels, and the probability that `square` contains a hand."""
    model = network("hand_landmark_full")
    points, presence, *_ = model(square.cut(image, model.side))
    fractions = points.reshape(-1, 3) / model.side / (1, 1, _DEPTH_SCALE)
    return square.points_to_image(fractions), presence.item()


def compute_hand_roi(hand: Floats, settings: LandmarkTracking) -> Square:
    """Return the region in which the landmark model should read `hand` in the next frame."""
    points = plane(hand)
    rightward = 1j * (points[_KNUCKLES].mean() - points[WRIST_INDEX])
    return Square.around(points[_PALM], rightward, settings.followed_palm_square).part(-0.05j, 1)
