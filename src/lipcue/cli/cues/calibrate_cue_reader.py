"""Fit a cue reader's confidence to the probability that a cue is right, and keep its networks.

DATA needs landmarks.scp or video.scp. Its recordings must not be those of training, and should
include a person whom the networks have not seen.
"""

from lipcue.annotation.calibration import write_calibrated_reader
from lipcue.annotation.measuring import AnnotationSettings
from lipcue.cli._arguments import CueReaderDir, Data, LangDir, NewModel
from lipcue.data.datadir import DataDir
from lipcue.data.recordings import RecordingOptions
from lipcue.lang.lang import Lang


def run(
    data: Data,
    lang: LangDir,
    stage: NewModel,
    *,
    recording_options: RecordingOptions,
    reader: CueReaderDir = None,
) -> None:
    settings = AnnotationSettings(recording_options, reader)
    write_calibrated_reader(stage, DataDir(data), Lang.read(lang), settings)
