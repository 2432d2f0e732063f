"""The paper's hand tracker: adaptive background mixture models (Stauffer and Grimson, 1999)."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from lipcue.core.arrays import Bools, Floats, Image, Plane
from lipcue.data.frames import Frame
from lipcue.video.settings import BackgroundTracking
from lipcue.video.square import Square

# The direction from wrist to fingertip of a hand on the image's left: up and towards the face.
POINTING = complex(np.exp(-0.25j * np.pi))
_GREY = 1 / 3  # each colour's share in it
_HEAD_HEIGHT, _HEAD_AXES = 0.25, (0.6, 1.1)  # an oval around the face and neck, in face widths
_UNCOVERED = 0.1  # of the samples; what a pixel shows so often behind skin is its background
_GHOSTLY = 0.8  # of the contrast that an outline has in the background
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_SAMPLED = 4  # pixels between those that the light is read from


class Patch(NamedTuple):
    pixels: Plane  # in face widths from the mouth; there may be none
    is_doubted: bool = False  # there is one, but no hand looks like it


class BackgroundTracker:
    """The hand is the patch near the face that has the face's colour and is not background.

    The model sees a view that moves with the head, in a steady light, so that the face stays
    background when it sways. It learns from everything but the hand, which therefore never fades
    however long it is held.
    """

    def __init__(
        self, samples: Sequence[tuple[Image, Square]], settings: BackgroundTracking
    ) -> None:
        """The samples are some pictures in the usual light, each with its head."""
        self._settings, side = settings, settings.view_pixels
        self._square = Square(1j * settings.view_depth, settings.view_width)
        rows, columns = np.indices((side, side)) + 0.5
        self._places = self._square.to_image((columns + 1j * rows) / side)
        from_head = self._places + 1j * _HEAD_HEIGHT
        self._on_head = np.hypot(from_head.real / _HEAD_AXES[0], from_head.imag / _HEAD_AXES[1]) < 1

        cheek = -1j * settings.cheek_height, settings.cheek_width
        cheeks = np.vstack([head.part(*cheek).shrink(image, 16) for image, head in samples])
        self._skin, self._skin_level = np.median(_shares(cheeks), axis=(0, 1)), float(cheeks.mean())
        self._empty = self._without_the_hand([self._view(*sample) for sample in samples])
        self._mixtures = cv2.createBackgroundSubtractorMOG2(
            varThreshold=settings.threshold * self._skin_level, detectShadows=False
        )
        self._mixtures.apply(self._empty, learningRate=1)
        self._behind, self._time = self._empty, np.inf

    def __call__(self, frame: Frame, head: Square) -> Patch:
        view = _in_the_light_of(self._empty, self._view(frame.image, head))
        moving = np.asarray(self._mixtures.apply(view, learningRate=0), np.uint8)
        is_filmed = self._filmed(frame, head)
        like_skin, skin = self._skin_in(view)
        core = self._nearest_patch(moving & skin & is_filmed, view)
        # Its edge is blended with what lies behind, and so has less of the skin's tint.
        widened = np.asarray(cv2.dilate(core.view(np.uint8), _NEIGHBOURS), np.uint8)
        hand = _tidied(widened & moving & like_skin) > 0
        view[hand] = self._behind[hand]
        elapsed = max(frame.time - self._time, 0)
        self._mixtures.apply(view, learningRate=min(elapsed / self._settings.memory, 0.5))
        self._behind, self._time = view, frame.time
        pixels = self._places[hand]
        if len(pixels) * self._pixel_area > self._settings.largest_hand:
            return Patch(pixels[:0], is_doubted=True)
        return Patch(pixels)

    @property
    def _pixel_area(self) -> float:
        return (self._settings.view_width / self._settings.view_pixels) ** 2

    def _view(self, image: Image, head: Square) -> Image:
        in_image = head.part(self._square.centre, self._settings.view_width)
        return in_image.shrink(image, self._settings.view_pixels)

    def _filmed(self, frame: Frame, head: Square) -> Image:
        """The part of the view that lies within the picture."""
        corners = np.array([0, complex(*frame.size)])
        in_view = head.part(self._square.centre, self._settings.view_width)
        pixels = ((corners - in_view.centre) / in_view.across + 0.5 + 0.5j) * len(self._places)
        rows, columns = (
            slice(*np.sort(each).clip(0).round().astype(int)) for each in (pixels.imag, pixels.real)
        )
        mask = np.zeros(self._places.shape, np.uint8)
        mask[rows, columns] = 255
        return mask

    def _skin_in(self, view: Image) -> tuple[Image, Image]:
        """What is near the face's colour; and of that, what is well away from grey and black."""
        settings, shares, tint = self._settings, _shares(view), self._skin - _GREY
        limits = self._skin - settings.skin_tolerance, self._skin + settings.skin_tolerance
        near = np.asarray(cv2.inRange(shares, *limits), np.uint8)
        tints = cv2.transform(shares, tint[None])
        tinted = tints >= _GREY * tint.sum() + settings.least_tint * (tint @ tint)
        return near, near * (tinted & (view[..., 0] >= settings.darkest * self._skin_level))

    def _without_the_hand(self, views: list[Image]) -> Image:
        """Each pixel's median, but of the views in which it is not skin if there are enough."""
        stack, is_skin = np.array(views), np.array([self._skin_in(view)[1] > 0 for view in views])
        is_skin &= ((~is_skin).mean(axis=0) >= _UNCOVERED) & ~self._on_head
        ordered = np.sort(np.where(is_skin[..., None], 255, stack), axis=0)
        middles = ((~is_skin).sum(axis=0) - 1) // 2
        return np.asarray(np.take_along_axis(ordered, middles[None, ..., None], 0)[0], np.uint8)

    def _nearest_patch(self, mask: Image, view: Image) -> Bools:
        """To the mouth, among those that reach beyond the head, as a hand's wrist does."""
        count, labels = cv2.connectedComponents(_tidied(mask))
        beyond_head = labels[~self._on_head].astype(np.intp)
        areas = np.bincount(beyond_head, minlength=count) * self._pixel_area
        patches = [
            labels == n for n in np.flatnonzero(areas[1:] >= self._settings.smallest_hand) + 1
        ]

        def remoteness(patch: Bools) -> float:
            size = np.sqrt(patch.sum() * self._pixel_area)
            return float(np.abs(self._places[patch]).min() - size)

        real = (p for p in sorted(patches, key=remoteness) if not self._is_ghost(p, view))
        return next(real, np.zeros(mask.shape, bool))

    def _is_ghost(self, patch: Bools, view: Image) -> bool:
        """Where something has left, the patch's outline shows in the background and not now."""
        outline = cv2.morphologyEx(patch.view(np.uint8), cv2.MORPH_GRADIENT, _NEIGHBOURS)
        now, before = (
            sum(cv2.mean(cv2.morphologyEx(each, cv2.MORPH_GRADIENT, _NEIGHBOURS), outline))
            for each in (view, self._mixtures.getBackgroundImage())
        )
        return now < _GHOSTLY * before


