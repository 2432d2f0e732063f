"""Train the networks that `lipcue annotate` reads cues with, from landmarks and phone labels.

Simulated cuers are mixed in. DATA needs landmarks.scp or video.scp, and no features.
"""

from typing import Annotated

from lipcue.annotation.building import write_cue_reader
from lipcue.cli._arguments import Data, LangDir, NewModel
from lipcue.core.options import POSITIVE
from lipcue.data.datadir import DataDir
from lipcue.data.recordings import RecordingOptions
from lipcue.lang.lang import Lang
from lipcue.nnet.options import Schedule

RUNNER = "cuda_cmd"
TRAINS_NETWORKS = True


def run(
    data: Data,
    lang: LangDir,
    stage: NewModel,
    *,
    networks: Annotated[int, "how many to train and combine, each in a job", POSITIVE] = 1,
    schedule: Schedule,
    recording_options: RecordingOptions,
) -> None:
    write_cue_reader(stage, DataDir(data), Lang.read(lang), schedule, networks, recording_options)
