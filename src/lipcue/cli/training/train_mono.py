"""Train multi-stream monophone HMMs from a flat start."""

from typing import Annotated

from lipcue.cli._arguments import Data, EngineName, LangDir, NewModel, engine_named
from lipcue.core.options import POSITIVE
from lipcue.hmm.training import MonophoneOptions
from lipcue.system.gmm_training import train_gmm


def run(
    data: Data,
    lang: LangDir,
    stage: NewModel,
    *,
    gaussians: Annotated[int, "total for each stream", POSITIVE] = 1000,
    engine: EngineName = "lipcue",
    options: MonophoneOptions,
) -> None:
    train_gmm(
        data, lang, gaussians=gaussians, options=options, engine=engine_named(engine), workers=stage
    ).write_into(stage.work)
