"""Make features with a front end of your own. Its fields are further options."""

from typing import Annotated

from lipcue.cli._arguments import Data, NewData
from lipcue.core.options import BY_NAME
from lipcue.data.recordings import RecordingOptions
from lipcue.features.front_end import FrontEnd
from lipcue.features.writing import write_extracted


def run(
    data: Data,
    stage: NewData,
    *,
    front_end: Annotated[FrontEnd, "its registered name", BY_NAME],
    recording_options: RecordingOptions,
) -> None:
    write_extracted(stage, data, front_end, recording_options)
