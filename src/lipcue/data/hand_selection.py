"""Selects the cueing hand from a table that has both hands."""

import numpy as np

from lipcue.core.arrays import Floats, Plane, plane
from lipcue.data.landmark_points import (
    FACE_SIDES,
    FINGERTIPS,
    mask_placeholders,
    select_face_points,
)

# From the centre of the face to a raised fingertip. Distances ignore the image's aspect ratio,
# which is not yet known, so vertical ones are up to 1.8 times too long.
_MAX_REACH_FACE_WIDTHS = 2.0
_LOWERED_HAND_WEIGHT = 0.05  # of its movement, so that a rising hand is preferred to a still one
_JITTER_FACE_WIDTHS = 0.02  # a smaller displacement between frames is not movement
_MAX_STEP_FACE_WIDTHS = 0.5  # a larger displacement between frames is another hand
_MEMORY_FRAMES = 150  # time constant with which earlier movement is forgotten


class HandSelector:
    """Selects, for each block of frames, the hand that has lately moved most near the face.

    `hand_side` left or right selects by the side of the face instead.
    """

    def __init__(self, hand_side: str) -> None:
        self._side_sign = {"left": -1, "right": 1}.get(hand_side, 0)
        self._scores = np.zeros(2)
        self._last_tips: Plane = np.full((2, len(FINGERTIPS)), np.nan, complex)
        self._has_occurred = np.zeros(2, bool)

    def select_hand(self, hands: Floats, face: Floats) -> Floats:
        """Return the cueing hand of `hands`, which has shape (frames, 2, HAND_POINTS, 3)."""
        candidates = [mask_placeholders(hands[:, index]) for index in (0, 1)]
        self._has_occurred |= [np.isfinite(hand[:, 0, 0]).any() for hand in candidates]
        if not self._has_occurred.all():
            return candidates[int(self._has_occurred[1])]
        hands = np.stack(candidates, axis=1)
        left, right = plane(select_face_points(face, FACE_SIDES)[..., :2]).T
        with np.errstate(divide="ignore", invalid="ignore"):
            tips = plane(hands[:, :, FINGERTIPS, :2]) - ((left + right) / 2)[:, None, None]
            tips /= np.abs(right - left)[:, None, None]
        steps = np.zeros(tips.shape[:2])
        for frame_index, frame_tips in enumerate(tips):
            if self._compute_cost(frame_tips[::-1]) < self._compute_cost(frame_tips):
                hands[frame_index] = hands[frame_index, ::-1]  # the exporter swapped their labels
                tips[frame_index] = frame_tips[::-1]
            steps[frame_index] = np.abs((frame_tips - self._last_tips).mean(axis=1))
            self._last_tips = frame_tips
        if self._side_sign:
            evidence = self._side_sign * np.sign(tips.real.mean(axis=2))
        else:
            evidence = np.clip(steps, _JITTER_FACE_WIDTHS, None) - _JITTER_FACE_WIDTHS
            evidence[steps > _MAX_STEP_FACE_WIDTHS] = 0
        is_raised = np.abs(tips).min(axis=2) < _MAX_REACH_FACE_WIDTHS
        self._scores *= np.exp(-len(tips) / _MEMORY_FRAMES)
        self._scores += np.nansum(evidence * np.where(is_raised, 1, _LOWERED_HAND_WEIGHT), axis=0)
        return hands[:, int(self._scores.argmax())]

    def _compute_cost(self, tips: Plane) -> float:
        """Return the distance from the previous frame's hands to `tips`, in face widths."""
        distances = np.abs((tips - self._last_tips).mean(axis=1))
        return float(np.fmin(distances, _MAX_STEP_FACE_WIDTHS).sum())
