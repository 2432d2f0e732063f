"""Fit principal components to each stream. Apply them with steps/transform.sh."""

from collections.abc import Mapping
from typing import Annotated

from lipcue.cli._arguments import Data, NewTransform
from lipcue.core.options import POSITIVE
from lipcue.data.datadir import DataDir
from lipcue.features.projection import fit_pca
from lipcue.features.transform_dir import write_transform


def run(
    data: Data,
    stage: NewTransform,
    *,
    dimensions: Annotated[Mapping[str, int], "components to keep; other streams pass", POSITIVE],
) -> None:
    source = DataDir(data)
    write_transform(stage.work, fit_pca(source, dimensions), source)
