"""Make the paper's streams from video.scp: lip and hand pictures, and the hand's position.

The fingertips go to OUT_DATA/positions/ID.csv. To correct them, copy that folder, edit it, and give
it as --positions. The logs of the jobs hold each recording's detection rates.
"""

from typing import Annotated

from lipcue.cli._arguments import Data, NewData
from lipcue.data.recordings import RecordingOptions
from lipcue.features.regions import RegionFrontEnd, RegionOptions
from lipcue.features.writing import write_extracted


def run(
    data: Data,
    stage: NewData,
    *,
    options: RegionOptions,
    corrected: Annotated[
        bool, "the positions only correct the tracker, so a model will not need any"
    ] = False,
    recording_options: RecordingOptions,
) -> None:
    front_end = RegionFrontEnd(
        options, true_positions=bool(recording_options.positions) and not corrected
    )
    write_extracted(stage, data, front_end, recording_options)
