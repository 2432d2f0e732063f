"""Train sequence networks by CTC, on any number of streams. They need no resynchronisation."""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, LangDir, NewModel
from lipcue.core.options import BY_NAME, POSITIVE
from lipcue.nnet.architecture import Architecture, ConvArchitecture
from lipcue.nnet.options import SequenceOptions
from lipcue.system.nnet_training import train_nnet

RUNNER = "cuda_cmd"
TRAINS_NETWORKS = True


def run(
    data: Data,
    lang: LangDir,
    stage: NewModel,
    *,
    networks: Annotated[int, "how many to train and combine, each in a job", POSITIVE] = 1,
    dev: Annotated[Path | None, "data directory whose accuracy the training curve shows"] = None,
    network: Annotated[Architecture, "its registered name", BY_NAME] = ConvArchitecture(),
    options: SequenceOptions,
) -> None:
    model = train_nnet(data, lang, network, options, networks=networks, dev=dev, workers=stage)
    model.write_into(stage.work)
