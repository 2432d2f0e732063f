"""Put systems side by side, and test whether each differs in accuracy from the first.

The table ends with the options, commit and library versions behind it. A decode that is out of
date is refused. To compare with one on purpose, as before and after an edit to the code, copy its
hyp.txt elsewhere and name the files. Files are scored as by `lipcue score`.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli.results._units import UnitsOption
from lipcue.core.errors import LipcueError
from lipcue.data.transcripts import as_transcripts
from lipcue.evaluate.comparison import Format, System, Table
from lipcue.evaluate.summary import read_comparable_scores, score
from lipcue.jobs.pages import Sources
from lipcue.jobs.provenance import software_of


def run(
    systems: Annotated[list[Path], "decode directories, or files: REF HYP..."],
    *,
    format: Annotated[Format, "of the table"] = "text",
    names: Annotated[
        str | None, "of the systems, with commas between (default: their paths)"
    ] = None,
    units: UnitsOption = "auto",
) -> None:
    if all(path.is_dir() for path in systems):
        paths, files = systems, [path / "hyp.txt" for path in systems]
        scores = read_comparable_scores(systems)
    elif len(systems) > 1 and not any(path.is_dir() for path in systems):
        paths = files = systems[1:]
        references = as_transcripts(systems[0])
        scores = [score(references, file, units=units) for file in files]
    else:
        raise LipcueError("name decode directories that exist, or a reference and hypothesis files")
    titles = [name.strip() for name in names.split(",")] if names else list(map(str, paths))
    if len(titles) != len(paths):
        raise LipcueError(f"--names has {len(titles)} for {len(paths)} systems; give one for each")
    sources = list(map(_current, files))
    table = Table.of(
        [
            System(title, system_score, list(own.runs()), software_of(own.steps()))
            for title, system_score, own in zip(titles, scores, sources, strict=True)
        ]
    )
    print("\n".join(table.lines(format)))


def _current(file: Path) -> Sources:
    sources = Sources(Path.cwd())
    sources.has(file.absolute())
    for line in sources.left_out():
        raise LipcueError(f"out of date: {line}")
    return sources
