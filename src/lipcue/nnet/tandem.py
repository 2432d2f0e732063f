"""Tandem features: each stream's scores in a frame classifier, taken before the softmax."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lipcue.core.arrays import Ints, Weights
from lipcue.core.errors import LipcueError
from lipcue.core.registry import register
from lipcue.data.streams import Features, Layout, in_frames
from lipcue.features.chain import Transform
from lipcue.features.projection import Projection
from lipcue.nnet.weights import with_weights
from lipcue.nnet.whitening import Whitening

JOINT = "joint"
_HIDDEN = 128
_BLOCK_FRAMES = 512


@register("tandem_windows")
@dataclass(frozen=True)
class Windows:
    spacing: float = 40  # milliseconds between the frames of a window
    joint_context: float = 320  # milliseconds on each side, which must span the hand's lead


class PictureClassifier(nn.Module):
    """The paper's CNN, over one square grey picture."""

    def __init__(self, side: int, classes: int) -> None:
        super().__init__()
        self.side, self.offsets = side, np.zeros(1, int)
        layers: list[nn.Module] = []
        for before, after, kernel in ((1, 16, 5), (16, 32, 3), (32, 48, 3)):
            convolution = nn.Conv2d(before, after, kernel, 2, kernel // 2, bias=False)
            layers += [convolution, nn.BatchNorm2d(after), nn.ReLU()]
        hidden = nn.Linear(48 * math.ceil(side / 8) ** 2, 64)
        self.layers = nn.Sequential(
            *layers, nn.Flatten(), hidden, nn.ReLU(), nn.Linear(64, classes)
        ).to(memory_format=torch.channels_last)

    def forward(self, windows: Tensor) -> Tensor:
        pictures = windows.view(-1, 1, self.side, self.side)
        if self.training:  # a tracker never frames the region quite alike
            jitter = torch.randn(len(pictures), 2, 3, device=pictures.device)
            warp = torch.eye(2, 3, device=pictures.device) + 0.06 * jitter
            with torch.autocast(pictures.device.type, enabled=False):
                grid = functional.affine_grid(warp, list(pictures.shape), align_corners=False)
                pictures = functional.grid_sample(pictures, grid, "bilinear", "border", False)
        scores: Tensor = self.layers(pictures)
        return scores


class PointClassifier(nn.Module):
    """The paper's ANN, over a window of frames of one stream, or of several side by side."""

    def __init__(self, widths: Sequence[int], classes: int, offsets: Ints) -> None:
        super().__init__()
        self.widths, self.offsets = list(widths), offsets
        self.whitenings = [Whitening(width) for width in widths]
        self.parts = nn.ModuleList(self.whitenings)
        inputs = sum(whitening.components for whitening in self.whitenings) * len(offsets)
        size = _HIDDEN * min(len(widths), 2)
        hidden = nn.Linear(inputs, size), nn.GELU(), nn.Linear(size, size), nn.GELU()
        self.layers = nn.Sequential(nn.Flatten(), *hidden, nn.Linear(size, classes))

    def forward(self, windows: Tensor) -> Tensor:
        streams = zip(self.whitenings, windows.split(self.widths, dim=2), strict=True)
        scores: Tensor = self.layers(torch.cat([whiten(part) for whiten, part in streams], dim=2))
        return scores


Classifier = PictureClassifier | PointClassifier


class Classifiers(nn.Module):
    """One for each stream that `classes` names."""

    def __init__(
        self,
        layout: Layout,
        classes: Mapping[str, int],
        context: float,
        windows: Windows = Windows(),
    ) -> None:
        super().__init__()

        def offsets(milliseconds: float) -> Ints:
            count = int(milliseconds // windows.spacing)
            step = in_frames(windows.spacing, layout.frame_shift)
            return np.unique(np.round(step * np.arange(-count, count + 1)).astype(int))

        self.streams: dict[str, Classifier] = {
            name: PictureClassifier(layout.picture_side(name), classes[name])
            if name in layout.pictures
            else PointClassifier([width], classes[name], offsets(context))
            for name, width in zip(layout.names, layout.widths, strict=True)
        }
        if JOINT in classes and JOINT not in layout.names:
            wide = offsets(windows.joint_context)
            self.streams[JOINT] = PointClassifier(layout.widths, classes[JOINT], wide)
        self.parts = nn.ModuleList(self.streams.values())

    def windows(self, name: str, features: Features, frames: Ints) -> Tensor:
        """What a stream's classifier sees of each of these frames."""
        source = features.streams[name] if name in features.streams else features.matrix()
        seen = source.take(frames[:, None] + self.streams[name].offsets, axis=0, mode="clip")
        return torch.from_numpy(seen).float()


@register("tandem")
@dataclass(frozen=True)
class Tandem(Transform):
    layout: Layout
    classes: Mapping[str, int]
    context: float  # milliseconds
    weights: Weights
    decorrelation: Projection  # for the diagonal Gaussians that follow
    windows: Windows = Windows()

    @cached_property
    def _network(self) -> Classifiers:
        network = Classifiers(self.layout, self.classes, self.context, self.windows)
        return with_weights(network, self.weights)

    @torch.no_grad()
    def apply(self, features: Features, speaker: str | None = None) -> Features:
        if features.layout != self.layout:
            raise LipcueError(f"the networks read {self.layout}, and were given {features.layout}")
        blocks = np.array_split(np.arange(len(features)), math.ceil(len(features) / _BLOCK_FRAMES))
        streams = {}
        for name, classifier in self._network.streams.items():
            seen = (self._network.windows(name, features, block) for block in blocks)
            scores = torch.cat(list(map(classifier, seen)))
            streams[name] = (scores - scores.mean(dim=1, keepdim=True)).numpy()
        return self.decorrelation.apply(Features(streams, features.frame_shift, features.offset))
