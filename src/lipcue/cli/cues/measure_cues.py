"""Annotate a set as `lipcue annotate` does, and sum up its leads and confusions for the report.

Writes cues.csv and cues.json. DATA needs landmarks.scp or video.scp, and may have wav.scp.
"""

import logging
from typing import Annotated

from lipcue.annotation.measuring import AnnotationSettings, why_unreadable, write_measured_cues
from lipcue.cli._arguments import CueReaderDir, Data, LangDir
from lipcue.cli.cues._options import IgnoreSound
from lipcue.data.datadir import DataDir
from lipcue.data.recordings import RecordingOptions
from lipcue.jobs.stage import Stage
from lipcue.lang.lang import Lang

log = logging.getLogger(__name__)


def run(
    data: Data,
    lang: LangDir,
    stage: Annotated[Stage, "OUT", "directory to write"],
    *,
    recording_options: RecordingOptions,
    reader: CueReaderDir = None,
    ignore_sound: IgnoreSound = False,
    optional: Annotated[bool, "write nothing if LANG has no chart that can be read"] = False,
) -> None:
    language = Lang.read(lang)
    if optional and (problem := why_unreadable(language)):
        log.warning("the cues are not measured: %s", problem)
        return
    settings = AnnotationSettings(recording_options, reader, ignore_sound)
    write_measured_cues(stage, DataDir(data), language, settings)
