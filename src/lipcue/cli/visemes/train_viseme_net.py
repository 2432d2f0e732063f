"""Train a TDNN or a Jordan network to give each frame the viseme (or phone) that ALI has there."""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, LangDir, NewModel
from lipcue.visemes.options import VisemeNetworkOptions
from lipcue.visemes.training import train_viseme_net

TRAINS_NETWORKS = True


def run(
    data: Data,
    lang: LangDir,
    ali: Annotated[Path, "directory with phones.ctm, as from steps/align.sh"],
    stage: NewModel,
    *,
    options: VisemeNetworkOptions,
) -> None:
    train_viseme_net(data, lang, ali, options, workers=stage).write_into(stage.work)
