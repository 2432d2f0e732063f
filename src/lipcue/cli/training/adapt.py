"""Adapt a trained model, GMM or network, to a few minutes of another cuer's labelled data.

DATA holds features made as the model's were: steps/make_feats.sh makes them. The new model reads
such features too, and keeps the old one's graph and tuned values. With fewer than eight different
sentences, its weights are the old one's.
"""

from dataclasses import replace
from typing import Annotated, Literal

from lipcue.cli._arguments import Data, LangDir, ModelDir, NewModel
from lipcue.core.files import write_json
from lipcue.hmm.decoder import SearchOptions
from lipcue.system.adaptation import adapt
from lipcue.system.graph_dir import search_files

RUNNER = "cuda_cmd"
TRAINS_NETWORKS = True


def run(
    data: Data,
    lang: LangDir,
    model: ModelDir,
    stage: NewModel,
    *,
    leads: Annotated[bool, "measure the new cuer's lead times too"] = True,
    check_transcripts: Annotated[bool, "leave out recordings that do not match their text"] = True,
    keep: Annotated[
        Literal["tuning", "graph", "nothing"], "of the old search; keep less to make your own"
    ] = "tuning",
) -> None:
    adapted = adapt(
        data, lang, model, leads=leads, check_transcripts=check_transcripts, workers=stage
    )
    stage.depends_on(*search_files(model))
    if keep != "tuning":
        graph = adapted.graph if keep == "graph" else None
        adapted = replace(adapted, graph=graph, tuned=SearchOptions())
    adapted.write_into(stage.work)
    write_json(
        stage.work / "extra_leads.json", adapted.adaptation.leads if adapted.adaptation else {}
    )
