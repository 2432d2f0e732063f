"""List every fault in a data directory, each with its file, line and remedy."""

from pathlib import Path
from typing import Annotated

from lipcue.core.errors import raise_faults
from lipcue.data.validate import find_faults


def run(
    data: Annotated[Path, "data directory"],
    *,
    read_features: Annotated[bool, "also read every matrix in feats.scp"] = True,
) -> None:
    raise_faults(find_faults(data, read_features=read_features))
    print(f"{data} is valid")
