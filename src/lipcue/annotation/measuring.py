"""Annotates a data directory, in jobs. They are forked, so torch is imported late."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lipcue.annotation.annotation import Syllable
from lipcue.annotation.datasets import declare_cue_dataset, find_recording_table
from lipcue.annotation.formats import SYLLABLE_COLUMNS, syllable_rows
from lipcue.annotation.names import require_readable
from lipcue.annotation.summary import summary_of
from lipcue.annotation.transcript import Transcript
from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.core.files import write_json, write_lines
from lipcue.core.parallel import progress
from lipcue.data.datadir import DataDir
from lipcue.data.dataset import report_skipped
from lipcue.data.recordings import RecordingOptions
from lipcue.data.sheets import csv_lines
from lipcue.jobs.workers import Job, Workers
from lipcue.lang.lang import Lang

log = logging.getLogger(__name__)
SyllablesByUtterance = dict[str, list[Syllable]]


@dataclass(frozen=True)
class AnnotationSettings:
    """The arguments of each job's `Annotator`."""

    recording_options: RecordingOptions
    reader: Path | None
    ignore_sound: bool = False


def annotate_dataset(
    workers: Workers, data: DataDir, lang: Lang, settings: AnnotationSettings
) -> SyllablesByUtterance:
    """Return the syllables of each utterance that could be annotated, and report the others."""
    declare_cue_dataset(workers, data, lang)
    if data.has("wav.scp") and not settings.ignore_sound:
        workers.depends_on(data.path / "wav.scp")
    job_count = workers.job_count(len(data.utterances))
    utterances: SyllablesByUtterance = {}
    skipped: dict[str, str] = {}
    for job_utterances, job_skipped in workers.jobs(
        "cues", job_count, _annotate_job, (), data=data, lang=lang, settings=settings
    ):
        utterances |= job_utterances
        skipped |= job_skipped
    report_skipped(skipped, len(data.utterances), workers.work)
    return utterances


def write_measured_cues(
    workers: Workers, data: DataDir, lang: Lang, settings: AnnotationSettings
) -> None:
    """Writes cues.csv and cues.json. A recording that fails counts as wholly missing."""
    found = annotate_dataset(workers, data, lang, settings)
    rows = (row for key, syllables in found.items() for row in syllable_rows(key, syllables))
    write_lines(workers.work / "cues.csv", csv_lines([SYLLABLE_COLUMNS, *rows]))
    references = data.references()
    found |= {key: list(_uncued(references[key], lang)) for key in references.keys() - found.keys()}
    summary = summary_of(
        dict(sorted(found.items())), {key: data.speaker(key) for key in data.utterances}
    )
    write_json(workers.work / "cues.json", summary)
    accuracies = summary["shapes"]["acc"], summary["both"]["acc"]
    log.info("accuracy against the transcripts: shapes %.1f%%, with positions %.1f%%", *accuracies)


def why_unreadable(lang: Lang) -> str:
    try:
        require_readable(lang.cue_chart())
    except LipcueError as error:
        return str(error)
    return ""


def _uncued(words: list[str], lang: Lang) -> Iterator[Syllable]:
    if lang.can_say(words):
        yield from (
            Syllable(None, *each.cue) for each in lang.cue_chart().syllables(lang.phones_of(words))
        )


def _annotate_job(
    job: Job, data: DataDir, lang: Lang, settings: AnnotationSettings
) -> tuple[SyllablesByUtterance, dict[str, str]]:
    """Return a shard's syllables, and the reason for each skipped utterance."""
    from lipcue.annotation.annotator import Annotator

    annotator = Annotator(
        recordings=settings.recording_options,
        reader=settings.reader,
        misfit="keep",
        ignore_sound=settings.ignore_sound,
    )
    table, utterances, skipped = find_recording_table(data), {}, {}
    audio_table = data.table("wav.scp") if data.has("wav.scp") and not settings.ignore_sound else {}
    for utterance_id in progress(job.share(data.utterances), f"cues.{job.number}"):
        try:
            transcript = Transcript.of_lang(data.words(utterance_id), lang)
            audio = data.recording("wav.scp", utterance_id) if utterance_id in audio_table else None
            annotation = annotator.annotate(data.recording(table, utterance_id), transcript, audio)
        except UtteranceError as error:
            skipped[utterance_id] = str(error)
        else:
            utterances[utterance_id] = annotation.syllables
    return utterances, skipped
