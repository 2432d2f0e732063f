"""Write WORK_DIR/report.html: scores, the paper's figures, confusions and the worst sentences."""

import os
from pathlib import Path
from typing import Annotated

from lipcue.core.errors import LipcueError, fault
from lipcue.jobs.pages import Sources, write_page
from lipcue.report.sources import all_sources


def run(work_dir: Annotated[Path, "a recipe's work directory, which holds exp/"]) -> None:
    def render(sources: Sources) -> str:
        from lipcue.report import page

        return page.render(sources)

    work_dir = Path(os.path.abspath(work_dir))  # noqa: PTH100 (links stay, as in the records)
    inputs = all_sources(work_dir)
    if not (inputs or (work_dir / "report.html").exists()):
        remedy = "name the directory that holds exp/, once a system is trained"
        raise LipcueError(fault(work_dir, None, "nothing to report", remedy))
    write_page(work_dir / "exp/report/report.html", "lipcue report", inputs, render)
