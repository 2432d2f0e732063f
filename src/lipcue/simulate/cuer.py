"""A simulated cuer who follows a cue chart, with known phone times and hand leads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.options import FRACTION, POSITIVE, SIGNED
from lipcue.data.ctm import Segment
from lipcue.data.landmarks import Landmarks
from lipcue.data.silences import SILENCE_NAME
from lipcue.lang.chart import ChartName, CueChart, chart_file
from lipcue.simulate import body
from lipcue.simulate.code import Code

IMAGE_SIZE = (720, 576)
_REST = 0.7  # seconds of silence at each end
_SECONDS = {"consonant": 0.12, "vowel": 0.16, "two cues": 0.28}
_SYLLABLES = {"CV": 0.65, "CVC": 0.15, "V": 0.1, "CCV": 0.1}
_BLEND = {"lips": 0.03, "shape": 0.035, "position": 0.045}  # seconds of coarticulation
_SLOWED = 1.444  # a tanh has a fifth of its steepest slope here
# A cue is repeated by a tap: so far out and back in face widths, over about twice these seconds.
_TAP, _TAP_SECONDS, _TAP_SLOWED = -0.15, 0.05, 1.735


@dataclass(frozen=True)
class Cuer:
    seed: Annotated[int, "decides the face, the hand and the sentences"] = 1
    position_lead: Annotated[float, "ms by which hand position leads the lips", SIGNED] = 140.0
    shape_lead: Annotated[float, "ms by which hand shape leads the lips", SIGNED] = 60.0
    jitter: Annotated[float, "standard deviation of each cue's lead, in ms"] = 20.0
    speed: Annotated[float, "rate of speech, relative to the usual", POSITIVE] = 1.0
    individuality: Annotated[float, "how far face and hand differ from the average"] = 1.0
    left_handed: Annotated[bool, "cue with the other hand"] = False
    fps: Annotated[float, "frame rate", POSITIVE] = 50.0
    noise: Annotated[float, "error of each tracked point, in face widths"] = 0.008
    dropouts: Annotated[float, "share of frames in which the tracker loses the hand", FRACTION] = (
        0.01
    )
    chart: Annotated[ChartName | Path, "the cue chart to follow"] = "french"

    @cached_property
    def code(self) -> Code:
        return Code.of(CueChart.read(chart_file(self.chart)))

    @property
    def name(self) -> str:
        return f"cuer{self.seed}"


@dataclass(frozen=True)
class Performance:
    phones: list[Segment]  # silence included
    landmarks: Landmarks  # exact, with the hand given even at rest
    targets: list[float]  # of each cue: when its movement slowed to a fifth of its peak

    @property
    def text(self) -> list[str]:
        return [phone.label for phone in self.phones if phone.label != SILENCE_NAME]


def perform(cuer: Cuer, number: int, text: Sequence[str] | None = None) -> Performance:
    """The cuer's sentence of this number: random syllables, unless phones are given."""
    random = np.random.default_rng([cuer.seed, number])
    code = cuer.code
    labels = [SILENCE_NAME, *(text or _random_sentence(code.chart, random)), SILENCE_NAME]
    usual = np.array([_SECONDS[code.kind_of(label)] for label in labels])
    durations = np.maximum(usual * random.lognormal(0, 0.2, len(labels)) / cuer.speed, 0.07)
    durations[[0, -1]] = _REST + random.uniform(0, 0.2, 2)
    bounds = np.concatenate([[0], np.cumsum(durations)]).round(3)
    times = np.arange(int(bounds[-1] * cuer.fps)) / cuer.fps
    phones = list(map(Segment, labels, bounds[:-1].tolist(), bounds[1:].tolist(), strict=True))
    starts, lips, shapes, places = map(np.array, zip(*code.poses(phones), strict=True))

    arrivals: dict[str, dict[float, float]] = {}  # for each stream, by the start of the phone

    def move(stream: str, targets: Floats, sloppiness: Floats | float, lead: float) -> Floats:
        # A consonant and its vowel share a cue, and so one target and one error in reaching it.
        changes = np.flatnonzero(np.diff(targets, axis=0).any(axis=1)) + 1
        reached = targets[[0, *changes]]
        reached = reached + sloppiness * random.standard_normal(reached.shape)
        jitter = random.normal(0, cuer.jitter * (stream != "lips"), len(changes))
        middles, blend = starts[changes] - (lead + jitter) / 1000, 1.2 * _BLEND[stream]
        arrivals[stream] = dict(zip(starts[changes], middles + _SLOWED * blend, strict=True))
        done = 0.5 + 0.5 * np.tanh((times[:, None] - middles) / blend)
        return np.asarray(reached[0] + done @ np.diff(reached, axis=0))

    face = body.face_points(np.abs(move("lips", lips, np.array([0.012, 0.008, 0.003, 0.1]), 0)))
    fingertips = move(
        "position", np.column_stack([places.real, places.imag]), 0.04, cuer.position_lead
    )
    fingers, targets = move("shape", shapes, 0.08, cuer.shape_lead), []
    for _, start, _ in code.chart.timed_syllables(phones):
        if (target := arrivals["position"].get(start, arrivals["shape"].get(start))) is None:
            middle = start - cuer.position_lead / 1000
            fingertips[:, 0] += _TAP * np.exp(-(((times - middle) / _TAP_SECONDS) ** 2))
            target = middle + _TAP_SLOWED * _TAP_SECONDS
        targets.append(float(target))
    hand, depth = body.hand_points(fingers, fingertips @ (1, 1j))
    return Performance(phones, _filmed(cuer, random, times, face, hand, depth), targets)


