"""Score the targets' times and the marks of miscues on simulated cuers, into simulator.json.

Each cue's lead varies. A miscue is planted in each sentence, by cueing another phone than the
transcript's.
"""

from pathlib import Path
from typing import Annotated

import numpy as np

from lipcue import Annotator, CorpusOptions
from lipcue.annotation.transcript import align_cues
from lipcue.cli import run_script
from lipcue.core.files import write_json
from lipcue.jobs.stage import Stage
from lipcue.lang.chart import CHARTS, place_of
from lipcue.simulate.cuer import Cuer, as_tracked, perform

JITTER, TOLERANCE = 30.0, 0.04


def run(
    reader: Annotated[Path, "from steps/train_cue_reader.sh"],
    stage: Annotated[Stage, "OUT", "directory to write"],
    *,
    seed: Annotated[int, "of the first cuer; those of training count from 1000"] = 101,
    cuers: Annotated[int, "for each chart, with one sentence each"] = 100,
) -> None:
    figures = {}
    for chart in CHARTS:
        options = CorpusOptions(spelling="phones", chart=chart)
        annotator = Annotator(options, reader=reader, misfit="keep")
        near, marked, alarms = [], [], []
        for number in range(seed, seed + cuers):
            cuer = Cuer(number, jitter=JITTER, left_handed=number % 2 == 1, chart=chart)
            near += are_targets_near(annotator, cuer)
            planted, others = marks(annotator, cuer)
            marked += planted
            alarms += others
        shares = {"targets": near, "miscues": marked, "false_alarms": alarms}
        figures[chart] = {name: [round(100 * np.mean(v), 1), len(v)] for name, v in shares.items()}
    write_json(stage.work / "simulator.json", figures)


def are_targets_near(annotator: Annotator, cuer: Cuer) -> list[bool]:
    """One for each cue that was made. A cue that was not found is a miss."""
    performance = perform(cuer, 0)
    cues = annotator.annotate(as_tracked(performance, cuer, 0)).cues
    made = [each.cue for each in cuer.code.chart.syllables(performance.text)]
    return [
        seen is not None and abs(cues[seen].target - performance.targets[number]) <= TOLERANCE
        for number, seen in align_cues([(cue,) for cue in made], [each.cue for each in cues])
        if number is not None
    ]


def marks(annotator: Annotator, cuer: Cuer) -> tuple[list[bool], list[bool]]:
    """Whether the miscued syllable is marked, and whether each other one is."""
    chart, text, random = cuer.code.chart, perform(cuer, 1).text, np.random.default_rng(cuer.seed)
    meant, wrong = [each.cue for each in chart.syllables(text)], []
    while len(wrong) != 1:
        cued, place = list(text), random.integers(len(text))
        cued[place] = random.choice(
            chart.vowels if text[place] in chart.vowels else chart.consonants
        )
        made = [each.cue for each in chart.syllables(cued)]
        pairs = enumerate(zip(meant, made, strict=True)) if len(made) == len(meant) else ()
        wrong = [
            n
            for n, (a, b) in pairs
            if (a.shape, place_of(a.position)) != (b.shape, place_of(b.position))
        ]
    found = annotator.annotate(as_tracked(perform(cuer, 1, cued), cuer, 1), " ".join(text))
    flags = [bool(each.mismatch) for each in found.syllables if each.expected]
    return [flags.pop(wrong[0])], flags


if __name__ == "__main__":
    run_script()
