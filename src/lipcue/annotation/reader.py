"""The networks that read a hand, as they are stored."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch

from lipcue.annotation.confidence import DEFAULT_CONFIDENCE_WEIGHTS, ConfidenceFeatures
from lipcue.annotation.hand import Hand
from lipcue.annotation.names import PLACES, SHAPES, place_named
from lipcue.annotation.network import CueNetwork, cue_scores, inputs
from lipcue.core import shipped, storage
from lipcue.core.arrays import Floats, Plane, Weights
from lipcue.core.files import StrPath
from lipcue.core.registry import register
from lipcue.lang.chart import CueChart
from lipcue.nnet.weights import with_weights

READER_FILE = "cue_reader.safetensors"


class FrameProbabilities(NamedTuple):
    cues: Floats  # (networks, frames, shapes x positions)
    shapes: Floats  # (frames, shapes), from each frame alone, averaged over the networks


@register("cue_reader")
@dataclass(frozen=True, eq=False)
class CueReader:
    ensemble: tuple[Weights, ...]
    confidence_weights: tuple[float, ...] = DEFAULT_CONFIDENCE_WEIGHTS

    def validate(self) -> None:
        weights, feature_count = self.confidence_weights, len(ConfidenceFeatures._fields)
        is_valid = len(weights) == feature_count and np.isfinite(weights).all()
        storage.require(is_valid, f"confidence_weights must be {feature_count} finite numbers")

    @classmethod
    def read(cls, directory: StrPath | None = None) -> Self:
        """By default, the one that comes with lipcue."""
        return storage.load_as(Path(directory or shipped.FOLDER, READER_FILE), cls)

    @cached_property
    def _networks(self) -> list[CueNetwork]:
        return [with_weights(CueNetwork(), weights) for weights in self.ensemble]

    @torch.no_grad()
    def still_shape(self, fingers: Plane) -> tuple[str, float]:
        """The shape that several readings of one hand show, and its probability."""
        chances = np.mean([each.still_shapes(fingers) for each in self._networks], axis=(0, 1))
        return SHAPES[chances.argmax()], float(chances.max())

    @torch.no_grad()
    def compute_probabilities(self, hand: Hand, chart: CueChart) -> FrameProbabilities:
        """Score the cues of `chart` in `hand`, which must be at the networks' frame rate."""
        places = set(map(place_named, chart.positions))
        no_shape = torch.tensor([shape not in chart.shapes for shape in SHAPES])
        no_place = torch.tensor([place not in places for place in PLACES])
        frames, scores, frame_shapes = torch.from_numpy(inputs(hand))[None], [], []
        for network in self._networks:
            logits = network(frames)
            shape = logits.shape.masked_fill(no_shape, -torch.inf).log_softmax(2)
            place = logits.place.masked_fill(no_place, -torch.inf).log_softmax(2)
            scores.append(cue_scores(logits.cue, shape, place)[0, :, 1:])
            frame_shapes.append(logits.still_shape[0].softmax(1))
        return FrameProbabilities(
            torch.stack(scores).exp().numpy(), torch.stack(frame_shapes).mean(0).numpy()
        )
