"""A network over the mouth video that scores the tied states of HMMs."""

from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor, nn
from torch.nn import functional

from lipcue.core.arrays import Floats, Weights
from lipcue.core.errors import LipcueError
from lipcue.core.registry import register
from lipcue.data.streams import Features, Layout, in_frames
from lipcue.hmm.scorer import Scorer
from lipcue.hmm.topology import Topology
from lipcue.nnet.options import MouthNetworkOptions
from lipcue.nnet.weights import with_weights

_CHANNELS = (24, 48, 96)
_DILATIONS = (1, 1, 2, 2)
_MOTION_GAIN = 3.0  # a picture differs less from its neighbours than from the mean
_SMALLEST_SIDE = 8


class MouthNetwork(nn.Module):
    """Convolutions over each picture and its motion, then over time.

    Speech can be too quick for three states a phone at the video's rate, so each picture gives
    several frames of scores.
    """

    def __init__(self, layout: Layout, units: int, options: MouthNetworkOptions) -> None:
        super().__init__()
        self.side, self.units = layout.picture_side(options.stream), units
        if self.side < _SMALLEST_SIDE:
            raise LipcueError(
                f"{options.stream} is too small a picture; use steps/make_mouth_feats.sh"
            )
        self.steps = scores_per_frame(layout, options)
        layers: list[nn.Module] = []
        side, width = self.side, options.width
        for before, after in zip((3, *_CHANNELS), _CHANNELS, strict=False):
            kernel, side = 3 if layers else 5, (side + 1) // 2
            convolution = nn.Conv2d(before, after, kernel, 2, kernel // 2, bias=False)
            layers += [convolution, nn.BatchNorm2d(after), nn.ReLU(inplace=True)]
        self.picture = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        self.summary = nn.Linear(_CHANNELS[-1] * side**2, width)
        self.time = nn.Sequential(*(_TimeBlock(width, dilation) for dilation in _DILATIONS))
        self.upsample = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, self.steps * 96), nn.GELU()
        )
        self.output = nn.Linear(96, units)

    def forward(self, clips: Tensor) -> Tensor:
        """From (clips, frames, side, side) to (clips, frames * steps, units)."""
        motion = _MOTION_GAIN * functional.pad(clips.diff(dim=1), (0, 0, 0, 0, 1, 1))
        stacked = torch.stack([clips, motion[:, :-1], motion[:, 1:]], dim=-1)
        maps = self.picture(stacked.flatten(0, 1).permute(0, 3, 1, 2))
        frames = self.summary(maps.permute(0, 2, 3, 1).reshape(*clips.shape[:2], -1))
        steps = self.upsample(self.time(frames)).reshape(len(clips), -1, self.output.in_features)
        scores: Tensor = self.output(steps)
        return scores


class _TimeBlock(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation, self.norm, self.mix = (
            dilation,
            nn.LayerNorm(width),
            nn.Linear(3 * width, width),
        )

    def forward(self, frames: Tensor) -> Tensor:
        reach, normal = self.dilation, self.norm(frames)
        padded = functional.pad(normal, (0, 0, reach, reach))
        window = torch.cat([padded[:, : -2 * reach], normal, padded[:, 2 * reach :]], dim=-1)
        return frames + functional.gelu(self.mix(window))


def scores_per_frame(layout: Layout, options: MouthNetworkOptions) -> int:
    return max(1, round(1 / in_frames(options.score_period, layout.frame_shift)))


def centred(features: Features, stream: str) -> Floats:
    """The pictures less their mean, which holds the light and the face but nothing that is said."""
    pictures: Floats = features.streams[stream] - features.streams[stream].mean(axis=0)
    return pictures


@register("mouth_network")
@dataclass(frozen=True)
class MouthScorer(Scorer):
    topology: Topology
    layout: Layout
    options: MouthNetworkOptions
    parameters: Weights
    log_priors: Floats

    @cached_property
    def _network(self) -> MouthNetwork:
        network = MouthNetwork(self.layout, self.topology.unit_count, self.options)
        return with_weights(network, self.parameters)

    @property
    def frame_shift(self) -> float:
        return self.layout.frame_shift / scores_per_frame(self.layout, self.options)

    @property
    def lm_weight(self) -> float:
        return 0.08 / self.frame_shift

    @torch.no_grad()
    def scores(self, features: Features) -> Floats:
        side = self._network.side
        clip = torch.from_numpy(centred(features, self.options.stream)).view(1, -1, side, side)
        posteriors: Floats = self._network(clip)[0].log_softmax(dim=1).numpy()
        return posteriors - self.log_priors
