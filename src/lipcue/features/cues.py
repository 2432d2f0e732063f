"""The lips, hand-shape and hand-position streams of Cued Speech, from landmarks."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from lipcue.core.arrays import Bools, Floats
from lipcue.core.errors import UtteranceError
from lipcue.core.options import POSITIVE
from lipcue.core.registry import register
from lipcue.data.landmarks import FACE_SIDES, INNER_LIP, OUTER_LIP, Landmarks
from lipcue.data.recordings import HandSide
from lipcue.data.streams import Features, doubt_of_face
from lipcue.features.face_scale import estimate_face_scales
from lipcue.features.portable import portable_streams
from lipcue.features.timing import bridge, frame_times, interpolate

WRIST, INDEX_TIP, MIDDLE_KNUCKLE, MIDDLE_TIP = 0, 8, 9, 12

# The inner points that CSF22 has on both sides of the mouth, so that a face can be mirrored.
_INNER = tuple(point for point in INNER_LIP if point not in (191, 415, 80, 310, 88, 318, 178, 402))


@register("cue_geometry")
@dataclass(frozen=True)
class CueGeometry:
    """Points are indices in MediaPipe's face mesh."""

    outer_lip: tuple[int, ...] = OUTER_LIP
    inner_lip: tuple[int, ...] = _INNER
    face_sides: tuple[int, ...] = FACE_SIDES
    # A straight middle finger puts its tip about twice as far from the wrist as its knuckle.
    finger_out: float = 1.45

    @property
    def lips(self) -> tuple[int, ...]:
        return self.outer_lip + self.inner_lip

    @property
    def mirrored_lips(self) -> list[int]:
        """For each of `lips`, the place there of the point opposite.

        A contour starts at one corner and reaches the other half way round. Its mirror image
        starts at that other corner, and runs backwards.
        """
        return [
            self.lips.index(contour[(len(contour) // 2 - place) % len(contour)])
            for contour in (self.outer_lip, self.inner_lip)
            for place in range(len(contour))
        ]


@register("cue_options")
@dataclass(frozen=True)
class CueOptions:
    fps: Annotated[float, "frame rate of the streams", POSITIVE] = 50.0
    margin: Annotated[float, "milliseconds kept before and after the hand's span"] = 200.0
    longest_gap: Annotated[float, "longest loss of the hand, in ms, that is bridged"] = 200.0
    hand_side: HandSide = "auto"
    portable: Annotated[bool, "leave out much of what differs between people"] = False


class Upright(NamedTuple):
    """In face widths from the middle of the face, with the hand on the image's left."""

    times: Floats
    lips: Floats  # (frames, points, 3), as is the hand
    hand: Floats
    visible: Bools
    doubt: str


def upright(
    landmarks: Landmarks, options: CueOptions, geometry: CueGeometry = CueGeometry()
) -> Upright:
    """At an even rate, over the span in which the hand is seen."""
    hand_seen, face_seen = landmarks.hand_seen, landmarks.face_seen
    face = landmarks.face_points(geometry.face_sides + geometry.lips)
    face_seen &= np.isfinite(face).all(axis=(1, 2))
    for name, seen in (("face", face_seen), ("hand", hand_seen)):
        if seen.sum() < 2:
            raise UtteranceError(f"no {name} was found; check that it is in view and well lit")

    hand_times = landmarks.times[hand_seen]
    margin = options.margin / 1000
    times = frame_times(
        max(hand_times[0] - margin, landmarks.times[0]),
        min(hand_times[-1] + margin, landmarks.times[-1]),
        1 / options.fps,
    )
    aspect = np.array([1, landmarks.size[1] / landmarks.size[0], 1])
    face = interpolate(landmarks.times[face_seen], face[face_seen] * aspect, times)
    hand_at, visible = bridge(hand_times, times, options.longest_gap / 1000)
    hand = interpolate(hand_times, landmarks.hand[hand_seen] * aspect, hand_at)

    sides, lips = np.split(face, [len(geometry.face_sides)], axis=1)
    lips, hand = _on_face(lips, sides), _on_face(hand, sides)
    on_right = np.median(hand[visible | ~visible.any(), WRIST, 0]) > 0
    if options.hand_side == "right" or (options.hand_side == "auto" and on_right):
        lips, hand = lips[:, geometry.mirrored_lips] * (-1, 1, 1), hand * (-1, 1, 1)
    return Upright(times, lips, hand, visible, doubt_of_face(face_seen[hand_seen].mean()))


def cue_streams(
    landmarks: Landmarks, options: CueOptions, geometry: CueGeometry = CueGeometry()
) -> Features:
    """Measures everything in face widths, with the head upright and the hand on the image's left.

    lips: x, y of each point of the lips, from their centre.
    shape: x, y, z of hand points 1 to 20, from the wrist.
    position: x, y of the pointing fingertip and of the wrist, from the middle of the face; then
        1 where the hand is seen and 0 where it is not.
    """
    times, lips, hand, visible, doubt = upright(landmarks, options, geometry)
    if options.portable:
        streams = portable_streams(lips, hand, visible.astype(float), geometry.mirrored_lips)
    else:
        fingertip = pointing_fingertip(hand, geometry.finger_out)
        streams = {
            "lips": (lips - lips.mean(axis=1, keepdims=True))[..., :2],
            "shape": hand[:, 1:] - hand[:, [WRIST]],
            "position": np.column_stack([fingertip, hand[:, WRIST, :2], visible]),
        }
    return Features(
        {name: value.reshape(len(times), -1).astype(np.float32) for name, value in streams.items()},
        1 / options.fps,
        round(float(times[0]), 6),
        doubt=doubt,
    )


def pointing_fingertip(hand: Floats, finger_out: float = CueGeometry.finger_out) -> Floats:
    """The middle fingertip when that finger is out, else the index fingertip."""
    tip, knuckle = (
        np.linalg.norm(hand[:, point] - hand[:, WRIST], axis=1)
        for point in (MIDDLE_TIP, MIDDLE_KNUCKLE)
    )
    out = tip > finger_out * knuckle
    return np.where(out[:, None], hand[:, MIDDLE_TIP, :2], hand[:, INDEX_TIP, :2])


def _on_face(points: Floats, sides: Floats) -> Floats:
    """Puts the origin between the face's two sides, which the hand hides least."""
    left, right = (sides[:, side, 0] + 1j * sides[:, side, 1] for side in (0, 1))
    across = (right - left)[:, None]
    if not np.abs(across).all():
        raise UtteranceError("the face has no width; check the columns of points 234 and 454")
    width = np.median(np.abs(across)) * estimate_face_scales(sides)
    plane = points[..., 0] + 1j * points[..., 1] - (left + right)[:, None] / 2
    plane *= np.abs(across) / across / width
    return np.stack([plane.real, plane.imag, points[..., 2] / width], axis=-1)
