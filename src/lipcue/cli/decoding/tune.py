"""Tune the LM weight, insertion penalty and stream weights for accuracy on a dev set.

Written to GRAPH/tuning, the values become the defaults of steps/decode.sh and lipcue transcribe.
A value given as an option is held fixed. It also fits the confidences.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import GraphDir, ModelDir
from lipcue.hmm.decoder import SearchOptions
from lipcue.jobs.stage import Stage
from lipcue.system.decoding import tune
from lipcue.system.graph_dir import read_graph, write_tuned

RUNNER = "decode_cmd"


def run(
    model: ModelDir,
    graph: GraphDir,
    dev: Annotated[Path, "data directory to tune on; never the test set"],
    stage: Annotated[Stage, "TUNING", "directory to write, usually GRAPH/tuning"],
    *,
    tune_weights: Annotated[bool, "also try other stream weights"] = True,
    options: SearchOptions,
) -> None:
    tuned = tune(dev, model, read_graph(graph), options, tune_weights=tune_weights, workers=stage)
    write_tuned(stage.work, tuned.tuned, tuned.checksum, graph)
