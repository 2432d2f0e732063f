"""Makes one cuer's hand move like other people's, so that a network learns what they share."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from lipcue.annotation.hand import FPS, TIP, Hand
from lipcue.annotation.network import PERIOD
from lipcue.core.arrays import Floats, Plane
from lipcue.features.timing import drift

Random = np.random.Generator
_MOST_BLUR = 0.06  # seconds; a quick cuer falls short of each shape and place
_FINGER_OF = np.repeat(range(5), 4)  # each point but the wrist
_ALONG_FINGER = np.tile([0.2, 0.5, 0.8, 1], 5)
_MOST_LAZINESS = np.array([0.6, 0.35, 0.35, 0.35, 0.35])  # the thumb is least often fully out


def disguised(hand: Hand, speed: float, flat: Plane, random: Random) -> Hand:
    """At the network's rate. `flat` are the fingers of shape 4, to which a lazy hand tends."""
    hand = _retimed(_blurred(hand, random), speed, random)
    fingers = hand.fingers.copy()
    fingers[:, 1:] += _other_fingers(fingers[:, 1:], flat[1:], hand.times, random)
    return Hand(hand.times, fingers, _other_places(hand, random), hand.visible)


def _blurred(hand: Hand, random: Random) -> Hand:
    arm, fingers = random.uniform(0.01, _MOST_BLUR * FPS, 2)
    return Hand(
        hand.times,
        gaussian_filter1d(hand.fingers, (arm + fingers) / 2, 0, mode="nearest"),
        gaussian_filter1d(hand.places, arm, 0, mode="nearest"),
        hand.visible,
    )


def _retimed(hand: Hand, speed: float, random: Random) -> Hand:
    """With an uneven rhythm, and with the fingers a little before or after the arm."""
    clock = np.arange(0, 3 * np.ptp(hand.times) / speed, PERIOD)
    times = hand.times[0] + np.cumsum(PERIOD * speed * np.exp(drift(clock, 0.25, 0.24, random)))
    times = times[: max(np.searchsorted(times, hand.times[-1]), 1)]
    clock = clock[: len(times)]
    lag = random.normal(0, 0.015) + drift(clock, 0.012, 0.4, random)
    arm = hand.at(times)
    return Hand(clock, hand.at(times + lag).fingers, arm.places, arm.visible)


def _other_fingers(fingers: Plane, flat: Plane, clock: Floats, random: Random) -> Plane:
    """What to add for another build, manner of forming each shape, and tracker."""
    laziness = random.uniform(-0.1, _MOST_LAZINESS) * random.random() ** 0.5
    moving = fingers - fingers.mean(axis=0)
    build = moving * random.normal(0, 0.1) + _normal(random, 0.03, fingers.shape[1])
    traits = np.hstack([moving.real, moving.imag]) @ random.normal(0, 0.6, (2 * len(flat), 4))
    manner = np.sin(traits + random.uniform(0, 2 * np.pi, 4)) @ _normal(random, 0.04, 4, len(flat))
    size = 0.06 * random.random()
    wobble = np.stack([_wandering(clock, size, 0.16, random) for _ in range(5)], axis=1)
    jitter = _normal(random, 0.04 * random.random(), *fingers.shape)
    lazy = laziness[_FINGER_OF] * (flat - fingers)
    return np.asarray(lazy + build + manner + wobble[:, _FINGER_OF] * _ALONG_FINGER + jitter)


def _other_places(hand: Hand, random: Random) -> Plane:
    """The fingertip's path is moved, stretched and turned, and the hand hangs from it anew."""
    tip, clock = hand.places[:, TIP], hand.times
    middle = np.average(tip, weights=hand.visible + 1e-6)
    across, down = np.exp(random.normal(-0.07, 0.2, 2))
    path = (across * (tip - middle).real + 1j * down * (tip - middle).imag) * np.exp(
        1j * random.normal(0, 0.12)
    )
    path += middle + _normal(random, 0.045, 1) + _wandering(clock, 0.025, 0.4, random)
    turn = random.normal(0, 0.25) + drift(clock, 0.08, 0.5, random)
    hanging = (hand.places - tip[:, None]) * np.exp(random.normal(0, 0.13) + 1j * turn)[:, None]
    jitter = _normal(random, 0.012 * random.random(), *hanging.shape)
    return np.asarray(path[:, None] + hanging + jitter)


def _normal(random: Random, deviation: float, *shape: int) -> Plane:
    return np.asarray(random.normal(0, deviation, (*shape, 2)) @ (1, 1j))


def _wandering(clock: Floats, deviation: float, period: float, random: Random) -> Plane:
    return drift(clock, deviation, period, random) + 1j * drift(clock, deviation, period, random)
