"""Copy a data directory with its transcripts in visemes. The copy points to the same archives."""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, NewData
from lipcue.data.validate import as_data_dir
from lipcue.visemes.directories import write_viseme_data


def run(
    viseme_lang: Annotated[Path, "lang directory from utils/prepare_viseme_lang.sh"],
    data: Data,
    stage: NewData,
) -> None:
    write_viseme_data(stage.work, as_data_dir(data), viseme_lang)
