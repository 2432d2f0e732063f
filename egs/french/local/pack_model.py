"""Pack a model as OUT/french.tar.xz, which is what src/lipcue/models holds."""

import logging
import tarfile
from pathlib import Path
from typing import Annotated

from lipcue import Model
from lipcue.cli import run_script
from lipcue.core.files import write_json
from lipcue.jobs.stage import Stage
from lipcue.system.graph_dir import search_files

log = logging.getLogger("lipcue")


def run(
    model: Annotated[Path, "model directory"],
    stage: Annotated[Stage, "OUT", "directory to write"],
) -> None:
    stage.depends_on(*search_files(model))
    bare, packed = stage.scratch / "model", stage.work / "french.tar.xz"
    bare.mkdir(exist_ok=True)
    Model.read(model).write_into(bare)  # without the logs and records, which name this machine
    with tarfile.open(packed, "w:xz", preset=2) as archive:
        for file in sorted(path for path in bare.rglob("*") if path.is_file()):
            entry = tarfile.TarInfo(str(file.relative_to(bare)))
            entry.size = file.stat().st_size
            with file.open("rb") as content:
                archive.addfile(entry, content)
    megabytes = round(packed.stat().st_size / 1e6, 1)
    write_json(stage.work / "size.json", {"megabytes": megabytes})
    log.info("packed it into %.1f MB", megabytes)


if __name__ == "__main__":
    run_script()
