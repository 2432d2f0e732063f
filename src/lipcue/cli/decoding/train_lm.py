"""Estimate a Kneser-Ney n-gram model, and write it as LM/lm.arpa."""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import LangDir
from lipcue.core.options import POSITIVE
from lipcue.jobs.stage import Stage
from lipcue.lang.language_model import MOST_NGRAMS, train_lm


def run(
    text: Annotated[Path, "text directory, or a data directory's `text`: ID WORD WORD..."],
    lang: LangDir,
    stage: Annotated[Stage, "LM", "directory to write"],
    *,
    order: Annotated[int, "words in the longest n-gram", POSITIVE] = 3,
    class_order: Annotated[int, "also write classes.arpa, with n-grams this long"] = 0,
    most_ngrams: Annotated[int, "past this, the rarest are dropped", POSITIVE] = MOST_NGRAMS,
    dev: Annotated[Path | None, "transcripts by which to weigh a text's sources"] = None,
    held_out: Annotated[tuple[Path, ...], "data directories whose sentences are left out"] = (),
) -> None:
    model = train_lm(
        text, lang, order=order, class_order=class_order, most_ngrams=most_ngrams, dev=dev,
        held_out=held_out, workers=stage,
    )  # fmt: skip
    model.write_into(stage.work)
