"""The viseme system's options, apart from its code so that `--help` is quick."""

from dataclasses import dataclass
from typing import Annotated, Literal

from lipcue.core.options import FRACTION, POSITIVE
from lipcue.core.registry import register
from lipcue.nnet.options import Schedule


@dataclass(frozen=True)
class VisemeOptions:
    classes: Annotated[int, "visemes to find, silence aside", POSITIVE] = 13
    segment: Annotated[float, "milliseconds of each phone that a map sees", POSITIVE] = 140.0
    anchor: Annotated[
        Literal["middle", "extreme"],
        "centre a segment on the phone's middle, or where the first feature (the lips' height) "
        "is least in a consonant and greatest in a vowel",
    ] = "extreme"
    reversals: Annotated[
        bool, "also show each segment backwards, so that it matters less which side a vowel is on"
    ] = True
    deltas: Annotated[int, "order of the derivatives added to each stream"] = 2
    side: Annotated[int, "units along each side of a map", POSITIVE] = 16
    seed: Annotated[int, "of the maps' training"] = 0


@register("viseme_network_options")
@dataclass(frozen=True)
class VisemeNetworkOptions(Schedule):
    epochs: Annotated[int, "passes over the training data", POSITIVE] = 12
    network: Annotated[Literal["tdnn", "jordan"], "time-delay network, or Jordan network"] = "tdnn"
    hidden: Annotated[int, "units of the hidden layer", POSITIVE] = 64
    deltas: Annotated[int, "order of the derivatives added to each stream"] = 2
    input_delay: Annotated[float, "milliseconds that a hidden unit of the TDNN sees", POSITIVE] = 60
    hidden_delay: Annotated[float, "milliseconds of those units that an output sees", POSITIVE] = (
        150
    )


@dataclass(frozen=True)
class ConfusionOptions:
    often: Annotated[
        float, "least share of the HMM's segments of one label that were really another", FRACTION
    ] = 0.05
    rarely: Annotated[
        float, "most times that the network swaps those two, for each time the HMM does", FRACTION
    ] = 0.5
