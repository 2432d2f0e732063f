"""Import a Kaldi data directory, saying how the columns of its feats.scp divide into streams."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import NewData
from lipcue.core.options import POSITIVE
from lipcue.interop.kaldi_dirs import import_kaldi


def run(
    data: Annotated[Path, "Kaldi data directory"],
    stage: NewData,
    *,
    streams: Annotated[
        Mapping[str, int] | None, "each one's width, in order (default: one stream)", POSITIVE
    ] = None,
    frame_shift: Annotated[
        float | None, "milliseconds, such as 10 (default: from DATA/frame_shift)", POSITIVE
    ] = None,
) -> None:
    import_kaldi(stage, data, streams, frame_shift)
