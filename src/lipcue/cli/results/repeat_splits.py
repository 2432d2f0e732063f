"""Run an experiment on several random splits, one job each, and average its test scores.

For split N the sets are written to EXP/N/data/local/{train,dev,test}, and the script is run as
`SCRIPT --work-dir EXP/N`, on the job's own machine. It must fit everything afresh, and leave
EXP/N/exp/SYSTEM/decode_test/score.json. The means and intervals go to EXP/splits.json.
"""

from typing import Annotated

from lipcue.cli._arguments import Data
from lipcue.core.options import FRACTION
from lipcue.evaluate.repeats import repeat_splits
from lipcue.jobs.stage import Stage


def run(
    script: Annotated[str, "the experiment's script, with any options of its own"],
    data: Data,
    stage: Annotated[Stage, "EXP", "directory to write"],
    *,
    splits: Annotated[int, "how many; at least 2"] = 10,
    test_share: Annotated[float, "of the utterances", FRACTION] = 0.2,
    dev_share: Annotated[float, "taken from the rest, for tuning", FRACTION] = 0.08,
) -> None:
    repeat_splits(stage, script, data, splits, test_share, dev_share)
