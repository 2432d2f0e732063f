"""Finding the mouth and following the head, for a seated cuer and a fixed camera.

A head is a level square, as wide as the face and centred on the mouth.
"""

from collections.abc import Callable, Sequence
from itertools import compress

import cv2
import numpy as np

from lipcue.core.arrays import Bools, Floats, Image
from lipcue.video.settings import HeadTracking
from lipcue.video.square import Square

_USUAL_LIGHT, _USUAL_WIDTH = 0.25, 0.05  # how far a face may stray from its median in each
_SIDEWAYS = 1.5  # how much redder than the lower face another side must be, to hold the mouth


def head_by_colour(image: Image, settings: HeadTracking = HeadTracking()) -> Square | None:
    """The face is the largest disc of skin, and the mouth is the reddest thing in its lower part.

    This needs no model, but a backdrop and clothes that are not the colour of skin.
    """
    colours = cv2.cvtColor(cv2.blur(image, (3, 3)), cv2.COLOR_RGB2YCrCb)
    skin = cv2.inRange(colours, np.array(settings.darkest_skin), np.array(settings.lightest_skin))
    outlines, _ = cv2.findContours(skin, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(skin, outlines, -1, (255,), cv2.FILLED)
    skin[[0, -1]] = skin[:, [0, -1]] = 0
    depth = cv2.distanceTransform(skin, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    _, radius, _, (x, y) = cv2.minMaxLoc(depth)
    if 2 * radius < settings.smallest_face * len(image):
        return None
    left, top = (max(round(middle - 2 * radius), 0) for middle in (x, y))
    around = np.s_[top : round(y + 2 * radius), left : round(x + 2 * radius)]
    red, green, blue = cv2.split(image[around].astype(np.float32))
    redness = (red + blue - 2 * green) / (red + green + blue + 90)  # darkness has no colour
    redness = cv2.blur(redness, (round(radius / 2) | 1, round(radius / 4) | 1))
    inner = rows, columns = np.nonzero(depth[around] > radius / 5)
    places = (left + columns - x + 1j * (top + rows - y)) / radius

    def mouth(turn: complex) -> tuple[float, Square | None]:
        upright = places / turn
        lower = (abs(upright.real) < 0.5) & (abs(upright.imag - 0.7) < 0.8)
        own = redness[inner][lower]
        usual, peak = np.median(own), own.max()
        if peak - usual < 0.01:
            return 0, None
        place = np.average(upright[lower], weights=np.maximum(own - (usual + peak) / 2, 0))
        centre = complex(x + 0.5, y + 0.5) + place * turn * radius
        return float((peak - usual) * place.imag), Square(complex(centre), 2 * radius * turn)

    clarity, head = mouth(1)
    rival, turned = max(map(mouth, (1j, -1, -1j)), key=lambda found: found[0])
    return turned if rival > _SIDEWAYS * clarity else head


class HeadTracker:
    """Follows the look of the upper face, as one of the samples shows it in the usual light."""

    def __init__(self, samples: Sequence[tuple[Image, Square]], settings: HeadTracking) -> None:
        self._settings = settings
        levels = np.array([self._upper_face(*sample).mean() + 1 for sample in samples])
        usual = list(compress(samples, _is_near_the_median(levels, _USUAL_LIGHT)))
        widths = np.array([abs(head.across) for _, head in usual])
        # The earliest will do best, since a mouth at rest is found most truly.
        image, self._head = next(compress(usual, _is_near_the_median(widths, _USUAL_WIDTH)))
        inner = slice(settings.margin, -settings.margin)
        self._patch = self._upper_face(image, self._head)[inner, inner]
        found = ((image, Square(head.centre, self._head.across)) for image, head in usual)
        self.samples = [(image, self._match(image, head) or head) for image, head in found]

    def __call__(self, image: Image, find: Callable[[], Square | None]) -> Square | None:
        """`find` is called only if the head is not where it was."""
        head = self._match(image, self._head)
        if not head and (found := find()):
            head = Square(found.centre, self._head.across)
            head = self._match(image, head) or head
        self._head = head or self._head
        return head

    def _upper_face(self, image: Image, head: Square) -> Image:
        settings = self._settings
        side = settings.patch + 2 * settings.margin
        brow = head.part(-1j * settings.brow_height, settings.brow_width * side / settings.patch)
        return np.asarray(cv2.cvtColor(brow.shrink(image, side), cv2.COLOR_RGB2GRAY))

    def _match(self, image: Image, head: Square) -> Square | None:
        settings, margin = self._settings, self._settings.margin
        scores: Floats = np.asarray(
            cv2.matchTemplate(self._upper_face(image, head), self._patch, cv2.TM_CCOEFF_NORMED)
        )
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        if best < settings.same_face:
            return None
        moved = complex(_summit(scores[y], x) - margin, _summit(scores[:, x], y) - margin)
        return head.part(moved * settings.brow_width / settings.patch, 1)


def _is_near_the_median(values: Floats, share: float) -> Bools:
    return np.asarray(np.abs(values / np.sort(values)[len(values) // 2] - 1) < share)


def _summit(scores: Floats, best: int) -> float:
    """The top of the parabola through the best score and its neighbours."""
    if best in (0, len(scores) - 1):
        return best
    before, peak, after = scores[best - 1 : best + 2].tolist()
    return float(best + (after - before) / (2 * (2 * peak - before - after) + 1e-9))
