"""When each cue's movement began and ended, from the hand's speed.

As in articulatory phonetics, a movement lasts while its speed is over a fifth of its peak.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from lipcue.annotation.annotation import SeenCue
from lipcue.annotation.glimpses import Glimpse
from lipcue.annotation.hand import FPS, KNUCKLES, TIP, Hand
from lipcue.annotation.names import PLACES, place_named
from lipcue.core.arrays import Floats, Plane
from lipcue.data.landmarks import FINGERTIPS

_SHARE_OF_PEAK = 0.2
_SMOOTHING = 0.02  # seconds
_LONGEST_APPROACH = 0.6  # seconds before the first cue is seen
_STILL = 0.4 / FPS  # face widths in a frame
_SHAPE_LAG = 0.1  # seconds
_ASTRAY = 0.3  # face widths from a target, beyond which the hand no longer holds it
# Roughly, in face widths from the mouth. Only the ways between them matter.
_WHERE = dict(
    zip(PLACES, (-0.8 + 0.05j, -0.35 - 0.3j, -0.27, 0.3j - 0.08, 0.75j - 0.08), strict=True)
)


def timed(glimpses: Sequence[Glimpse], hand: Hand) -> list[SeenCue]:
    if not glimpses:
        return []
    # A change of shape moves the fingertip, or else the knuckles. Only the arm moves both.
    arm = _velocities(hand.places[:, [TIP, KNUCKLES]])
    fingers = np.linalg.norm(_velocities(hand.fingers[:, FINGERTIPS]), axis=1)
    speed = np.abs(arm).min(axis=1)
    holds = np.searchsorted(hand.times, [each.time for each in glimpses]).tolist()
    bounds = [holds[0] - round(_LONGEST_APPROACH * FPS), *holds, len(hand.times)]
    steps = list(pairwise([None, *(each.cue for each in glimpses), None]))
    moves: list[tuple[float, float]] = []
    for (before, after), first, last in zip(steps, bounds, bounds[1:], strict=False):
        telling = speed
        if before and after and before.position != after.position:
            way = _WHERE[place_named(after.position)] - _WHERE[place_named(before.position)]
            telling = (arm * np.conj(way)).real.min(axis=1).clip(min=0)
            # A cue is glimpsed once its shape is formed, when the arm may have left already.
            first = max(first - round(_SHAPE_LAG * FPS), math.ceil(moves[-1][1]))
        elif before and after:
            telling = fingers
        # A tap is timed last, between the movements on either side.
        moves.append(moves[-1] if before == after else _movement(telling, first, last))
    seen = np.flatnonzero(hand.visible)
    if speed[max(bounds[0], 0) : holds[0] + 1].max() < _STILL:  # it was in place from the first
        moves[0] = (float(seen[0]),) * 2
    if speed[min(holds[-1], len(speed) - 1) :].max() < _STILL:  # it stays until the last
        moves[-1] = (float(seen[-1]),) * 2
    for number, (before, after) in enumerate(steps):
        if before == after:  # the hand taps: it goes away and comes back
            is_run = steps[number + 1][0] == steps[number + 1][1]
            last = bounds[number + 1] if is_run else int(moves[number + 1][0])
            first = max(bounds[number] - round(_SHAPE_LAG * FPS), math.ceil(moves[number - 1][1]))
            moves[number] = _tap(speed, first, last)
    # Where fingers and arm overlap, a movement counts from when the last is over.
    frames = np.maximum.accumulate(np.ravel(moves))
    starts, targets = frames[:-2:2], frames[1:-1:2]
    ends = [_departure(hand, speed, *hold) for hold in zip(targets, frames[2::2], strict=True)]
    times = (hand.times[0] + np.column_stack([starts, targets, ends]) / FPS).round(3).tolist()
    return [
        SeenCue(*each.cue, start, target, end, round(each.confidence, 3), each.confidence_features)
        for each, (start, target, end) in zip(glimpses, times, strict=True)
    ]


def _departure(hand: Hand, speed: Floats, target: float, next_start: float) -> float:
    """A hold lasts until the next cue, unless the hand leaves for one that was not read."""
    first = math.ceil(target)
    places = hand.places[first : int(next_start), [TIP, KNUCKLES]]
    astray = first + np.flatnonzero(np.abs(places - places[:1]).min(axis=1) > _ASTRAY)
    return max(target, _edge(speed, astray[0], -1)) if len(astray) else next_start


def _velocities(points: Plane) -> Plane:
    return np.asarray(gaussian_filter1d(points, _SMOOTHING * FPS, 0, order=1, mode="nearest"))


def _movement(speed: Floats, first: int, last: int, share: float = 1.0) -> tuple[float, float]:
    """In frames: around all between these two whose speed has this share of the highest."""
    first = min(max(first, 0), len(speed) - 1)
    between = speed[first : max(first, last) + 1]
    fast = first + np.flatnonzero(between >= share * between.max())
    return _edge(speed, fast[0], -1), _edge(speed, fast[-1], 1)


def _tap(speed: Floats, first: int, last: int) -> tuple[float, float]:
    """A tap may be slower than the flanks of the movements around it, so those are left out."""
    last = min(last, len(speed) - 1)
    while first < last and speed[first + 1] < speed[first]:
        first += 1
    while first < last and speed[last - 1] < speed[last]:
        last -= 1
    return _movement(speed[: max(first, last) + 1], first, last, share=0.5)


def _edge(speed: Floats, peak: int, step: int) -> float:
    """Goes down from a peak until the hand is slow, or gathers speed for another movement."""
    frame, top = peak, speed[peak]
    while 0 <= frame + step < len(speed):
        here, ahead = speed[frame], speed[frame + step]
        top = max(top, here)
        if ahead < _SHARE_OF_PEAK * top <= here:
            return float(frame + step * (here - _SHARE_OF_PEAK * top) / (here - ahead))
        if ahead >= here and (here < 0.7 * top or not top):
            break
        frame += step
    return frame
