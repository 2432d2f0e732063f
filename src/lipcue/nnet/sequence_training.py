"""Trains a sequence network by CTC, on sentences whose timing is changed in every pass."""

import itertools
import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lipcue.core.arrays import Floats
from lipcue.data.streams import Features, Layout
from lipcue.features.projection import stream_moments
from lipcue.features.timing import drift, interpolate
from lipcue.hmm.pronounced import Pronounced
from lipcue.hmm.topology import BLANK
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Phones
from lipcue.nnet.architecture import MARGIN, SUBSAMPLING, Architecture
from lipcue.nnet.devices import device
from lipcue.nnet.options import SequenceOptions
from lipcue.nnet.sentences import Sentence
from lipcue.nnet.sequence import SequenceNetwork
from lipcue.nnet.strangers import as_strangers
from lipcue.nnet.targets import NOTHING, class_names, phone_classes
from lipcue.nnet.trainer import train

_BATCH_SPEED, _OWN_SPEED = 0.16, 0.1  # widest changes, as logarithms
_WOBBLE, _WOBBLE_PERIOD = 0.045, 0.4  # seconds: how far all streams stray, and how often they turn
_LAG, _LAG_PERIOD = 0.025, 1.0  # the same, for each stream alone
_STRANGERS_SPEED, _STRANGERS_LIPS = 0.05, 0.06  # others cue faster, with lips that are less late
_USUAL_PHONES = 25  # in a sentence; a fixed divisor gives every phone the same weight
_SEEN_BEFORE_CHOOSING = 0.7  # of a sentence's phones
_LENGTH_STEP = 4  # convolutions make a plan for each new shape, so batches come in few lengths


@dataclass(frozen=True)
class Batch:
    sentences: list[Sentence]
    seed: int


class WithAuxiliaryOutputs(nn.Module):
    """The network with an output for each stream's own cues, so that none leans on the others."""

    def __init__(self, network: SequenceNetwork, classes: Sequence[int]) -> None:
        super().__init__()
        self.network = network
        self.auxiliary = nn.ModuleList(
            map(nn.Linear, network.auxiliary_widths, classes, strict=False)
        )


