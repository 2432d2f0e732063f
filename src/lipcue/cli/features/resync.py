"""Delay each hand stream by the time that it leads the lips: O(t - shift).

`--shift auto` measures each cuer's leads from DATA's transcripts, and writes them with intervals
to leads.json and leads.png. Use it on training data only, and shift the other sets alike:

    steps/resync.sh --shift auto data/train data/train_auto
    steps/resync.sh --shift data/train_auto data/dev data/dev_auto
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from lipcue.cli._arguments import Data, NewData
from lipcue.core.options import SIGNED
from lipcue.data.datadir import DataDir
from lipcue.features.resync import PAPER_LEADS, Resync
from lipcue.features.transform_dir import read_transform, write_transform
from lipcue.features.writing import write_transformed


def run(
    data: Data,
    stage: NewData,
    *,
    shift: Annotated[
        Literal["auto"] | Mapping[str, float] | Path,
        "milliseconds for each stream; auto; or the output of an earlier auto",
        SIGNED,
    ] = PAPER_LEADS,
    lang: Annotated[Path | None, "for auto (default: the lang directory beside DATA)"] = None,
) -> None:
    source = DataDir(data)
    if isinstance(shift, Path):
        transform = read_transform(shift, source)
    elif isinstance(shift, Mapping):
        source.layout.require(shift)
        transform = Resync(shift)
    else:
        from lipcue.system.leads import measure_leads, resync_by, write_leads

        stage.depends_on(lang := lang or data.parent / "lang")
        measured = measure_leads(source, lang, workers=stage)
        write_leads(stage.work, measured)
        write_transform(stage.work, transform := resync_by(measured), source)
    write_transformed(stage, data, transform)
