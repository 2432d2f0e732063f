"""Train a frame classifier for each stream. steps/transform.sh then makes tandem features.

A stream that is declared a picture gets a CNN, and any other a small network over its points.
By the cue chart, `shape` learns hand shapes and `position` positions; other streams learn phones.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import LangDir, NewTransform
from lipcue.data.datadir import DataDir
from lipcue.features.transform_dir import write_transform
from lipcue.nnet.options import TandemOptions
from lipcue.system.frame_training import train_tandem

RUNNER = "cuda_cmd"
TRAINS_NETWORKS = True


def run(
    data: Annotated[Path, "data directory, before resynchronisation"],
    lang: LangDir,
    ali: Annotated[Path, "directory with phones.ctm, as from steps/align.sh"],
    stage: NewTransform,
    *,
    options: TandemOptions,
) -> None:
    source = DataDir(data)
    write_transform(stage.work, train_tandem(source, lang, ali, options, workers=stage), source)
