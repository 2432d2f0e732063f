"""The network that finds cues in a hand's movement."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lipcue.annotation.hand import TIP, Hand
from lipcue.annotation.names import PLACES, SHAPES
from lipcue.core.arrays import Floats, Plane
from lipcue.nnet.conv import Block, dropout, normalised
from lipcue.nnet.sequence import with_motion

PERIOD = 0.04  # seconds between its frames
# Each point is measured from its finger's knuckle, and the thumb's tip from the little finger's.
_ORIGINS = [0, 0, 1, 2, 17, 0, 5, 5, 5, 0, 9, 9, 9, 0, 13, 13, 13, 0, 17, 17, 17]
_GAPS = [4, 4, 4, 8, 12], [5, 9, 8, 12, 16]  # of the thumb, and between the fingers
_REACHES = [4, 8, 12, 16, 20, 8], [17, 0, 0, 0, 0, 12]
_USUAL_PLACES, _PLACE_SCALES = np.array([0, -0.4 + 0.7j, -0.4 + 0.7j]), np.array([3, 1.5, 1.5])
_RAISED = 1.3  # face widths from the mouth
_FINGER_INPUTS, _PLACE_INPUTS, _OTHER_INPUTS = 45, 12, 7
_DETAIL, _WIDTH, _EARLY_BLOCKS, _LATE_BLOCKS = 16, 112, 2, 5


class Logits(NamedTuple):
    cue: Tensor  # (batch, frames): that one is being made
    shape: Tensor
    place: Tensor
    still_shape: Tensor  # these two are from each frame alone
    still_place: Tensor


class CueNetwork(nn.Module):
    """Each frame is read alone first. Its neighbours then correct that, and tell cues apart."""

    def __init__(self) -> None:
        super().__init__()
        self.shape = _dense(_FINGER_INPUTS, 96, 64, len(SHAPES) + _DETAIL)
        self.place = _dense(_PLACE_INPUTS, 48, len(PLACES))
        frame = len(SHAPES) + _DETAIL + _PLACE_INPUTS + _OTHER_INPUTS
        early = (Block(_WIDTH) for _ in range(_EARLY_BLOCKS))
        self.early = nn.Sequential(_dense(2 * frame, _WIDTH, _WIDTH), *early)
        self.manner = nn.Linear(_WIDTH, _WIDTH)  # of the whole sentence
        self.late = nn.Sequential(*(Block(_WIDTH) for _ in range(_LATE_BLOCKS)))
        self.output = nn.Linear(_WIDTH, 1 + len(SHAPES) + len(PLACES))

    def forward(self, frames: Tensor) -> Logits:
        fingers, places, others = frames.split([_FINGER_INPUTS, _PLACE_INPUTS, _OTHER_INPUTS], 2)
        still_shape, detail = self.shape(fingers).float().split([len(SHAPES), _DETAIL], 2)
        still_place, visible = self.place(places).float(), others[..., -1:]
        read = torch.cat([2 * still_shape.softmax(2), detail.tanh(), places, others], 2)
        hidden = self.early(with_motion(read))
        usual = (normalised(hidden) * visible).sum(1, True) / (visible.sum(1, True) + 10)
        hidden = normalised(self.late(hidden + self.manner(usual)))
        output = self.output(dropout(hidden, self.training)).float()
        cue, shape, place = output.split([1, len(SHAPES), len(PLACES)], 2)
        return Logits(
            cue[..., 0] - 2, shape + still_shape, place + still_place, still_shape, still_place
        )

    def still_shapes(self, fingers: Plane) -> Floats:
        """The probability of each shape, in each frame alone."""
        logits = self.shape(torch.from_numpy(finger_inputs(fingers).astype(np.float32)))
        return np.asarray(logits[:, : len(SHAPES)].softmax(1).numpy())


def cue_scores(cue: Tensor, shapes: Tensor, places: Tensor) -> Tensor:
    """Joins log probabilities into CTC's: the blank's, and then those of each shape's places."""
    pairs = (shapes[..., None] + places[..., None, :]).flatten(2)
    blank, made = functional.logsigmoid(torch.stack([-cue, cue]))[..., None]
    return torch.cat([blank, made + pairs], 2)


def inputs(hand: Hand) -> Floats:
    """Places and reaches are also given against the sentence's own, since people differ in both."""
    scaled = (hand.places - _USUAL_PLACES) * _PLACE_SCALES
    places, reaches = np.hstack([scaled.real, scaled.imag]), _distances(hand.fingers, _REACHES)
    weights = hand.visible * (np.abs(hand.places[:, TIP]) < _RAISED) + 1e-6

    def standardised(values: Floats, least_deviation: float) -> Floats:
        centred = values - np.average(values, 0, weights)
        return np.asarray(
            centred / np.sqrt(np.average(centred**2, 0, weights) + least_deviation**2)
        )

    own = [standardised(places, 0.15), standardised(reaches, 0.08), hand.visible]
    return np.column_stack([finger_inputs(hand.fingers), places, *own]).astype(np.float32)


def finger_inputs(fingers: Plane) -> Floats:
    bones = (fingers - fingers[:, _ORIGINS])[:, 1:]
    values = 2 * np.hstack([bones.real, bones.imag, _distances(fingers, _GAPS)])
    return np.asarray(values.clip(-5, 5))  # a lost hand may have next to no palm


def _distances(fingers: Plane, pairs: Sequence[list[int]]) -> Floats:
    return np.asarray(np.abs(fingers[:, pairs[0]] - fingers[:, pairs[1]]).clip(max=4))


def _dense(*widths: int) -> nn.Sequential:
    layers = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths)]
    return nn.Sequential(*[part for layer in layers for part in (layer, nn.GELU())][:-1])
