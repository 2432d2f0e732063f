"""Make features from new recordings exactly as a model's training features were made."""

from lipcue.cli._arguments import Data, ModelDir, NewData, RunCommands
from lipcue.data.recordings import RecordingOptions
from lipcue.features.writing import write_extracted
from lipcue.system.model import as_model


def run(
    model: ModelDir,
    data: Data,
    stage: NewData,
    *,
    recording_options: RecordingOptions,
    run_commands: RunCommands = False,
) -> None:
    write_extracted(stage, data, as_model(model).chain, recording_options, run_commands)
