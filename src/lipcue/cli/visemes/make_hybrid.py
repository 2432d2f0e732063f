"""Join a viseme HMM and a network: the HMM finds the segments, and the network labels them.

The network labels every segment (HMM+NN), unless two decodes of dev are given. Then it only chooses
among visemes that the HMM often confuses and it rarely does (HMM/NN), which confusable.txt lists.
The new model gets the HMM's graphs and tuned values, so it searches exactly as the HMM does.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import NewModel
from lipcue.core.errors import LipcueError
from lipcue.data.tables import write_text
from lipcue.evaluate.summary import read_scored
from lipcue.system.graph_dir import TUNING
from lipcue.system.model import as_model
from lipcue.visemes.hybrid import confusable, make_hybrid
from lipcue.visemes.options import ConfusionOptions


def run(
    hmm: Annotated[Path, "model directory of the viseme HMM"],
    network: Annotated[Path, "model directory from steps/train_viseme_net.sh"],
    stage: NewModel,
    *,
    hmm_dev: Annotated[Path | None, "the HMM's decode of dev, for its confusions"] = None,
    network_dev: Annotated[Path | None, "the same for the network, or for HMM+NN"] = None,
    graphs: Annotated[tuple[str, ...], "names of the graph directories in HMM"] = ("graph",),
    options: ConfusionOptions,
) -> None:
    if bool(hmm_dev) != bool(network_dev):
        raise LipcueError("give both --hmm-dev and --network-dev, or neither")
    choices = None
    if hmm_dev and network_dev:
        confusions = read_scored(hmm_dev).confusions, read_scored(network_dev).confusions
        choices = confusable(*confusions, options)
        write_text(stage.work / "confusable.txt", choices)
    searcher, labeller = as_model(hmm), as_model(network)
    make_hybrid(searcher, labeller, choices).write_into(stage.work)
    for name in graphs:
        stage.depends_on(hmm / name, hmm / name / TUNING)
        hybrid = make_hybrid(searcher.with_graph(hmm / name), labeller, choices)
        hybrid.write_graph(stage.work / Path(name).name)
