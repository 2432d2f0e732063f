"""Fit splicing, LDA and MLLT to each stream. Apply them with steps/transform.sh.

The classes are MODEL's tied states, at the times in ALI. Both may come from other features of the
same recordings, such as the sound. Spliced streams need no derivatives: train with --deltas 0.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, ModelDir, NewTransform
from lipcue.core.options import POSITIVE
from lipcue.data.datadir import DataDir
from lipcue.features.lda import LdaOptions
from lipcue.features.transform_dir import write_transform
from lipcue.system.frame_training import fit_lda


def run(
    data: Data,
    model: ModelDir,
    ali: Annotated[Path, "alignments from steps/align.sh"],
    stage: NewTransform,
    *,
    dimensions: Annotated[Mapping[str, int], "dimensions to keep; other streams pass", POSITIVE],
    options: LdaOptions,
) -> None:
    source = DataDir(data)
    lda = fit_lda(source, model, ali, dimensions, options, workers=stage)
    write_transform(stage.work, lda, source)
