"""The networks' options, apart from the networks so that `--help` need not import torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

from lipcue.core.options import FRACTION, POSITIVE, SIGNED
from lipcue.core.registry import register
from lipcue.features.resync import PAPER_LEADS


@dataclass(frozen=True)
class Schedule:
    epochs: Annotated[int, "passes over the training data", POSITIVE] = 20
    muon_rate: Annotated[float, "peak rate of dense layers' weights; 0 gives them to AdamW"] = 0.01
    adam_rate: Annotated[float, "peak rate of the other weights"] = 0.003
    weight_decay: Annotated[float, "decoupled weight decay"] = 0.1
    seed: Annotated[int, "seed of the first weights, the batches and the augmentation"] = 0


@dataclass(frozen=True)
class TandemOptions(Schedule):
    epochs: Annotated[int, "passes, each over a frame in every 80 ms", POSITIVE] = 15
    shift: Annotated[
        Mapping[str, float], "milliseconds by which each stream leads the phone times", SIGNED
    ] = field(default_factory=PAPER_LEADS.copy)
    context: Annotated[float, "milliseconds on each side that a network over points sees"] = 120.0
    joint: Annotated[bool, "add the stream `joint`, from a network that reads all streams"] = False
    dimensions: Annotated[int, "most features that a stream keeps", POSITIVE] = 16


@dataclass(frozen=True)
class SequenceOptions(Schedule):
    epochs: Annotated[int, "passes over the training data", POSITIVE] = 60
    muon_rate: Annotated[float, "peak rate of dense layers' weights"] = 0.015
    weight_decay: Annotated[float, "decoupled weight decay"] = 0.2
    batch_size: Annotated[int, "sentences in a batch", POSITIVE] = 12
    auxiliary_weight: Annotated[
        float, "of each stream's auxiliary loss, on its part of the cues"
    ] = 0.3
    variety: Annotated[
        float, "how far to disguise the cuer; 1 suits a model for other people", FRACTION
    ] = 0.0


@register("mouth_network_options")
@dataclass(frozen=True)
class MouthNetworkOptions(Schedule):
    epochs: Annotated[int, "passes, each over as many frames as hold speech", POSITIVE] = 30
    stream: Annotated[str, "stream of square grey pictures"] = "mouth"
    width: Annotated[int, "channels of the layers over time", POSITIVE] = 192
    score_period: Annotated[float, "milliseconds between its scores", POSITIVE] = 10.0
