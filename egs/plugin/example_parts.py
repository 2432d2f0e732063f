"""A front end, a transform and a network of your own. docs/plugins.md shows how to use them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Self

import numpy as np
from torch import Tensor, nn

import lipcue


@lipcue.register("cues_and_speed")
@dataclass(frozen=True)
class CuesAndSpeed(lipcue.LandmarkFrontEnd):
    """The usual three streams, and a fourth: how fast the fingertip moves."""

    fps: Annotated[float, "frame rate of the streams"] = 50.0

    def streams(self, landmarks: lipcue.Landmarks) -> lipcue.Features:
        cues = lipcue.CueFrontEnd(lipcue.CueOptions(fps=self.fps)).streams(landmarks)
        velocity = np.gradient(cues.streams["position"][:, :2], cues.frame_shift, axis=0)
        speed = np.linalg.norm(velocity, axis=1, keepdims=True)
        return cues.with_streams({**cues.streams, "speed": speed})


@lipcue.register("clipping")
@dataclass(frozen=True)
class Clipping(lipcue.Transform):
    """Holds each feature within the range that most of the training data keeps to."""

    percent: Annotated[float, "of the training frames to cut off at each end"] = 0.5
    limits: Mapping[str, np.ndarray] = field(default_factory=dict)

    def fitted(self, data: lipcue.Dataset) -> Self:
        utterances = [features for _, features in data.usable_features()]
        limits = {}
        for name in data.layout.names:
            frames = np.concatenate([features.streams[name] for features in utterances])
            limits[name] = np.percentile(frames, [self.percent, 100 - self.percent], axis=0)
        return replace(self, limits=limits)

    def apply(self, features: lipcue.Features, speaker: str | None = None) -> lipcue.Features:
        streams = features.streams.items()
        return features.with_streams({name: x.clip(*self.limits[name]) for name, x in streams})


class Recurrent(nn.Module):
    def __init__(self, inputs: int, hidden: int, units: int) -> None:
        super().__init__()
        self.before = nn.Sequential(nn.Linear(inputs, 2 * hidden), nn.GELU())
        self.lstm = nn.LSTM(2 * hidden, hidden, batch_first=True, bidirectional=True)
        self.output = nn.Sequential(nn.LayerNorm(2 * hidden), nn.Linear(2 * hidden, units))

    def forward(self, frames: Tensor) -> Tensor:
        frames = self.before(frames)
        context, _ = self.lstm(frames)
        return self.output(frames + context)


@lipcue.register("bilstm")
@dataclass(frozen=True)
class BiLstm(lipcue.Architecture):
    hidden: Annotated[int, "units in each direction"] = 96

    def module(self, inputs: int, units: int) -> nn.Module:
        return Recurrent(inputs, self.hidden, units)
