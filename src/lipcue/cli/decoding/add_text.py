"""Teach a model your own names and text, with no training.

A text is sentences, or names, a line each; or subtitles, an ELAN file or a TextGrid. Names are
written as you typed them, and the model's other words do not change. Give --lexicon for words that
are not said as they are spelt. The model must have an open vocabulary.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import ModelDir
from lipcue.core.options import FRACTION
from lipcue.jobs.stage import Stage
from lipcue.system.adding_text import add_text
from lipcue.system.graph_dir import search_files


def run(
    model: ModelDir,
    texts: Annotated[
        list[Path], "text or subtitle files, directories of them, or a text directory"
    ],
    stage: Annotated[Stage, "OUT_MODEL", "model directory to write"],
    *,
    lexicon: Annotated[Path | None, "`WORD PHONE...` lines, in IPA or SAMPA"] = None,
    weight: Annotated[
        float | None, "the text's share of the language model (default: by its size)", FRACTION
    ] = None,
) -> None:
    stage.depends_on(*search_files(model))
    add_text(model, *texts, lexicon=lexicon, weight=weight).write_into(stage.work)
