"""Copy a model of French words with its numbers rounded, so that it packs into a third the size."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np

from lipcue import Model, SearchOptions
from lipcue.cli import run_script
from lipcue.jobs.stage import Stage
from lipcue.system.graph_dir import search_files

NGRAM_STEP = 1 / 32  # of a logarithm to base 10


def run(
    model: Annotated[Path, "model directory, of sequence networks and word classes"],
    stage: Annotated[Stage, "OUT_MODEL", "model directory to write"],
) -> None:
    stage.depends_on(*search_files(model))
    exact = Model.read(model)
    scorer = replace(exact.scorer, ensemble=tuple(map(rounded_weights, exact.scorer.ensemble)))
    scores = exact.graph.word_scores
    scores = replace(scores, words=rounded(scores.words), classes=rounded(scores.classes))
    graph = replace(exact.graph, word_scores=scores)
    replace(exact, scorer=scorer, graph=graph, tuned=SearchOptions()).write_into(stage.work)


def rounded_weights(weights):
    """To half precision. The whitening is small, and magnifies errors."""
    return {
        name: values if "whitening" in name else values.astype(np.float16).astype(np.float32)
        for name, values in weights.items()
    }


def rounded(ngrams):
    names = ("log_probabilities", "backoffs")
    steps = {name: np.round(getattr(ngrams, name) / NGRAM_STEP) for name in names}
    return replace(ngrams, **{name: NGRAM_STEP * values for name, values in steps.items()})


if __name__ == "__main__":
    run_script()
