"""What moves when someone cues or talks, scaled as a `SentenceCutter` needs it."""

import numpy as np

from lipcue.core.arrays import Floats, Plane, plane
from lipcue.data.landmarks import FACE_SIDES, FINGERTIPS, Landmarks

# In face widths. No fingertip that cues stays within so little, or goes so far from the face.
_STILL_FINGER, _REACH = 0.15, 1.7
_STILL_LIPS = 0.02
_PALM, _PALM_LENGTH = [0, 9], 0.6
_MOUTH_ENDS = (61, 291, 0, 17)  # the corners, the top and the bottom


def hand_poses(landmarks: Landmarks) -> Plane:
    """The fingertips from the face. With no face, it makes do with the hand's own size."""
    hand = _in_pixels(landmarks.hand, landmarks)
    left, right = _in_pixels(landmarks.face_points(FACE_SIDES), landmarks).T[..., None]
    tips, (wrist, knuckle) = hand[:, FINGERTIPS], hand[:, _PALM].T[..., None]
    with np.errstate(divide="ignore", invalid="ignore"):
        on_face = fingertip_poses((tips - (left + right) / 2) / abs(right - left))
        faceless = (tips - wrist) * _PALM_LENGTH / abs(knuckle - wrist) / _STILL_FINGER
    return np.where(np.isfinite(left + right) & (left != right), on_face, faceless)


def fingertip_poses(tips: Plane) -> Plane:
    """Takes (frames, fingertips), in face widths from the face."""
    is_raised = np.abs(tips).min(axis=1, keepdims=True) < _REACH
    return np.where(is_raised, tips / _STILL_FINGER, np.nan)


def lip_poses(landmarks: Landmarks) -> Plane:
    """The mouth's width and height."""
    points = _in_pixels(landmarks.face_points(FACE_SIDES + _MOUTH_ENDS), landmarks)
    face, width, height = np.abs(points[:, 1::2] - points[:, ::2]).T
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray((width + 1j * height) / face / _STILL_LIPS)[:, None]


def _in_pixels(points: Floats, landmarks: Landmarks) -> Plane:
    return plane(points[..., :2] * landmarks.size)
