"""The trackers' constants. A front end stores them, so that a model keeps its own."""

from dataclasses import dataclass

from lipcue.core.registry import register


@register("landmark_tracking")
@dataclass(frozen=True)
class LandmarkTracking:
    """For MediaPipe's models. Lengths are in face widths, and times in seconds."""

    face_threshold: float = 0.5  # the least score of a detection, as is the next
    palm_threshold: float = 0.3
    hand_presence: float = 0.5  # the least score of the hand model itself
    face_square: float = 1.5  # what a model reads, in sizes of what was found, as are the next two
    found_palm_square: float = 2.6
    followed_palm_square: float = 2.0
    searched: float = 5.0  # the side of the square in which a hand is looked for
    cueing_reach: float = 1.6  # from the face to a hand that is surely the cueing one
    closer_by: float = 0.5  # for another hand to be taken instead
    past_the_middle: float = 0.5  # how far a wrist strays onto the other side
    memory: float = 0.13  # how long a lost hand is looked for in every frame, and where it last was
    watch: float = 0.05  # between searches after that
    second_look: float = 0.2  # between searches for a better hand than a distant one
    look_around: float = 0.5  # between searches for other people, and for a bystander's hand
    turned_face_threshold: float = 0.7  # the least score that shows a picture to be on its side
    attention: float = 20.0  # how long someone's cueing or talking counts for them
    longest_loss: float = 3.0  # after which one of several people is taken to have left


@register("head_tracking")
@dataclass(frozen=True)
class HeadTracking:
    darkest_skin: tuple[int, int, int] = (30, 135, 70)  # Y, Cr and Cb, of any skin tone
    lightest_skin: tuple[int, int, int] = (255, 185, 130)
    smallest_face: float = 0.06  # of the image's height
    # The upper face, which neither speech nor the hand changes much.
    brow_height: float = 0.55  # face widths above the mouth
    brow_width: float = 0.75
    patch: int = 32  # pixels, as is how far it is searched for
    margin: int = 6
    same_face: float = 0.5  # correlation


@register("background_tracking")
@dataclass(frozen=True)
class BackgroundTracking:
    """Lengths are in face widths, from the mouth."""

    view_depth: float = 0.5  # down to the middle of what the model sees
    view_width: float = 4.0
    view_pixels: int = 128
    cheek_height: float = 0.35  # up to where the skin's colour is taken
    cheek_width: float = 0.6
    skin_tolerance: tuple[float, float] = (0.16, 0.07)  # in the shares of red and green
    memory: float = 1.0  # seconds
    # Squared deviations per grey level of the face: darker fingers stand out by fewer levels.
    threshold: float = 0.16
    smallest_hand: float = 0.1  # an area
    fingertip_length: float = 0.05
    largest_hand: float = 3.0  # an area, with the forearm
    least_tint: float = 0.35  # of the face's, since hair, walls and most clothes have less
    darkest: float = 0.3  # of the face's brightness
    survey: tuple[float, float] = (1.5, 6.0)  # seconds seen first: live, and of a file
