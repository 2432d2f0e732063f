"""Group phones into visemes with self-organising maps, one of consonants and one of vowels.

VISEMES gets visemes.txt, the table, which you may edit; map.png, a picture of the maps; and
visemes.json, what the picture shows. The lang directory's ipa.txt says which phones are vowels.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, LangDir
from lipcue.jobs.stage import Stage
from lipcue.visemes.discovery import find_visemes
from lipcue.visemes.options import VisemeOptions


def run(
    data: Data,
    lang: LangDir,
    ali: Annotated[Path, "directory with phones.ctm, as from aligning the sound"],
    stage: Annotated[Stage, "VISEMES", "directory to write"],
    *,
    options: VisemeOptions,
) -> None:
    find_visemes(data, lang, ali, options, workers=stage)
