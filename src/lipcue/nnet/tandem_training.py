"""Trains the tandem networks on frame labels from phone times, moved by each stream's lead."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lipcue.core.arrays import Ints
from lipcue.data.ctm import Segment
from lipcue.data.dataset import Dataset
from lipcue.features.projection import Projection, principal_components, stream_moments
from lipcue.lang.lang import Lang
from lipcue.nnet.devices import device
from lipcue.nnet.options import TandemOptions
from lipcue.nnet.tandem import JOINT, Classifiers, PointClassifier, Tandem
from lipcue.nnet.targets import class_names, frame_classes
from lipcue.nnet.trainer import train
from lipcue.nnet.weights import weights_of

_SAMPLE_PERIOD = 0.08  # seconds; frames any closer teach little more
_BATCH_UTTERANCES = 4
_LABEL_SMOOTHING = 0.1


def train_classifiers(
    data: Dataset,
    times: Mapping[str, Sequence[Segment]],
    lang: Lang,
    options: TandemOptions,
    directory: Path,
) -> Tandem:
    """Trains on the utterances in `times`, whose features must be usable."""
    layout, utterances = data.layout, sorted(times)
    names = (*layout.names, JOINT) if options.joint else layout.names
    classes = {name: len(class_names(name, lang)) for name in names}
    stride = math.ceil(round(_SAMPLE_PERIOD / layout.frame_shift, 3))

    def build() -> Classifiers:
        network = Classifiers(layout, classes, options.context)
        points = {n: c for n, c in network.streams.items() if isinstance(c, PointClassifier)}
        sources = {name: [name] if name in layout.names else layout.names for name in points}
        moments = stream_moments(map(data.features, utterances), chain(*sources.values()))
        for name, classifier in points.items():
            for whitening, source in zip(classifier.whitenings, sources[name], strict=True):
                whitening.fit(moments[source])
        return network

    def batches(random: np.random.Generator) -> list[Ints]:
        count = math.ceil(len(utterances) / _BATCH_UTTERANCES)
        return np.array_split(random.permutation(len(utterances)), count)

    def loss(network: Classifiers, batch: Ints) -> Tensor:
        read = [data.features(utterances[index]) for index in batch]
        # Equal batches spare the convolutions a new plan in every step.
        lengths = np.array([len(features) for features in read])
        size = 32 * math.ceil(lengths.sum() / stride / 32)
        # So many frames at even steps through the utterances laid end to end, from a random start.
        places = ((np.arange(size) + torch.rand(()).item()) * lengths.sum() / size).astype(int)
        starts = np.cumsum(lengths) - lengths
        chosen = np.split(places, np.searchsorted(places, starts[1:]))
        total = torch.zeros((), device=device())
        for name, classifier in network.streams.items():
            lead = options.shift.get(name, 0) / 1000 + layout.frame_shift / 2
            seen, shown = [], []
            for index, features, frames, start in zip(batch, read, chosen, starts, strict=True):
                seen.append(network.windows(name, features, frames - start))
                clock = features.times[frames - start] + lead
                shown.append(frame_classes(name, times[utterances[index]], clock, lang))
            total += functional.cross_entropy(
                classifier(torch.cat(seen).to(device())),
                torch.from_numpy(np.concatenate(shown)).to(device()),
                label_smoothing=_LABEL_SMOOTHING,
            )
        return total

    network = train(build, batches, loss, options, directory, reads_pictures=bool(layout.pictures))
    tandem = Tandem(layout, classes, options.context, weights_of(network), Projection({}))
    scores = (tandem.apply(data.features(utterance)) for utterance in utterances)
    dimensions = {name: min(count - 1, options.dimensions) for name, count in classes.items()}
    return replace(tandem, decorrelation=principal_components(scores, dimensions))
