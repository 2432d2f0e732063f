"""Copy some of a data directory's utterances. The copy points to the same archives.

Those that an earlier stage skipped are chosen like the others, and still count as deletions.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, NewData
from lipcue.core.options import POSITIVE
from lipcue.data.subsets import choose_utterances
from lipcue.data.validate import as_data_dir


def run(
    data: Data,
    stage: NewData,
    *,
    utt_list: Annotated[Path | None, "file whose lines begin with the utterances to keep"] = None,
    speakers: Annotated[tuple[str, ...], "keep only these speakers"] = (),
    count: Annotated[int | None, "keep this many, chosen at random", POSITIVE] = None,
    seed: Annotated[int, "of that choice; a larger count adds to a smaller one's"] = 0,
) -> None:
    source = as_data_dir(data)
    source.write_subset(stage.work, choose_utterances(source, utt_list, speakers, count, seed))
