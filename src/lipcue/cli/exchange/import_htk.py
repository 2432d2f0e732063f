"""Make a data directory from HTK parameter files and an MLF.

Ids are the files' stems, behind their speakers if they would not sort by speaker. If the MLF has
times they go to OUT_DATA/phones.ctm.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import NewData
from lipcue.core.options import POSITIVE
from lipcue.data.silences import SILENCES
from lipcue.interop.htk_import import import_htk


def run(
    script: Annotated[Path, "HTK script file: a parameter file a line, or NAME=FILE[FIRST,LAST]"],
    stage: NewData,
    *,
    mlf: Annotated[Path | None, "labels, with or without times"] = None,
    streams: Annotated[
        Mapping[str, int] | None, "each one's width, in order (default: one stream)", POSITIVE
    ] = None,
    speakers: Annotated[Path | None, "`STEM SPEAKER` lines (default: one speaker)"] = None,
    silences: Annotated[tuple[str, ...], "labels to leave out of transcripts"] = SILENCES,
) -> None:
    import_htk(stage, script, mlf, streams, speakers, silences)
