"""Make the lips, shape and position streams from the files in landmarks.scp."""

from lipcue.cli._arguments import Data, NewData
from lipcue.data.recordings import RecordingOptions
from lipcue.features.cue_front_end import CueFrontEnd
from lipcue.features.writing import write_extracted


def run(
    data: Data, stage: NewData, *, front_end: CueFrontEnd, recording_options: RecordingOptions
) -> None:
    write_extracted(stage, data, front_end, recording_options)
