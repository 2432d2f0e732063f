"""Cuts small grey pictures out of frames, as they would look in a steady light."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from lipcue.core.arrays import Bools, Floats, Image
from lipcue.data.frames import Frame
from lipcue.features.timing import interpolate
from lipcue.video.square import Square

_BROW_HEIGHT, _BROW_WIDTH, _BROW_PIXELS = 0.6, 0.8, 12  # face widths from the mouth
_STEADY, _CHANGED = 0.12, 0.2  # relative changes of the light: left alone, and wholly undone
_DIMMEST = 0.25  # of the usual contrast; in less, nothing can be seen


def grey_pictures(
    frames: Iterable[Frame],
    heads: Sequence[Square],
    regions: Sequence[Sequence[Square]],
    side: int,
    face_seen: Bools,
) -> tuple[Floats, Bools]:
    """Returns (regions, frames, side * side), and the frames in which the face can be seen.

    Each of `regions` has a square for each frame. The light is read from the upper face, which
    speech leaves alone.
    """
    pictures = np.zeros((len(regions), len(heads), side * side), np.float32)
    brows = np.zeros((len(heads), _BROW_PIXELS**2), np.float32)
    for index, (frame, head) in enumerate(zip(frames, heads, strict=True)):
        brow = head.part(-1j * _BROW_HEIGHT, _BROW_WIDTH)
        brows[index] = _grey(brow.shrink(frame.image, _BROW_PIXELS))
        for stream, squares in zip(pictures, regions, strict=True):
            stream[index] = _grey(squares[index].shrink(frame.image, side))
    levels, contrasts = brows.mean(axis=1) + 1, brows.std(axis=1) + 1
    level, contrast = np.median(levels[face_seen]), np.median(contrasts[face_seen])
    change = np.maximum(np.abs(levels / level - 1), np.abs(contrasts / contrast - 1) / 2)
    for index in np.flatnonzero(change > _STEADY).tolist():
        evened = (pictures[:, index] - levels[index]) * contrast / contrasts[index] + level
        share = np.interp(change[index], (_STEADY, _CHANGED), (0, 1))
        pictures[:, index] += share * (evened - pictures[:, index])
    return pictures, face_seen & (contrasts >= _DIMMEST * contrast)


def filled_in(pictures: Floats, seen: Bools) -> Floats:
    """Those that were not seen are made from their neighbours."""
    frames = np.arange(len(seen), dtype=float)
    return pictures if seen.all() else interpolate(frames[seen], pictures[seen], frames)


def _grey(picture: Image) -> Image:
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8).ravel()
