"""Decode a data directory, and score it if it has transcripts.

The model is the directory above DECODE, unless --model names another. An utterance that cannot be
decoded, or that an earlier stage skipped, counts as all deletions. The words of a language are also
written as text to read, in sentences.txt.

With --units phones, transcripts of words are scored as their likeliest pronunciations. Transcripts
that the graph hardly covers are refused before anything is decoded.
"""

import logging
from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, GraphDir
from lipcue.data.datadir import DataDir
from lipcue.evaluate.summary import headline
from lipcue.hmm.decoder import SearchOptions
from lipcue.jobs.stage import Stage
from lipcue.system.decode_dir import Decoded
from lipcue.system.decoding import decode_words, readings_of, with_a_graph
from lipcue.system.graph_dir import TUNING
from lipcue.system.reading import Units
from lipcue.system.references import prepare_references

RUNNER = "decode_cmd"
log = logging.getLogger(__name__)


def run(
    graph: GraphDir,
    data: Data,
    stage: Annotated[Stage, "DECODE", "directory to write, usually EXP/decode_SET"],
    *,
    model: Annotated[Path | None, "model directory"] = None,
    units: Annotated[Units, "the graph's words, or their phones as they were cued"] = "words",
    confidences: Annotated[bool, "also write hyp.ctm, and score the confidences"] = False,
    options: SearchOptions,
) -> None:
    model, source = model or stage.output.parent, DataDir(data)
    stage.depends_on(model, graph / TUNING)
    trained = with_a_graph(model, graph)
    lang, calibration = trained.vocabulary, trained.calibration
    references = prepare_references(source, trained, units) if source.has_text else None
    if confidences or units == "phones":
        readings = readings_of(source, trained, options, workers=stage)
        decoded = Decoded.of(readings, units, lang, calibration)
    else:
        decoded = Decoded(decode_words(source, trained, options, stage), lang)
    if numbers := decoded.write(stage.work, references):
        log.info("%s/%s: %s", model.name, stage.output.name, headline(numbers))
