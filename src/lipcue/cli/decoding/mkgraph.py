"""Build a decoding graph: a free loop of the lexicon's words, an n-gram model or a grammar.

LANG may be in other symbols than the model, since both are read through IPA.
`lipcue transcribe` uses the graph at MODEL/graph.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import LangDir, ModelDir
from lipcue.hmm.word_scores import CLASS_WEIGHT
from lipcue.jobs.stage import Stage
from lipcue.system.graph_dir import write_graph
from lipcue.system.graphs import make_graph

RUNNER = "decode_cmd"


def run(
    lang: LangDir,
    model: ModelDir,
    stage: Annotated[Stage, "GRAPH", "graph directory to write"],
    *,
    lm: Annotated[Path | None, "LM directory, or an ARPA file, plain or .gz"] = None,
    grammar: Annotated[Path | None, "grammar in HTK's HParse notation"] = None,
    class_weight: Annotated[float, "of an LM directory's word classes"] = CLASS_WEIGHT,
) -> None:
    graph = make_graph(
        lang, model, lm=lm, grammar=grammar, class_weight=class_weight, workers=stage
    )
    write_graph(stage.work, graph)
