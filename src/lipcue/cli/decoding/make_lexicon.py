"""Make a lang directory with an open vocabulary, in the phones of another.

It has the commonest words of the text and the dictionary, and any words that LANG has. With
--words and --phones, the chance of each way of saying a word is learnt from those sentences.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import LangDir
from lipcue.core.errors import LipcueError
from lipcue.core.options import POSITIVE
from lipcue.jobs.stage import Stage
from lipcue.lang.vocabulary import VOCABULARY_SIZE, make_lexicon


def run(
    text: Annotated[Path, "text directory"],
    lang: LangDir,
    stage: Annotated[Stage, "OUT_LANG", "lang directory to write"],
    *,
    size: Annotated[int, "words to take", POSITIVE] = VOCABULARY_SIZE,
    lexicon: Annotated[Path | None, "your own entries, which come before the dictionary's"] = None,
    words: Annotated[Path | None, "training sentences in words"] = None,
    phones: Annotated[Path | None, "the same sentences in LANG's phones"] = None,
) -> None:
    if bool(words) != bool(phones):
        raise LipcueError("give both --words and --phones, or neither")
    labelled = (words, phones) if words and phones else None
    make_lexicon(text, lang, size=size, lexicon=lexicon, labelled=labelled).write(stage.work)
