"""Make MFCCs, to find phone times: from wav.scp, or else from the sound of video.scp."""

from lipcue.cli._arguments import Data, NewData, RunCommands
from lipcue.data.datadir import DataDir
from lipcue.features.audio import SoundFrontEnd, SoundtrackFrontEnd
from lipcue.features.writing import write_extracted


def run(data: Data, stage: NewData, *, run_commands: RunCommands = False) -> None:
    front_end = SoundFrontEnd() if DataDir(data).has("wav.scp") else SoundtrackFrontEnd()
    write_extracted(stage, data, front_end, run_commands=run_commands)
