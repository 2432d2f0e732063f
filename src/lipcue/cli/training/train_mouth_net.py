"""Train a network over mouth pictures to score the tied states of MODEL, at the times in ALI.

Both may come from the sound. The new model reads the pictures alone.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, ModelDir, NewModel
from lipcue.nnet.options import MouthNetworkOptions
from lipcue.system.frame_training import train_mouth_net

RUNNER = "cuda_cmd"
TRAINS_NETWORKS = True


def run(
    data: Data,
    model: ModelDir,
    ali: Annotated[Path, "alignments from steps/align.sh"],
    stage: NewModel,
    *,
    options: MouthNetworkOptions,
) -> None:
    train_mouth_net(data, model, ali, options, workers=stage).write_into(stage.work)