@dataclass(frozen=True)
class SequenceTraining:
    sentences: Sequence[Sentence]
    read: Callable[[int], Features]  # a recording, by its number
    layout: Layout
    lang: Lang
    options: SequenceOptions
    log_level: int = logging.INFO  # of each epoch's line

    def new_network(self, architecture: Architecture) -> SequenceNetwork:
        network = architecture.network(self.layout.widths, len(self.lang.phones))
        recordings = (self.read(sentence.recording) for sentence in self.sentences)
        moments = stream_moments(recordings, self.layout.names)
        for whitening, stream in zip(network.whitenings, moments.values(), strict=True):
            whitening.fit(stream)
        return network

    def run(
        self,
        first: Callable[[], SequenceNetwork],
        directory: Path,
        dev_accuracy: Callable[[SequenceNetwork], float] | None = None,
    ) -> SequenceNetwork:
        classes = [len(class_names(name, self.lang)) for name in self.layout.names]
        trained = train(
            lambda: WithAuxiliaryOutputs(first(), classes),
            self._batches,
            self._loss,
            self.options,
            directory,
            (lambda trained: dev_accuracy(trained.network)) if dev_accuracy else None,
            self.log_level,
        )
        return trained.network

    def _batches(self, random: np.random.Generator) -> list[Batch]:
        """Sentences of about one length go together."""
        order = np.argsort([s.frames * random.lognormal(0, 0.08) for s in self.sentences])
        groups = np.array_split(order, math.ceil(len(order) / self.options.batch_size))
        return [
            Batch([self.sentences[index] for index in groups[place]], int(random.integers(2**63)))
            for place in random.permutation(len(groups))
        ]

    def _loss(self, trained: WithAuxiliaryOutputs, batch: Batch) -> Tensor:
        streams, lengths = self._retimed(batch, trained.network.architecture.period / 1000)
        if variety := self.options.variety:
            parts = zip(streams, self.layout.names, trained.network.whitenings, strict=True)
            streams = [as_strangers(*part, variety) for part in parts]
        logits, branches = trained.network(streams)
        scores = logits.detach().float().log_softmax(dim=2).cpu().numpy()
        said = [
            self._phones(sentence, own[:length])
            for sentence, own, length in zip(batch.sentences, scores, lengths, strict=True)
        ]
        loss = ctc_loss(
            logits, lengths, [[self.lang.phone_ids[p] for p in phones] for phones in said]
        )
        for name, output, branch in zip(
            self.layout.names, trained.auxiliary, branches, strict=False
        ):
            changes = [self._shown(name, phones) for phones in said]
            loss = loss + self.options.auxiliary_weight * ctc_loss(output(branch), lengths, changes)
        return loss / len(said) / _USUAL_PHONES

    @cached_property
    def _shown(self) -> Callable[[str, Phones], list[int]]:
        return cache(lambda stream, phones: _changes(phone_classes(stream, phones, self.lang)))

    @cached_property
    def _pronounced(self) -> dict[Sentence, Pronounced]:
        return {sentence: Pronounced(sentence.words, self.lang) for sentence in self.sentences}

    def _phones(self, sentence: Sentence, scores: Floats) -> Phones:
        """The pronunciation that the recording shows, once the network sees most phones at all.

        Until then it gives mostly blanks, and would choose the shortest.
        """
        pronounced = self._pronounced[sentence]
        seen = sum(unit != BLANK for unit, _ in itertools.groupby(scores.argmax(axis=1).tolist()))
        is_ready = seen >= _SEEN_BEFORE_CHOOSING * len(pronounced.likeliest)
        return pronounced.shown_by(scores) if is_ready else pronounced.likeliest

    def _retimed(self, batch: Batch, period: float) -> tuple[list[Tensor], list[int]]:
        """Each stream's input frames at another speed, rhythm and lag; and the frames of scores."""
        random, shift = np.random.default_rng(batch.seed), self.layout.frame_shift
        own = random.uniform(-_OWN_SPEED, _OWN_SPEED, len(batch.sentences))
        own += self.options.variety * _STRANGERS_SPEED
        speeds = np.exp(random.uniform(-_BATCH_SPEED, _BATCH_SPEED) + own)
        seconds = np.array([sentence.frames * shift for sentence in batch.sentences])
        lengths = np.ceil(seconds / speeds / period).astype(int)
        padded = _LENGTH_STEP * math.ceil((lengths.max() + MARGIN) / _LENGTH_STEP)
        clock = np.arange(padded * SUBSAMPLING) * period / SUBSAMPLING
        rows: list[list[Floats]] = [[] for _ in self.layout.names]
        for sentence, speed in zip(batch.sentences, speeds, strict=True):
            features = self.read(sentence.recording)
            times = features.offset + clock * speed + drift(clock, _WOBBLE, _WOBBLE_PERIOD, random)
            for row, (name, stream) in zip(rows, features.streams.items(), strict=True):
                lag = drift(clock, _LAG, _LAG_PERIOD, random)
                if self.options.variety and name == "lips":
                    lag += self.options.variety * random.uniform(0, _STRANGERS_LIPS)
                row.append(interpolate(features.times, stream, times + lag))
        streams = [torch.from_numpy(np.stack(row, dtype=np.float32)).to(device()) for row in rows]
        return streams, lengths.tolist()


def _changes(classes: Sequence[int]) -> list[int]:
    """What a stream can be seen to do: two phones in a row with one hand shape show it once."""
    shown = (each for each in classes if each != NOTHING)
    return [each for each, _ in itertools.groupby(shown)]


def ctc_loss(logits: Tensor, lengths: list[int], labels: list[list[int]]) -> Tensor:
    """A sentence that was sped up until its labels no longer fit counts for nothing."""
    return functional.ctc_loss(
        logits.float().log_softmax(dim=2).transpose(0, 1),
        torch.tensor([*itertools.chain(*labels)], dtype=torch.long, device=logits.device),
        torch.tensor(lengths),
        torch.tensor([len(row) for row in labels]),
        blank=BLANK,
        reduction="sum",
        zero_infinity=True,
    )
