"""Sort a data directory and keep the utterances that all its tables have, after a backup."""

from pathlib import Path
from typing import Annotated

from lipcue.core.errors import raise_faults
from lipcue.data.validate import find_faults, fix


def run(data: Annotated[Path, "data directory, changed in place"]) -> None:
    kept, total = fix(data)
    print(f"kept {kept} of {total} utterances; the old files are under {data / '.backup'}")
    raise_faults(find_faults(data, read_features=False))  # what it could not mend
