"""Split a data directory by utterance into SPLIT/1 to SPLIT/N, for jobs of your own."""

from typing import Annotated

from lipcue.cli._arguments import Data
from lipcue.core.options import POSITIVE
from lipcue.data.subsets import write_shares
from lipcue.data.validate import as_data_dir
from lipcue.jobs.stage import Stage


def run(
    data: Data,
    parts: Annotated[int, "N; it is lowered if there are fewer utterances", POSITIVE],
    stage: Annotated[Stage, "SPLIT", "directory to write, usually DATA/splitN"],
) -> None:
    stage.nj = parts
    write_shares(stage, as_data_dir(data))
