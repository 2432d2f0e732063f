"""Validation of the data directories on which cue readers are trained and measured."""

from lipcue.annotation.names import require_readable
from lipcue.core.errors import LipcueError, fault
from lipcue.data.datadir import DataDir
from lipcue.jobs.workers import Workers
from lipcue.lang.lang import Lang

_RECORDING_TABLES = ("landmarks.scp", "video.scp")


def find_recording_table(data: DataDir) -> str:
    """Return the name of the table that lists one whole recording per utterance of `data`."""
    table = next(filter(data.has, _RECORDING_TABLES), None)
    if table is None or data.has("segments"):
        message = "cues are read from whole recordings"
        hint = "list one for each utterance in landmarks.scp or video.scp, with no `segments` file"
        raise LipcueError(fault(data, None, message, hint))
    return table


def declare_cue_dataset(workers: Workers, data: DataDir, lang: Lang) -> None:
    """Validate `data` and the chart of `lang`, and record the recordings as a step's inputs."""
    table = find_recording_table(data)
    require_readable(lang.cue_chart())
    lang.require_words(data)
    workers.depends_on(data.path / table)
