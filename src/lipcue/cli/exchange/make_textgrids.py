"""Write an alignment as Praat TextGrids, with tiers for phones, words, hand shapes and positions.

There is one for each recording. The hand's tiers are not measured: they hold the cues that the
chart expects, at the phones' times less DATA's shifts. A miscue cannot show in them.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import LangDir
from lipcue.core.options import SIGNED
from lipcue.data.datadir import DataDir
from lipcue.data.recordings import RecordingOptions
from lipcue.interop.praat import write_textgrids
from lipcue.jobs.stage import Stage
from lipcue.lang.lang import Lang


def run(
    data: Annotated[Path, "data directory that was aligned"],
    lang: LangDir,
    ali: Annotated[Path, "alignments from steps/align.sh"],
    stage: Annotated[Stage, "OUT", "directory to write"],
    *,
    shift: Annotated[
        Mapping[str, float] | None,
        "milliseconds by which shape and position lead (default: those of steps/resync.sh)",
        SIGNED,
    ] = None,
    recording_options: RecordingOptions,
) -> None:
    write_textgrids(stage, DataDir(data), Lang.read(lang).chart, ali, shift, recording_options)
