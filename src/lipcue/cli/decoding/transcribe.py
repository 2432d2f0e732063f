"""Transcribe videos or landmark files, printing `STEM word word ...` for each.

The other formats add times and confidences. A file that cannot be read, or that the model does not
fit, is reported; the others are finished, and the exit status is 1. Files that share a STEM get
their folders in front of it.
"""

import sys
from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import MisfitChoice, ModelDir, UnitsChoice
from lipcue.cli._files import each_file
from lipcue.core.errors import LipcueError
from lipcue.core.files import write_lines
from lipcue.data.recordings import RecordingOptions, distinct_names, output_files
from lipcue.data.tables import id_from_name
from lipcue.system.recogniser import Recogniser
from lipcue.system.transcripts import SUFFIXES, Format, transcript_lines


def run(
    model: ModelDir,
    files: Annotated[list[Path], "videos, folders of numbered images, or landmark files"],
    *,
    format: Annotated[Format, "json is one object to a line"] = "text",
    units: UnitsChoice = None,
    misfit: MisfitChoice = "refuse",
    output_dir: Annotated[Path | None, "write a new file for each recording here"] = None,
    graph: Annotated[Path | None, "graph directory (default: MODEL/graph)"] = None,
    speaker: Annotated[
        str | None, "cuer whose leads to use (default: the one that the path names)"
    ] = None,
    recordings: RecordingOptions,
) -> None:
    names = distinct_names(files)
    outputs = output_files(names, output_dir, SUFFIXES[format]) if output_dir else {}
    if not outputs and len(names) > 1 and format in ("textgrid", "srt", "vtt"):
        raise LipcueError(f"one {format} file holds one recording; give --output-dir")
    recogniser = Recogniser(model, graph, None, speaker, recordings, units=units, misfit=misfit)
    recogniser.model.chain.front_end.prepare()

    def lines_of(file: Path) -> list[str]:
        return transcript_lines(recogniser, file, id_from_name(names[file]), format)

    for file, lines in each_file(lines_of, names, "transcribed"):
        if outputs:
            write_lines(outputs[file], lines)
        else:
            sys.stdout.writelines(f"{line}\n" for line in lines)
