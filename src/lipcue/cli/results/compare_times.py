"""Measure how near an alignment's word boundaries are to known ones, and write boundaries.json.

Where two words meet in the reference, they share one boundary, which is as far off as the worse of
the first's end and the second's start. Those of an utterance that the aligner had to skip all
count as misses. Phones can be compared in the same way; silences are left out.
"""

from pathlib import Path
from typing import Annotated

from lipcue.core.files import write_json
from lipcue.evaluate.boundaries import compare_times
from lipcue.jobs.stage import Stage


def run(
    reference: Annotated[Path, "CTM of the known times"],
    aligned: Annotated[Path, "CTM of the same words, such as ALI/words.ctm"],
    stage: Annotated[Stage, "OUT", "directory to write"],
    *,
    tolerance: Annotated[float, "milliseconds within which a boundary is right"] = 60.0,
) -> None:
    stage.depends_on(aligned.with_name("skipped"))
    write_json(stage.work / "boundaries.json", compare_times(reference, aligned, tolerance))
