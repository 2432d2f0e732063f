"""Trains a multi-stream HMM in one job, or with its statistics gathered by many."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lipcue.core import storage
from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.core.files import write_json
from lipcue.core.option_fields import require_in_range
from lipcue.core.parallel import progress
from lipcue.data.dataset import Dataset, report_skipped
from lipcue.data.validate import DataLike, as_dataset
from lipcue.features.chain import Chain
from lipcue.features.people import People
from lipcue.hmm.alignment import Alignments, AlignmentsLike, as_alignments
from lipcue.hmm.forward_backward import Statistics
from lipcue.hmm.gmm import GmmHmm, observations, stream_weights
from lipcue.hmm.spool import Spool
from lipcue.hmm.topology import Topology, Tree
from lipcue.hmm.training import (
    SMALLEST_SAMPLE,
    MonophoneOptions,
    TrainOptions,
    TriphoneOptions,
    after_pass,
    flat_start,
    tied_start,
)
from lipcue.jobs.workers import Job, Workers
from lipcue.lang.lang import Lang, LangLike, as_lang
from lipcue.system.model import Model

log = logging.getLogger(__name__)
Skipped = dict[str, str]


@dataclass(frozen=True)
class Training:
    """Monophones from a flat start or, given alignments, triphones tied into `leaves` states."""

    data: Dataset
    lang: Lang
    gaussians: int
    options: TrainOptions
    alignments: Alignments | None = None
    leaves: int = 0
    start: GmmHmm | Topology | None = None  # a model to go on from, or the states of a flat start

    @property
    def size(self) -> int:
        return len(self.data.utterances)

    def check(self) -> None:
        """Finds what would stop the training, before any slow work."""
        data = self.data
        require_in_range(self.options)
        stream_weights(data.layout, self.options.stream_weights)
        self.lang.require_words(data)
        if self.alignments:
            self.lang.require_phones(self.alignments.phones, self.alignments)
        said = {word for utterance in data.utterances for word in data.words(utterance)}
        seen = {p for word in said for _, phones in self.lang.pronunciations(word) for p in phones}
        if unseen := " ".join(phone for phone in self.lang.phones[1:] if phone not in seen):
            log.warning("no training data for %s: they keep the model of all the data", unseen)

    def first_model(self) -> GmmHmm:
        data, options, alignments = self.data, self.options, self.alignments
        if isinstance(self.start, GmmHmm):
            return self.start
        if alignments is None or not isinstance(options, TriphoneOptions):
            step = max(1, self.size // SMALLEST_SAMPLE) if options.sample else 1
            observed = self.observed(data.utterances[::step], {})
            phones = self.lang.phones
            topology = self.start or Topology(phones, Tree.monophones(len(phones)))
            return flat_start((matrix for _, matrix, _ in observed), data.layout, topology, options)
        aligned = (
            (matrix, alignments.read(key, len(matrix)))
            for key, matrix, _ in self.observed(data.utterances, {})
            if key in alignments
        )
        return tied_start(aligned, data.layout, self.lang, self.leaves, options)

    def observed(
        self, utterances: Sequence[str], skipped: Skipped
    ) -> Iterator[tuple[str, Floats, list[str]]]:
        data, derivatives = self.data, (self.options.deltas, self.options.delta_window)
        for key in utterances:
            try:
                features, words = self.lang.labelled(data, key)
                yield key, observations(features, *derivatives), words
            except UtteranceError as error:
                skipped[key] = str(error)

    def accumulate(
        self, model: GmmHmm, number: int, job: Job, folder: Path
    ) -> tuple[Statistics, Skipped]:
        """A pass's statistics for a job's share of the data, which it spools the first time."""
        spool = Spool(folder / f"spool.{job.number}")
        if not (spool.folder / "skipped").exists():
            skipped: Skipped = {}
            observed = self.observed(job.share(self.data.utterances), skipped)
            too_short = spool.write(observed, self.lang, model.topology)
            storage.save(spool.folder / "skipped", skipped | too_short)
        slices = self.options.slices(model, number, self.size)
        statistics = model.statistics(spool, self.options.beam, slices)
        return statistics, storage.load(spool.folder / "skipped")

    def passes(
        self,
        folder: Path,
        output: Path,
        first_model: Callable[[], GmmHmm],
        accumulate: Callable[[GmmHmm, int], tuple[Statistics, Skipped]],
    ) -> tuple[GmmHmm, Skipped]:
        checkpoint = folder / "checkpoint"
        curve, model, skipped = (
            storage.load(checkpoint) if checkpoint.exists() else ((), first_model(), {})
        )
        for number in progress(range(len(curve) + 1, self.options.passes + 1), "Baum-Welch"):
            statistics, skipped = accumulate(self.options.for_pass(model, number), number)
            skipped |= dict.fromkeys(statistics.failed, "no path fits it, even at the widest beam")
            if not statistics.frames:
                report_skipped(skipped, len(skipped))
            model = after_pass(model, statistics, number, self.gaussians, self.options)
            loss = round(-float(statistics.average_log_likelihood), 6)
            curve = (*curve, {"epoch": number, "loss": loss})
            storage.save(checkpoint, (curve, model, skipped))
        write_json(output / "curve.json", curve)
        return model, skipped


Engine = Callable[[Training, Workers], tuple[GmmHmm, Skipped]]


def baum_welch(training: Training, workers: Workers) -> tuple[GmmHmm, Skipped]:
    """lipcue's own engine."""
    count = min(workers.nj, training.size // training.options.utterances_per_job)
    if workers.local or count < 2:
        return workers.one_job("train", _whole_job, training=training)

    def accumulate(model: GmmHmm, number: int) -> tuple[Statistics, Skipped]:
        total, skipped = Statistics.empty(model.packed), Skipped()
        inputs = {"training": training, "model": model, "number": number, "folder": workers.scratch}
        for part, left_out in workers.jobs(f"acc.{number}", count, _pass_job, (), **inputs):
            total += part
            skipped |= left_out
        shutil.rmtree(workers.scratch / f"acc.{number}")
        return total, skipped

    return training.passes(
        workers.scratch,
        workers.work,
        lambda: workers.one_job("init", _first_job, training=training),
        accumulate,
    )


def train_gmm(
    data: DataLike,
    lang: LangLike,
    alignments: AlignmentsLike | None = None,
    *,
    gaussians: int | None = None,
    leaves: int | None = None,
    options: MonophoneOptions | TriphoneOptions | None = None,
    engine: Engine = baum_welch,
    workers: Workers | None = None,
) -> Model:
    """Monophones from a flat start or, given alignments, triphones tied into `leaves` states.

    `gaussians` is the total for each stream. Both are limits: a small corpus gets fewer.
    """
    dataset, lang, workers = as_dataset(data), as_lang(lang), workers or Workers()
    if alignments is None:
        if leaves or isinstance(options, TriphoneOptions):
            raise LipcueError("triphones need alignments; train monophones, and align with those")
        training = Training(dataset, lang, gaussians or 1000, options or MonophoneOptions())
    else:
        if isinstance(options, MonophoneOptions):
            raise LipcueError("alignments are for triphones, so give TriphoneOptions")
        tying = as_alignments(alignments), leaves or 1500
        training = Training(dataset, lang, gaussians or 6000, options or TriphoneOptions(), *tying)
    training.check()
    gmm, skipped = engine(training, workers)
    report_skipped(skipped, training.size, workers.work)
    log.info("%d states, %d Gaussians a stream", len(gmm.stay), len(gmm.mixtures[0].weights))
    return Model(gmm, Chain.of(dataset), lang, people=People.of(dataset))


def _whole_job(job: Job, training: Training) -> tuple[GmmHmm, Skipped]:
    return training.passes(
        job.scratch,
        job.work,
        training.first_model,
        lambda model, number: training.accumulate(model, number, job, job.scratch),
    )


def _first_job(job: Job, training: Training) -> GmmHmm:
    return training.first_model()


def _pass_job(
    job: Job, training: Training, model: GmmHmm, number: int, folder: Path
) -> tuple[Statistics, Skipped]:
    return training.accumulate(model, number, job, folder)
