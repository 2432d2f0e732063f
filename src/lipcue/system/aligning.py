"""Aligns a dataset's transcripts with its features: in memory, or into a directory."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lipcue.core.errors import UtteranceError
from lipcue.core.files import write_lines
from lipcue.core.parallel import progress
from lipcue.data.archive import ArchiveWriter
from lipcue.data.ctm import ctm_lines
from lipcue.data.dataset import Dataset, report_skipped
from lipcue.data.label_times import ALIGNED_STREAMS
from lipcue.data.tables import write_table
from lipcue.data.validate import DataLike, as_dataset
from lipcue.hmm.alignment import Aligned, MemoryAlignments
from lipcue.hmm.scorer import ALIGNMENT_BEAM
from lipcue.jobs.stage import Stage
from lipcue.jobs.workers import Job
from lipcue.lang.lang import SILENCE_ID, Lang, LangLike, as_lang, symbol_table
from lipcue.system.model import Model, ModelLike, as_model

_CTM_FILES = ("phones.ctm", "words.ctm")
_LONGEST_PHONE = 10.0  # seconds


@dataclass(frozen=True)
class Aligner:
    data: Dataset
    lang: Lang
    model: Model
    beam: float

    @classmethod
    def of(cls, data: DataLike, lang: LangLike, model: ModelLike, beam: float) -> Self:
        aligner = cls(as_dataset(data), as_lang(lang), as_model(model), beam)
        aligner.model.require_labelled(aligner.data, aligner.lang)
        return aligner

    def each(self, keys: Iterable[str], skipped: dict[str, str]) -> Iterator[tuple[str, Aligned]]:
        model = self.model
        known = model.people.known_in(self.data) if model.people else set()
        for key in keys:
            speaker = self.data.speaker(key)
            try:
                features, words = self.lang.labelled(self.data, key)
                features = model.for_scorer(features, speaker if speaker in known else None)
                aligned = model.scorer.align(features, words, self.lang, self.beam)
                require_plausible(aligned, self.lang)
            except UtteranceError as error:
                skipped[key] = str(error)
            else:
                yield key, aligned


def align(
    data: DataLike, lang: LangLike, model: ModelLike, *, beam: float = ALIGNMENT_BEAM
) -> MemoryAlignments:
    """`alignments[utterance]` has its `phones` and `words`, with their times."""
    aligner, skipped = Aligner.of(data, lang, model, beam), dict[str, str]()
    aligned = dict(aligner.each(progress(aligner.data.utterances, "aligning"), skipped))
    report_skipped(skipped, len(aligner.data.utterances))
    return MemoryAlignments(aligned, aligner.model.scorer.topology)


def write_alignments(stage: Stage, aligner: Aligner) -> None:
    """The same in jobs, each of which holds one utterance at a time."""
    total = len(aligner.data.utterances)
    count, entries, skipped = stage.job_count(total), dict[str, str](), dict[str, str]()
    for done, failed in stage.jobs(
        "align", count, _align_job, aligner=aligner, output=stage.output
    ):
        entries |= done
        skipped |= failed
    report_skipped(skipped, total, stage.work)
    if not aligner.model.scorer.topology.is_ctc:
        write_table(stage.work / "ali.scp", entries)
    write_lines(stage.work / "phones.txt", symbol_table(aligner.lang.phones))
    write_lines(stage.work / ALIGNED_STREAMS, aligner.model.scorer.layout.names)
    for name in _CTM_FILES:
        with (stage.work / name).open("wb") as whole:
            for number in range(1, count + 1):
                with (stage.scratch / "align" / f"{name}.{number}").open("rb") as part:
                    shutil.copyfileobj(part, whole)


def require_plausible(aligned: Aligned, lang: Lang) -> None:
    """A phone soaks up whatever the transcript leaves out."""
    for phone in aligned.phones:
        seconds = phone.end - phone.start
        if seconds > _LONGEST_PHONE and phone.label != lang.phones[SILENCE_ID]:
            problem = f"its {phone.label} at {phone.start:.1f} s would last {seconds:.0f} s"
            raise UtteranceError(f"{problem}; check that the transcript is whole")


def _align_job(job: Job, aligner: Aligner, output: Path) -> tuple[dict[str, str], dict[str, str]]:
    entries, skipped, name = {}, dict[str, str](), f"ali.{job.number}.ark"
    with (
        (job.work / name).open("wb") as file,
        (job.scratch / f"phones.ctm.{job.number}").open("w", encoding="utf-8") as phones,
        (job.scratch / f"words.ctm.{job.number}").open("w", encoding="utf-8") as words,
    ):
        archive = ArchiveWriter(file, output / name)
        share = progress(job.share(aligner.data.utterances), name)
        for key, aligned in aligner.each(share, skipped):
            entries[key] = archive.add_integers(key, aligned.states.transition_ids())
            phones.writelines(f"{line}\n" for line in ctm_lines(key, aligned.phones))
            words.writelines(f"{line}\n" for line in ctm_lines(key, aligned.words))
    return entries, skipped
