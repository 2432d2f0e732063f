"""Export a GMM-HMM as HTK's multi-stream MMF, `hmmdefs`, with its `tiedlist`.

--data adds the features as the model reads them, each stream followed by its derivatives:
feats/ID.htk, listed in `feats.list`, and their transcripts in `words.mlf`.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import ModelDir
from lipcue.interop.htk_export import export_htk
from lipcue.jobs.stage import Stage


def run(
    model: ModelDir,
    stage: Annotated[Stage, "OUT", "directory to write"],
    *,
    data: Annotated[Path | None, "data directory to write as parameter files and an MLF"] = None,
    ali: Annotated[Path | None, "alignments to write as `phones.mlf`, with times"] = None,
) -> None:
    export_htk(stage, model, data, ali)
