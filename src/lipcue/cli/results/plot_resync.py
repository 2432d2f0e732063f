"""Draw one sentence's streams before and after resynchronisation, over its phone boundaries.

This is the paper's Fig. 5, as `lipcue report` draws it for the worst sentences.
"""

from pathlib import Path
from typing import Annotated

from lipcue.core.errors import LipcueError, fault
from lipcue.report import figures, sources
from lipcue.report.decodes import read_decodes
from lipcue.report.sentences import ShiftedStreams


def run(
    work_dir: Annotated[Path, "a recipe's work directory"],
    utterance: Annotated[str, "its id"],
    image: Annotated[Path, "new .png, .svg or .pdf file"],
    *,
    subset: Annotated[str, "the set that it is in"] = "dev",
) -> None:
    if image.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise LipcueError(fault(image, None, "not a figure's name", "end it in .png, .svg or .pdf"))
    decodes = next(iter(read_decodes(sources.find(work_dir, sources.SCORES)).values()), [])
    sentence = ShiftedStreams.find(work_dir, decodes, subset, Path.exists).of(utterance)
    with figures.styled(), image.open("xb") as file:
        figures.streams(sentence).savefig(file, format=image.suffix[1:].lower(), dpi=110)
