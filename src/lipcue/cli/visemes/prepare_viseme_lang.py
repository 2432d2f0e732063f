"""Make a lang directory whose words are the visemes of a phone-to-viseme table.

It also holds classes.txt, the phones of each viseme, and spellings.txt, the visemes of each of
LANG's words, for utils/spell_in_visemes.sh. With --grammar, grammar.txt allows the same sentences.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import LangDir
from lipcue.jobs.stage import Stage
from lipcue.lang.lang import Lang
from lipcue.visemes.directories import write_viseme_lang


def run(
    table: Annotated[Path, "`PHONE VISEME` lines, as from steps/train_visemes.sh"],
    lang: LangDir,
    stage: Annotated[Stage, "VISEME_LANG", "lang directory to write"],
    *,
    grammar: Annotated[Path | None, "grammar of LANG's words, in HTK's HParse notation"] = None,
) -> None:
    write_viseme_lang(stage.work, table, Lang.read(lang), grammar)
