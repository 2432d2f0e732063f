"""A tilted square of an image. Points of the plane are complex: x + iy, in pixels."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from lipcue.core.arrays import Floats, Image, Plane, plane


@dataclass(frozen=True)
class Square:
    centre: complex
    across: complex  # from the middle of its left edge to the middle of its right edge

    @classmethod
    def around(cls, points: Plane, rightward: complex, scale: float) -> Self:
        """The points' bounding box along `rightward`, made square and enlarged."""
        turn = rightward / abs(rightward)
        level = points / turn
        low = complex(level.real.min(), level.imag.min())
        high = complex(level.real.max(), level.imag.max())
        extent = max((high - low).real, (high - low).imag)
        return cls((low + high) / 2 * turn, scale * extent * turn)

    @classmethod
    def whole(cls, image: Image) -> Self:
        height, width = image.shape[:2]
        return cls(complex(width, height) / 2, max(width, height))

    def cut(self, image: Image, side: int, border: int = cv2.BORDER_REPLICATE) -> Image:
        step = self.across / side
        first = self.to_image(np.array((0.5 + 0.5j) / side)) - (0.5 + 0.5j)
        matrix = np.array([[step.real, -step.imag, first.real], [step.imag, step.real, first.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(image, matrix, (side, side), None, flags, border))

    def shrink(self, image: Image, side: int) -> Image:
        """Cuts it out with each pixel the mean of those that it covers, which quietens noise."""
        factor = max(1, round(abs(self.across) / side))
        large = self.cut(image, side * factor)
        return np.asarray(cv2.resize(large, (side, side), interpolation=cv2.INTER_AREA))

    def part(self, centre: complex, side: complex) -> Self:
        """Another square, given in this one's units and from its centre. `side` may turn it."""
        return type(self)(self.centre + centre * self.across, side * self.across)

    def offset_of(self, point: complex) -> complex:
        """From its centre, in its own units."""
        return (point - self.centre) / self.across

    def to_image(self, fractions: Plane) -> Plane:
        """Places points that are given as fractions of the square, from its top left corner."""
        return np.asarray(self.centre + (fractions - (0.5 + 0.5j)) * self.across)

    def points_to_image(self, fractions: Floats) -> Floats:
        """The same for rows of x, y and depth."""
        placed = self.to_image(plane(fractions))
        return np.column_stack([placed.real, placed.imag, fractions[:, 2] * abs(self.across)])
