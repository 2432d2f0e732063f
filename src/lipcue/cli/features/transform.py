"""Apply a fitted transform, such as PCA, LDA, tandem networks or measured leads."""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, NewData
from lipcue.data.datadir import DataDir
from lipcue.features.transform_dir import read_transform
from lipcue.features.writing import write_transformed


def run(transform: Annotated[Path, "transform directory"], data: Data, stage: NewData) -> None:
    write_transformed(stage, data, read_transform(transform, DataDir(data)))