def as_tracked(performance: Performance, cuer: Cuer, number: int) -> Landmarks:
    """What a tracker would give: noisy points, dropouts, and no hand while it rests."""
    random, exact = np.random.default_rng([cuer.seed, number, 1]), performance.landmarks
    scale = (
        cuer.noise * np.ptp(exact.face[0, :, 0]) * np.array([1, exact.size[0] / exact.size[1], 1])
    )
    hand = exact.hand + 2 * scale * random.standard_normal(exact.hand.shape)
    face = exact.face + 0.5 * scale * random.standard_normal(exact.face.shape)
    raised = performance.phones[0].end - 0.15 - max(cuer.position_lead, cuer.shape_lead, 0) / 1000
    resting = (exact.times < raised) | (exact.times > performance.phones[-1].start + 0.15)
    hand[resting | (random.random(len(hand)) < cuer.dropouts)] = np.nan
    return replace(exact, hand=hand, face=face)


def _random_sentence(chart: CueChart, random: np.random.Generator) -> list[str]:
    patterns = random.choice(list(_SYLLABLES), random.integers(6, 12), p=list(_SYLLABLES.values()))
    phones: list[str] = []
    for kind in "".join(patterns):
        listed = chart.vowels if kind == "V" else chart.consonants
        choices = [phone for phone in listed if [phone] != phones[-1:]]
        phones.append(choices[random.integers(len(choices))])
    return phones


def _filmed(
    cuer: Cuer,
    random: np.random.Generator,
    times: Floats,
    face: body.Points,
    hand: body.Points,
    depth: Floats,
) -> Landmarks:
    """Gives the cuer their own build, then places them before a camera with a swaying head."""
    build = cuer.individuality * np.random.default_rng(cuer.seed).uniform(-1, 1, 6)
    mouth = np.abs(face[0] - body.MOUTH) < 0.19
    lips = face[:, mouth] - body.MOUTH
    face[:, mouth] = (
        body.MOUTH + lips.real * (1 + 0.12 * build[0]) + 1j * lips.imag * (1 + 0.2 * build[1])
    )
    tips = hand[:, [8]]
    hand = tips + (hand - tips) * (1 + 0.1 * build[2]) * np.exp(0.2j * build[3])
    hand += 0.05 * (build[4] + 1j * build[5])

    width, height = IMAGE_SIZE
    sway = np.sin(2 * np.pi * (times[:, None] * random.uniform(0.1, 0.4, 3) + random.random(3)))
    size = 0.2 * width * random.uniform(0.95, 1.05)
    centre = width * (0.55 + 0.01 * sway[:, :1]) + 1j * height * (0.25 + 0.01 * sway[:, 1:2])
    pixels = centre + np.hstack([hand, face]) * size * np.exp(0.04j * sway[:, 2:])
    depths = np.hstack([depth, np.zeros(face.shape)]) * size
    points = np.stack([pixels.real / width, pixels.imag / height, depths / width], axis=-1)
    if cuer.left_handed:  # a face is symmetrical, so only the hand changes sides
        points[:, : hand.shape[1], 0] = 2 * centre.real / width - points[:, : hand.shape[1], 0]
    return Landmarks(times, IMAGE_SIZE, *np.split(points, [hand.shape[1]], axis=1))
