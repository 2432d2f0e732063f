"""Make a recipe for your own corpus. It uses the environment that lipcue is installed in."""

import shlex
from pathlib import Path
from typing import Annotated

from lipcue.jobs.scaffold import Kind, write_recipe


def run(
    directory: Annotated[Path, "where to write it; nothing there is replaced"],
    *,
    kind: Annotated[Kind, "lipreading is for talking faces with no cues"] = "cued-speech",
) -> None:
    write_recipe(directory, kind)
    script = shlex.quote(str(directory.absolute() / "run.sh"))
    if kind == "cued-speech":
        print(f"To try it on a simulated cuer:  {script}")
    print(f"To train on your recordings:    {script} --corpus DIR")
