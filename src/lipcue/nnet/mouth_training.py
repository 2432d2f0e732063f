"""Trains the mouth network on the HMM states of an alignment, from short and altered clips."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lipcue.core.arrays import Floats, Ints
from lipcue.data.dataset import Dataset
from lipcue.features.timing import interpolate
from lipcue.hmm.targets import StateTargets
from lipcue.lang.lang import SILENCE_ID
from lipcue.nnet.devices import device
from lipcue.nnet.mouth import MouthNetwork, MouthScorer, centred, scores_per_frame
from lipcue.nnet.options import MouthNetworkOptions
from lipcue.nnet.trainer import train
from lipcue.nnet.weights import weights_of

_CLIP_SECONDS, _BATCH_CLIPS = 1.28, 12
_SILENCE_WEIGHT = 0.1  # a silent frame's chance of being a clip's middle, beside a spoken one's
_SPEED, _WARP, _CONTRAST = 0.15, 0.04, 0.15
_MIXUP = 0.4

Clip = tuple[str, Floats]  # an utterance, and the times of the clip's scores in its recording


def train_mouth_network(
    data: Dataset, targets: StateTargets, options: MouthNetworkOptions, directory: Path
) -> MouthScorer:
    layout, topology = data.layout, targets.topology
    times = {key: features.times for key, features in data.usable_features(targets.aligned(data))}
    keys, owners = list(times), np.repeat(np.arange(len(times)), [len(t) for t in times.values()])
    middles = np.concatenate(list(times.values()))
    units = np.concatenate([targets.at(key, times[key]) for key in keys])
    chances = np.where(np.isin(units, topology.table[:, SILENCE_ID]), _SILENCE_WEIGHT, 1)
    frames = math.ceil(_CLIP_SECONDS / layout.frame_shift)
    steps = scores_per_frame(layout, options)
    around = (np.arange(frames * steps) / steps - frames / 2) * layout.frame_shift
    count = math.ceil(chances.sum() / frames / _BATCH_CLIPS)

    def batches(random: np.random.Generator) -> list[list[Clip]]:
        places = random.choice(len(chances), (count, _BATCH_CLIPS), p=chances / chances.sum())
        return [
            [
                (keys[owners[p]], middles[p] + _altered(around, layout.frame_shift, random))
                for p in row
            ]
            for row in places
        ]

    def loss(network: MouthNetwork, batch: list[Clip]) -> Tensor:
        pictures = [
            interpolate(times[key], centred(data.features(key), options.stream), clock[::steps])
            for key, clock in batch
        ]
        clips = torch.from_numpy(np.stack(pictures)).to(device()).unflatten(2, (network.side, -1))
        labels = torch.from_numpy(np.stack([targets.at(*clip) for clip in batch])).to(device())
        return _mixup_loss(network, _warped(clips), labels.long())

    network = train(
        lambda: MouthNetwork(layout, topology.unit_count, options),
        batches,
        loss,
        options,
        directory,
        reads_pictures=True,
    )
    return MouthScorer(
        topology, layout, options, weights_of(network), _log_priors(units, network.units)
    )


def _altered(times: Floats, frame_shift: float, random: np.random.Generator) -> Floats:
    """At another speed, and between the frames."""
    return times * (1 + random.uniform(-_SPEED, _SPEED)) + frame_shift * random.uniform(-0.5, 0.5)


def _warped(clips: Tensor) -> Tensor:
    """Moves, stretches and perhaps mirrors each clip as a whole, and changes its contrast."""
    with torch.autocast(clips.device.type, enabled=False):
        warp = torch.eye(2, 3) + _WARP * torch.randn(len(clips), 2, 3)
        warp[:, 0] *= torch.randn(len(clips), 1).sign()
        grid = functional.affine_grid(warp.to(clips.device), list(clips.shape), align_corners=False)
        contrast = (_CONTRAST * torch.randn(len(clips), 1, 1, 1, device=clips.device)).exp()
        return contrast * functional.grid_sample(clips, grid, "bilinear", "border", False)


def _mixup_loss(network: MouthNetwork, clips: Tensor, labels: Tensor) -> Tensor:
    """Blends each clip with the next, and their labels alike (Zhang et al., 2018)."""
    share = torch.distributions.Beta(_MIXUP, _MIXUP).sample((len(clips),)).to(clips.device)
    scores = network(clips.lerp(clips.roll(1, 0), share[:, None, None, None]))
    posteriors = scores.float().log_softmax(dim=2)
    own, other = posteriors.gather(2, torch.stack([labels, labels.roll(1, 0)], 2)).mean(dim=1).T
    return -torch.lerp(own, other, share).mean()


def _log_priors(units: Ints, unit_count: int) -> Floats:
    counts = np.bincount(units, minlength=unit_count) + 1
    return np.asarray(np.log(counts / counts.sum()), np.float32)
