"""Plot the paper's Fig. 4: a Gaussian classifier's score against the hand's assumed lead.

Writes shifts.json and shifts.png. DATA must be neither shifted nor trained with a shift (PCA
will do), and the phone times must not come from the hand.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import Data, LangDir
from lipcue.core.errors import LipcueError
from lipcue.core.options import POSITIVE, SIGNED
from lipcue.data.datadir import DataDir
from lipcue.features.shift_plot import write_shift_curves
from lipcue.jobs.stage import Stage
from lipcue.lang.lang import Lang


def run(
    data: Data,
    lang: LangDir,
    ali: Annotated[Path, "directory that holds phones.ctm"],
    stage: Annotated[Stage, "OUT", "directory to write"],
    *,
    first: Annotated[int, "smallest lead, in ms", SIGNED] = -60,
    last: Annotated[int, "largest lead, in ms", SIGNED] = 300,
    step: Annotated[int, "in ms", POSITIVE] = 10,
) -> None:
    chart = Lang.read(lang).cue_chart()
    if last < first:
        raise LipcueError("--last is below --first")
    write_shift_curves(stage.work, DataDir(data), chart, ali, list(range(first, last + 1, step)))
