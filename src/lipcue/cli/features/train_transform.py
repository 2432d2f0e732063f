"""Fit a transform of your own, for steps/transform.sh to apply. Its fields are further options."""

from typing import Annotated

from lipcue.cli._arguments import Data
from lipcue.core.options import BY_NAME
from lipcue.data.datadir import DataDir
from lipcue.features.chain import Transform
from lipcue.features.transform_dir import fit_transform, write_transform
from lipcue.jobs.stage import Stage


def run(
    data: Data,
    stage: Annotated[Stage, "OUT", "transform directory to write"],
    *,
    transform: Annotated[Transform, "its registered name", BY_NAME],
) -> None:
    source = DataDir(data)
    write_transform(stage.work, fit_transform(source, transform, workers=stage), source)
