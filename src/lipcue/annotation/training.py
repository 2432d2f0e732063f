"""Trains a cue reader by CTC: transcripts say which cues were made, and not when."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor

from lipcue.annotation.datasets import find_recording_table
from lipcue.annotation.disguise import disguised
from lipcue.annotation.hand import Hand
from lipcue.annotation.names import PLACES, SHAPES, place_named
from lipcue.annotation.network import CueNetwork, cue_scores, inputs
from lipcue.core.arrays import Plane, Weights
from lipcue.core.errors import UtteranceError, one_file
from lipcue.data.datadir import DataDir
from lipcue.data.dataset import report_skipped
from lipcue.data.landmarks import Landmarks
from lipcue.data.recordings import RecordingOptions
from lipcue.features.cue_front_end import CueFrontEnd
from lipcue.lang.chart import CHARTS, CueChart
from lipcue.lang.lang import Lang
from lipcue.nnet.devices import device
from lipcue.nnet.options import Schedule
from lipcue.nnet.sequence_training import ctc_loss
from lipcue.nnet.trainer import train
from lipcue.nnet.weights import weights_of
from lipcue.simulate.cuer import Cuer, as_tracked, perform

_BATCH, _LENGTH_STEP, _USUAL_CUES = 12, 8, 15
_SPEEDS = (-0.45, 0.3)  # as logarithms
_STILL_WEIGHT = 0.5  # it also draws each cue's score to a frame that shows the cue plainly
_SIMULATED, _SIMULATED_SHARE, _FIRST_SEED = 600, 0.25, 1000
# French labels seldom tell ə, at the side, from ø, at the cheekbone, so those two also make a
# class. With a class for the other three and a second blank, the probabilities still sum alike.
_SIDE_OR_CHEEKBONE, _CLASSES = len(PLACES), len(PLACES) + 2


@dataclass(frozen=True)
class Example:
    hand: Hand
    labels: list[int]

    @classmethod
    def of(cls, hand: Hand, phones: Sequence[str], chart: CueChart, unsure: str = "") -> Self:
        labels = []
        for cue, _, end in chart.syllables(phones):
            place = PLACES.index(place_named(cue.position))
            place = _SIDE_OR_CHEEKBONE if phones[math.ceil(end) - 1] == unsure else place
            labels.append(1 + SHAPES.index(cue.shape) * _CLASSES + place)
        return cls(hand, labels)


@dataclass(frozen=True)
class Batch:
    examples: list[Example]
    seed: int


def train_cue_network(
    data: DataDir,
    lang: Lang,
    schedule: Schedule,
    recording_options: RecordingOptions,
    checkpoint_directory: Path,
) -> Weights:
    """Train one network on `data` and simulated cuers, and return half-precision weights."""
    training = _Training(list(_read_examples(data, lang, recording_options)), list(_simulated()))
    network = train(CueNetwork, training.batches, training.loss, schedule, checkpoint_directory)
    return {name: value.astype(np.float16) for name, value in weights_of(network).items()}


def _read_examples(
    data: DataDir, lang: Lang, recording_options: RecordingOptions
) -> Iterator[Example]:
    front_end = CueFrontEnd().with_recording_options(recording_options)
    table, skipped = find_recording_table(data), {}
    unsure = next((symbol for symbol, sounds in lang.ipa.items() if {"ə", "ø"} <= {*sounds}), "")
    for key in data.utterances:
        try:
            with one_file(recording := Path(data.recording(table, key))):
                landmarks = Landmarks.join(front_end.blocks(recording, recording_options))
                hand = Hand.of(landmarks, front_end.hand_side)
        except UtteranceError as error:
            skipped[key] = str(error)
        else:
            yield Example.of(hand, lang.phones_of(data.words(key)), lang.cue_chart(), unsure)
    report_skipped(skipped, len(data.utterances))


def _simulated() -> Iterator[Example]:
    """They show sequences of cues that French lacks, and other places."""
    random = np.random.default_rng(0)
    for seed, chart in zip(range(_FIRST_SEED, _FIRST_SEED + _SIMULATED), cycle(CHARTS)):
        *leads, jitter, speed = random.uniform((60, 40, 10, 0.6), (160, 140, 40, 1.1))
        cuer = Cuer(seed, leads[0], leads[1], jitter, speed, chart=chart)
        performance = perform(cuer, 0)
        hand = Hand.of(as_tracked(performance, cuer, 0))
        yield Example.of(hand, performance.text, cuer.code.chart)


@dataclass(frozen=True)
class _Training:
    real: list[Example]
    simulated: list[Example]

    @cached_property
    def _flat_hand(self) -> Plane:
        fingers = np.concatenate([example.hand.fingers[::10] for example in self.real])
        shortest = np.abs(fingers[:, [8, 12, 16, 20]]).min(axis=1)
        is_thumb_in = np.abs(fingers[:, 4] - fingers[:, 17]) < 0.95
        return np.asarray(fingers[(shortest > np.percentile(shortest, 60)) & is_thumb_in].mean(0))

    def batches(self, random: np.random.Generator) -> list[Batch]:
        """Sentences of about one length go together."""
        drawn = random.integers(len(self.simulated), size=round(_SIMULATED_SHARE * len(self.real)))
        examples = self.real + [self.simulated[number] for number in drawn]
        order = np.argsort([len(each.hand.times) * random.lognormal(0, 0.08) for each in examples])
        groups = np.array_split(order, math.ceil(len(order) / _BATCH))
        return [
            Batch([examples[index] for index in groups[place]], int(random.integers(2**63)))
            for place in random.permutation(len(groups))
        ]

    def loss(self, network: CueNetwork, batch: Batch) -> Tensor:
        random = np.random.default_rng(batch.seed)
        speeds = np.exp(random.uniform(*_SPEEDS) + random.uniform(-0.1, 0.1, len(batch.examples)))
        rows = [
            inputs(disguised(example.hand, speed, self._flat_hand, random))
            for example, speed in zip(batch.examples, speeds, strict=True)
        ]
        lengths, labels = list(map(len, rows)), [example.labels for example in batch.examples]
        frames = np.arange(_LENGTH_STEP * math.ceil(max(lengths) / _LENGTH_STEP))
        padded = np.stack([row.take(frames, axis=0, mode="clip") for row in rows])
        logits = network(torch.from_numpy(padded).to(device()))

        def loss(shapes: Tensor, places: Tensor) -> Tensor:
            places = places.log_softmax(2)
            unions = [part.logsumexp(2, True) for part in places.tensor_split([2], 2)]
            scores = cue_scores(logits.cue, shapes.log_softmax(2), torch.cat([places, *unions], 2))
            return ctc_loss(torch.cat([scores, scores[..., :1]], 2), lengths, labels)

        still = loss(logits.still_shape, logits.still_place)
        return (loss(logits.shape, logits.place) + _STILL_WEIGHT * still) / len(rows) / _USUAL_CUES
