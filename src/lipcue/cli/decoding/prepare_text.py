"""Make plain text ready for a lexicon and a language model.

It is divided into sentences and words, and its numbers and abbreviations are spelt out. Sentences
that repeat a held-out one, word for word or nearly, are left out and listed in TEXT/removed.txt.
"""

from pathlib import Path
from typing import Annotated

from lipcue.jobs.stage import Stage
from lipcue.lang.text import prepare_text


def run(
    sources: Annotated[
        list[Path], "text or subtitle files, directories of them, or data directories"
    ],
    stage: Annotated[Stage, "TEXT", "text directory to write"],
    *,
    language: Annotated[str, "fr, en, zh, or another code as espeak-ng names it"] = "fr",
    held_out: Annotated[tuple[Path, ...], "data directories whose sentences are left out"] = (),
) -> None:
    prepare_text(*sources, language=language, held_out=held_out, workers=stage)
