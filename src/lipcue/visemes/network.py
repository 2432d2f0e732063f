"""A TDNN or a Jordan network that classifies frames, and is decoded by time alignment."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from lipcue.core.arrays import Floats, Ints, Weights
from lipcue.core.registry import register
from lipcue.data.ctm import Segment
from lipcue.data.dataset import Dataset
from lipcue.data.streams import Features, Layout, in_frames
from lipcue.features.projection import Moments
from lipcue.features.timing import with_deltas
from lipcue.hmm.scorer import Scorer
from lipcue.hmm.topology import STATES, Topology, Tree
from lipcue.lang.lang import Lang
from lipcue.nnet.devices import device
from lipcue.nnet.targets import frame_classes
from lipcue.nnet.trainer import train
from lipcue.nnet.weights import weights_of, with_weights
from lipcue.visemes.jordan import Jordan
from lipcue.visemes.options import VisemeNetworkOptions
from lipcue.visemes.tdnn import Tdnn

_BATCH_UTTERANCES = 16
_FEWEST_BATCHES = 40  # in a pass; with fewer steps, a small corpus teaches it only silence
_PADDING = -1


def build_network(layout: Layout, classes: int, options: VisemeNetworkOptions) -> nn.Module:
    inputs = sum(layout.widths) * (options.deltas + 1)
    if options.network == "jordan":
        return Jordan(inputs, options.hidden, classes)
    delays = (options.input_delay, options.hidden_delay)
    frames = [math.ceil(in_frames(delay, layout.frame_shift)) for delay in delays]
    return Tdnn(inputs, options.hidden, classes, *frames)


@register("viseme_network")
@dataclass(frozen=True)
class VisemeNetwork(Scorer):
    """A viseme's three states share its output, and so only set its shortest duration."""

    topology: Topology
    layout: Layout
    options: VisemeNetworkOptions
    mean: Floats
    deviation: Floats
    parameters: Weights
    log_priors: Floats

    @cached_property
    def _network(self) -> nn.Module:
        network = build_network(self.layout, len(self.topology.phones), self.options)
        return with_weights(network, self.parameters)

    @property
    def lm_weight(self) -> float:
        return 0.02 / self.frame_shift

    @torch.no_grad()
    def log_posteriors(self, features: Features) -> Floats:
        """Returns (frames, visemes)."""
        frames = (with_deltas(features.matrix(), self.options.deltas) - self.mean) / self.deviation
        return np.asarray(self._network(torch.from_numpy(frames)[None])[0].log_softmax(dim=1))

    def scores(self, features: Features) -> Floats:
        return np.repeat(self.log_posteriors(features) - self.log_priors, STATES, axis=1)


def train_viseme_network(
    data: Dataset,
    times: Mapping[str, Sequence[Segment]],
    lang: Lang,
    options: VisemeNetworkOptions,
    directory: Path,
) -> VisemeNetwork:
    """Trains on the utterances in `times`, whose features must be usable."""
    keys, classes = sorted(times), len(lang.phones)

    def example(key: str) -> tuple[Floats, Ints]:
        features = data.features(key)
        middles = features.times + features.frame_shift / 2
        labels = frame_classes("", times[key], middles, lang)
        return with_deltas(features.matrix(), options.deltas), labels

    moments, counts = Moments(), np.ones(classes)
    for frames, labels in map(example, keys):
        moments.add(frames)
        np.add.at(counts, labels, 1)
    mean = moments.mean.astype(np.float32)
    deviation = np.sqrt(np.abs(np.diag(moments.covariance)) + 1e-20).astype(np.float32)

    def batches(random: np.random.Generator) -> list[Ints]:
        count = max(math.ceil(len(keys) / _BATCH_UTTERANCES), min(len(keys), _FEWEST_BATCHES))
        return np.array_split(random.permutation(len(keys)), count)

    def loss(network: nn.Module, batch: Ints) -> Tensor:
        examples = [example(keys[index]) for index in batch]
        frames = pad_sequence([torch.from_numpy((x - mean) / deviation) for x, _ in examples], True)
        labels = pad_sequence([torch.from_numpy(y) for _, y in examples], True, _PADDING)
        with torch.autocast(device().type, enabled=False):  # too small to gain by it
            scores = network(frames.to(device())).transpose(1, 2)
        return functional.cross_entropy(scores, labels.to(device()), ignore_index=_PADDING)

    network = train(
        lambda: build_network(data.layout, classes, options), batches, loss, options, directory
    )
    topology = Topology(lang.phones, Tree.monophones(classes))
    log_priors = np.log(counts / counts.sum()).astype(np.float32)
    return VisemeNetwork(
        topology, data.layout, options, mean, deviation, weights_of(network), log_priors
    )
