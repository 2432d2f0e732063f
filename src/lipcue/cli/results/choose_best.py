"""Copy the best system, with its graph, tuning and decodes.

List the systems from the one expected to be worst to the one expected to be best. It takes the last
that no other beats significantly on dev, so that a small dev set does not choose by luck. The file
`chosen` names it, `choice.txt` says why, and `options` lists the runs that made it. A system or a
decode that is out of date is left out.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import NewModel
from lipcue.system.choosing import copy_best


def run(
    systems: Annotated[list[Path], "model directories, decoded on dev, the expected best last"],
    stage: NewModel,
) -> None:
    copy_best(stage, systems)
