"""Adapt a model to one person, from a directory of their videos or landmark files.

Transcripts are sentences or phones, laid out as in a corpus; `lipcue sentences` prints a list to
record. Recordings that do not match their transcripts are named and left out. The new model is
adapted only if held-out sentences show a gain, and is otherwise a copy of MODEL. With ten sentences
or more, it prints the accuracy before and after. The vocabulary does not change.
"""

from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import ModelDir, SkipBad
from lipcue.core.files import write_lines
from lipcue.corpus.enrolling import enrol
from lipcue.corpus.options import CorpusOptions
from lipcue.data.recordings import RecordingOptions
from lipcue.jobs.stage import Stage
from lipcue.system.graph_dir import search_files

RUNNER = "cuda_cmd"
TRAINS_NETWORKS = True


def run(
    model: ModelDir,
    folder: Annotated[Path, "one person's recordings, and their transcripts"],
    stage: Annotated[Stage, "OUT_MODEL", "model directory to write"],
    *,
    options: CorpusOptions,
    skip_bad: SkipBad = False,
    check_transcripts: Annotated[bool, "leave out recordings that do not match their text"] = True,
    check_speaker: Annotated[bool, "leave out recordings that show another person"] = True,
    recording_options: RecordingOptions,
) -> None:
    stage.depends_on(*search_files(model))
    enrolment = enrol(
        model,
        folder,
        options,
        recording_options,
        skip_bad=skip_bad,
        check_transcripts=check_transcripts,
        check_speaker=check_speaker,
        workers=stage,
    )
    enrolment.model.write_into(stage.work)
    write_lines(stage.work / "estimate.txt", [enrolment.summary()])
    print(enrolment.summary())
