"""Make a transform that keeps the low frequencies of picture streams, in place of PCA."""

from collections.abc import Mapping
from typing import Annotated

from lipcue.cli._arguments import Data, NewTransform
from lipcue.core.options import POSITIVE
from lipcue.data.datadir import DataDir
from lipcue.features.dct import fit_dct
from lipcue.features.transform_dir import write_transform


def run(
    data: Data,
    stage: NewTransform,
    *,
    dimensions: Annotated[Mapping[str, int], "coefficients to keep; other streams pass", POSITIVE],
) -> None:
    source = DataDir(data)
    write_transform(stage.work, fit_dct(source.layout, dimensions), source)
