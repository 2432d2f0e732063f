"""Train multi-stream triphone HMMs, tied by a decision tree."""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, EngineName, LangDir, NewModel, engine_named
from lipcue.core.options import POSITIVE
from lipcue.hmm.training import TriphoneOptions
from lipcue.system.gmm_training import train_gmm


def run(
    leaves: Annotated[int, "most tied states", POSITIVE],
    gaussians: Annotated[int, "total for each stream", POSITIVE],
    data: Data,
    lang: LangDir,
    ali: Annotated[Path, "alignments from steps/align.sh"],
    stage: NewModel,
    *,
    engine: EngineName = "lipcue",
    options: TriphoneOptions,
) -> None:
    train_gmm(
        data,
        lang,
        ali,
        gaussians=gaussians,
        leaves=leaves,
        options=options,
        engine=engine_named(engine),
        workers=stage,
    ).write_into(stage.work)
