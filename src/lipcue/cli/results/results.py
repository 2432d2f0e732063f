"""Fill a recipe's RESULTS template (Jinja) with the current scores under a work directory."""

from pathlib import Path
from typing import Annotated

from lipcue.core.errors import LipcueError
from lipcue.jobs.pages import Sources, write_page


def run(
    template: Annotated[Path, "Markdown, in which `results` is an evaluate.results.Results"],
    results: Annotated[Path, "directory to write, WORK_DIR/exp/results; WORK_DIR gets a copy"],
) -> None:
    def render(sources: Sources) -> str:
        from lipcue.evaluate.results import Results

        return Results(sources).fill(template)

    if len(results.absolute().parents) < 2:
        raise LipcueError(f"{results} is in no work directory; name WORK_DIR/exp/results")
    write_page(results.absolute() / "RESULTS.md", "lipcue results", [template.absolute()], render)
