"""Find each cue that the hand made, and when: its shape, position, start, target and end.

It needs no transcript and no training. With transcripts it adds the cue that each syllable calls
for, marks mismatches, and measures the hand's lead over the lips and the sound. A span in which the
hand was lost is reported, and marked [?]. A photograph gives its hand's shape. A file that cannot
be read is reported; the others are finished, and the exit status is 1.
"""

import logging
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from lipcue.annotation.annotator import Annotator
from lipcue.annotation.files import Scripts, annotated_rows, columns_for
from lipcue.annotation.formats import SUFFIXES, Format
from lipcue.cli._arguments import CueReaderDir
from lipcue.cli._files import each_file
from lipcue.cli.cues._options import IgnoreSound
from lipcue.core.errors import LipcueError
from lipcue.corpus.options import CorpusOptions
from lipcue.data.recordings import Misfit, RecordingOptions, distinct_names, output_files
from lipcue.data.sheets import Cells, csv_lines

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Options(CorpusOptions):
    transcripts: Annotated[str | None, "a table of them, or a folder with STEM.txt for each"] = None


def run(
    files: Annotated[
        list[Path], "videos, folders of numbered images, landmark files or photographs"
    ],
    *,
    format: Annotated[Format, "eaf is ELAN's"] = "csv",
    output_dir: Annotated[
        Path | None, "write a new file for each recording here (default: print CSV; others go in .)"
    ] = None,
    text: Annotated[str | None, "the transcript, if there is one file"] = None,
    options: _Options,
    misfit: Annotated[Misfit, "for a transcript that the cues do not fit"] = "refuse",
    recording_options: RecordingOptions,
    reader: CueReaderDir = None,
    ignore_sound: IgnoreSound = False,
) -> None:
    names, spelling = distinct_names(files), replace(options, transcripts=None)
    if text is not None and (len(names) > 1 or options.transcripts):
        raise LipcueError("--text is for one file; give --transcripts alone for several")
    if options.audio_dir and not options.transcripts:
        raise LipcueError("--audio-dir needs --transcripts, since only those are timed by sound")
    annotator = Annotator(
        spelling, recording_options, reader=reader, misfit=misfit, ignore_sound=ignore_sound
    )
    scripts = Scripts(dict.fromkeys(names, text), {}, {}) if text is not None else None
    if options.transcripts:
        scripts = Scripts.read(list(names), Path(options.transcripts), spelling)
    is_printed = format == "csv" and not output_dir
    outputs = {} if is_printed else output_files(names, output_dir or Path(), SUFFIXES[format])

    def rows_of(file: Path) -> list[Cells]:
        return annotated_rows(annotator, file, scripts, outputs.get(file), format)

    heading = [columns_for(scripts)] if is_printed else []
    for file, rows in each_file(rows_of, names, "annotated"):
        if is_printed:
            sys.stdout.writelines(f"{line}\n" for line in csv_lines([*heading, *rows]))
            heading = []
        else:
            log.info("wrote %s", outputs[file])
