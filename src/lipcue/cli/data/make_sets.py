"""Divide a data directory at random into SETS/train, SETS/dev and SETS/test.

All recordings of one sentence go to the same set. Those that an earlier stage skipped are drawn
like the others, and count as deletions where they land.
"""

from typing import Annotated

from lipcue.cli._arguments import Data
from lipcue.core.options import FRACTION
from lipcue.data.validate import as_data_dir
from lipcue.evaluate.splits import split_by_sentence
from lipcue.jobs.stage import Stage


def run(
    data: Data,
    stage: Annotated[Stage, "SETS", "directory to write"],
    *,
    test_share: Annotated[float, "of the utterances", FRACTION] = 0.2,
    dev_share: Annotated[float, "of the utterances", FRACTION] = 0.08,
    seed: Annotated[int, "of the random choice"] = 0,
) -> None:
    source, shares = as_data_dir(data), {"test": test_share, "dev": dev_share}
    for name, kept in split_by_sentence(source.references(), shares, seed, source.failed).items():
        source.write_subset(stage.work / name, kept)