def fingertip(hand: Plane, length: float) -> complex:
    """The far end of a hand that is on the image's left."""
    reach = (hand / POINTING).real
    return complex(hand[reach > reach.max() - length].mean())


def _tidied(mask: Image) -> Image:
    return np.asarray(cv2.medianBlur(cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _NEIGHBOURS), 3))


def _in_the_light_of(usual: Image, view: Image) -> Image:
    """Gives each colour the usual mean and spread, over the pixels that show the same thing."""
    seen, wanted = (np.ascontiguousarray(each[::_SAMPLED, ::_SAMPLED]) for each in (view, usual))
    roughly = cv2.transform(seen, _matching(seen, wanted, None))
    errors = cv2.cvtColor(cv2.absdiff(roughly, wanted), cv2.COLOR_RGB2GRAY)
    alike = errors <= np.sort(errors, axis=None)[errors.size * 3 // 4]
    return np.asarray(cv2.transform(view, _matching(seen, wanted, alike.view(np.uint8))))


def _matching(seen: Image, wanted: Image, mask: Image | None) -> Floats:
    """Each colour's gain and offset, as a matrix."""
    (mean, spread), (wanted_mean, wanted_spread) = (
        cv2.meanStdDev(each, mask=mask) for each in (seen, wanted)
    )
    gains = (wanted_spread + 1) / (spread + 1)
    return np.hstack([np.diagflat(gains), wanted_mean - gains * mean], dtype=float)


def _shares(image: Image) -> np.typing.NDArray[np.float32]:
    """Red and green as shares of the total, which shading leaves alone."""
    red, green, blue = cv2.split(image.astype(np.float32))
    total = red + green + blue + 1
    return np.asarray(cv2.merge([red / total, green / total]))
