"""Score a small corpus in folds, each read by MODEL once it is adapted on the others.

DATA holds features made as the model's were: steps/make_feats.sh makes them. The pooled score goes
to EXP/decode_folds: in the words of the model's graph if the transcripts are such words, and else
in phones.
"""

import logging
from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, LangDir, ModelDir
from lipcue.data.datadir import DataDir
from lipcue.data.validate import as_dataset
from lipcue.evaluate.scoring import Score
from lipcue.evaluate.significance import FEWEST_SENTENCES
from lipcue.evaluate.summary import figures, headline
from lipcue.evaluate.words import references_for
from lipcue.jobs.stage import Stage
from lipcue.lang.lang import Lang
from lipcue.system.adaptation import Adapting
from lipcue.system.cross_validation import (
    FoldOptions,
    decode_utterances,
    held_out_readings,
    is_scored,
    references_of,
)
from lipcue.system.decode_dir import Decoded
from lipcue.system.decoding import with_a_graph
from lipcue.system.graph_dir import search_files

RUNNER = "cuda_cmd"
TRAINS_NETWORKS = True
log = logging.getLogger(__name__)


def run(
    data: Data,
    lang: LangDir,
    model: ModelDir,
    stage: Annotated[Stage, "EXP", "directory to write"],
    *,
    words: Annotated[Path | None, "the same data in words, for EXP/decode_folds_words"] = None,
    check_transcripts: Annotated[
        bool, "score recordings that do not match their text, but do not adapt on them"
    ] = True,
    options: FoldOptions,
) -> None:
    stage.depends_on(*search_files(model))
    source, start = as_dataset(data), with_a_graph(model, None)
    adapting = Adapting.of(source, Lang.read(lang), start, leads=not start.scorer.topology.is_ctc)
    scored = {"decode_folds": references_of(adapting)}
    if words:
        scored["decode_folds_words"] = "words", references_for(DataDir(words), start.vocabulary)
    training_ids = adapting.select_training_ids(check_transcripts)
    scored_ids = [name for name in adapting.usable_ids if is_scored(source, name, options)]
    readings = held_out_readings(adapting, options, stage, scored_ids, training_ids)
    parent_results = decode_utterances(start, source, scored_ids)
    for name, (units, references) in scored.items():
        own = {key: said for key, said in references.items() if is_scored(source, key, options)}
        heard = {key: reading for key, reading in readings.items() if key in own}
        decoded = Decoded.of(heard, units, start.vocabulary, start.calibration)
        metrics = decoded.write(stage.work / name, own)
        if len(own) < FEWEST_SENTENCES:
            log.info("%s: too few utterances (%d) to estimate the accuracy", name, len(own))
            continue
        parent_hypotheses = {
            utterance_id: result.labels(units)
            for utterance_id, result in parent_results.items()
            if utterance_id in own
        }
        parent_metrics = figures(Score.of(own, parent_hypotheses))
        log.info("%s, in %s: %s", name, units, headline(metrics))
        log.info("%s, before adaptation: %s", name, headline(parent_metrics))
