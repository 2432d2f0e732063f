"""Join data directories. Only the tables that all of them have are kept."""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import NewData
from lipcue.data.validate import as_data_dir
from lipcue.features.combining import write_combined


def run(data: Annotated[list[Path], "data directories"], stage: NewData) -> None:
    write_combined(stage.work, list(map(as_data_dir, data)))
