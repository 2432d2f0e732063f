"""Track the face and the cueing hand in the recordings of video.scp, and write landmarks.scp.

The file `detection` gives the share of each recording's frames in which each was found.
"""

from lipcue.cli._arguments import Data, NewData
from lipcue.data.recordings import RecordingOptions
from lipcue.data.validate import as_data_dir
from lipcue.features.tracking import write_tracked
from lipcue.video.tracker import TrackerOptions


def run(
    data: Data, stage: NewData, *, options: TrackerOptions, recording_options: RecordingOptions
) -> None:
    write_tracked(stage, as_data_dir(data), options, recording_options)
