"""Make the streams for lipreading from video.scp: a mouth picture, and the lips' geometry."""

from lipcue.cli._arguments import Data, NewData
from lipcue.data.recordings import RecordingOptions
from lipcue.features.mouth import MouthFrontEnd, MouthOptions
from lipcue.features.writing import write_extracted


def run(
    data: Data,
    stage: NewData,
    *,
    options: MouthOptions,
    recording_options: RecordingOptions,
) -> None:
    write_extracted(stage, data, MouthFrontEnd(options), recording_options)
