"""The cue streams, less what tells one face and hand from another."""

from collections.abc import Sequence

import numpy as np

from lipcue.core.arrays import Floats, Plane, plane

_WRIST, _KNUCKLES, _POINTING_TIPS = 0, [5, 9, 13, 17], [8, 12]
_SHARPNESS = 12.0  # in each face width by which one finger outreaches the other


def portable_streams(
    lips: Floats, hand: Floats, visible: Floats, opposite: Sequence[int]
) -> dict[str, Floats]:
    """Takes (frames, points, 3) in face widths, and the place of each lip point's mirror image.

    lips: x, y of half the points, each averaged with its opposite. A turn of the head cancels out.
    shape: hand points 1 to 20, along and across the palm, in palm lengths.
    position: x, y of the leading fingertip, the knuckles and the wrist; then whether it is seen.
    """
    lips = (lips - lips.mean(axis=1, keepdims=True))[..., :2]
    half = [place for place, other in enumerate(opposite) if place <= other]
    symmetrical = (lips + lips[:, opposite] * (-1, 1))[:, half] / 2

    fingers, places = on_palm(plane(hand))[:, 1:], places_of(plane(hand))
    return {
        "lips": symmetrical,
        "shape": np.hstack([fingers.real, fingers.imag]),
        "position": np.column_stack([places.real, places.imag, visible]),
    }


def on_palm(points: Plane) -> Plane:
    """A hand's points along and across its palm, in palm lengths from the wrist."""
    wrist, knuckles = _palm(points)
    return (points - wrist) / (knuckles - wrist)


def places_of(points: Plane) -> Plane:
    """Its leading fingertip, its knuckles and its wrist."""
    wrist, knuckles = _palm(points)
    # A soft choice between the two fingers, so that the tip does not jump as they change places.
    tips = points[:, _POINTING_TIPS]
    weights = np.exp(_SHARPNESS * np.abs(tips - wrist))
    tip = np.average(tips, axis=1, weights=weights, keepdims=True)
    return np.hstack([tip, knuckles, wrist])


def _palm(points: Plane) -> tuple[Plane, Plane]:
    return points[:, [_WRIST]], points[:, _KNUCKLES].mean(axis=1, keepdims=True)
