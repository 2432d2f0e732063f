"""Annotates the files that a user names."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lipcue.annotation.annotator import Annotator
from lipcue.annotation.formats import (
    CUE_COLUMNS,
    SYLLABLE_COLUMNS,
    Format,
    rows_of,
    write_tiers,
)
from lipcue.annotation.transcript import Transcript
from lipcue.core.errors import UtteranceError, fault, raise_faults
from lipcue.core.files import write_lines
from lipcue.corpus.corpus import Corpus
from lipcue.corpus.folder import Folder, key_of
from lipcue.corpus.options import CorpusOptions
from lipcue.data.recordings import IMAGE_SUFFIXES
from lipcue.data.sheets import Cells, csv_lines
from lipcue.features.front_end import holds_landmarks

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scripts:
    """What is known of each file besides its pictures."""

    transcripts: Mapping[Path, Transcript | str]
    sounds: Mapping[Path, Path]
    failures: Mapping[Path, str]

    @classmethod
    def read(cls, files: list[Path], transcripts: Path, options: CorpusOptions) -> Self:
        """`transcripts` is a table, or a folder of them in any of a corpus's forms."""
        corpus = Corpus(Folder.of_files(files, transcripts), options)
        recording_keys = {recording.key for recording in corpus.folder.recordings}
        for file, reason in sorted(corpus.folder.unused.items()):
            if key_of(file.stem) in recording_keys:
                log.info("not used: %s: %s", file, reason.removeprefix(f"{file}: "))
        raise_faults([f.message for f in corpus.faults if not (f.spoilt or f.is_unpaired)])
        failures = {r.path: each.message for each in reversed(corpus.faults) for r in each.spoilt}
        usable = (each for each in corpus.entries if each.path not in failures)
        return cls(
            {each.path: Transcript.of_corpus(corpus.transcribed, each) for each in usable},
            {each.path: sound for each, sound in corpus.sounds.items()},
            failures,
        )


def annotated_rows(
    annotator: Annotator, file: Path, scripts: Scripts | None, output: Path | None, format: Format
) -> list[Cells]:
    """Writes the `output` if there is one, and else returns the rows of CSV."""
    if file.suffix.lower() in IMAGE_SUFFIXES:
        if scripts or format != "csv":
            problem = "a photograph has no times"
            raise UtteranceError(fault(file, None, problem, "ask for CSV, with no transcript"))
        pose = annotator.pose_in(file)
        rows: list[Cells] = [(str(file), None, None, None, pose.shape, None, pose.confidence)]
    else:
        if scripts and file in scripts.failures:
            raise UtteranceError(scripts.failures[file])
        sound = scripts.sounds.get(file) if scripts else None
        annotation = annotator.annotate(file, scripts.transcripts[file] if scripts else None, sound)
        if output and format != "csv":
            film = None if holds_landmarks(file) or file.is_dir() else file
            write_tiers(output, annotation, format, [each for each in (film, sound) if each])
            return []
        rows = rows_of(str(file), annotation)
    if output:
        write_lines(output, csv_lines([columns_for(scripts), *rows]))
    return [] if output else rows


def columns_for(scripts: Scripts | None) -> Cells:
    return SYLLABLE_COLUMNS if scripts else CUE_COLUMNS
