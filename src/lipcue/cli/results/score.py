"""Score hypotheses against references. One that is missing counts as all deletions.

Words are compared without letter case, punctuation or the spacing of elisions, and phones exactly.
Words are never scored against phones.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli.results._units import UnitsOption
from lipcue.evaluate.scoring import Costs
from lipcue.evaluate.summary import figures, score, summary_lines, write_scored
from lipcue.jobs.stage import Stage, Step


def run(
    ref: Annotated[Path, "references, as a Kaldi `text` or an MLF"],
    hyp: Annotated[Path, "hypotheses, in either form"],
    *,
    costs: Annotated[
        Costs, "of substitution, insertion and deletion: kaldi 1 1 1, hresults 10 7 7, sclite 4 3 3"
    ] = "kaldi",
    ignore: Annotated[tuple[str, ...], "symbols to drop from both, such as sil"] = (),
    units: UnitsOption = "auto",
    details: Annotated[
        Path | None, "directory to write score.json, aligned errors and confusions in"
    ] = None,
) -> None:
    scored = score(ref, hyp, costs=costs, ignore=ignore, units=units)
    if details:
        stage, inputs = Stage(details), [ref.absolute(), hyp.absolute()]
        settings = {"files": inputs, "costs": costs, "ignore": ignore, "units": units}
        step = Step("lipcue score", settings, inputs)
        stage.run(step, lambda: write_scored(stage.work, scored))
    print("\n".join(summary_lines(scored, figures(scored))))
