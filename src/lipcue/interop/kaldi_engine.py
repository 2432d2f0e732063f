"""Training through Kaldi's own code. kalpy lives in another Python, which runs `kalpy_job.py`."""

import logging
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError
from lipcue.core.files import read_json, write_json, write_lines
from lipcue.data.archive import ArchiveWriter
from lipcue.features.projection import Moments
from lipcue.hmm.gmm import GmmHmm, stream_weights
from lipcue.hmm.mixtures import Mixtures, floored_variance
from lipcue.hmm.topology import Topology
from lipcue.interop.kaldi import read_tree, write_lang
from lipcue.jobs.workers import Job, Workers
from lipcue.system.gmm_training import Skipped, Training

log = logging.getLogger(__name__)
_JOB_SCRIPT = Path(__file__).with_name("kalpy_job.py")
_USED = {
    "passes", "stream_weights", "deltas", "delta_window", "beam", "variance_floor",
    "frames_per_gaussian",
}  # fmt: skip


def train_with_kaldi(training: Training, workers: Workers) -> tuple[GmmHmm, Skipped]:
    """An engine for `train_gmm`."""
    python = Path(os.environ.get("LIPCUE_KALDI", ".kaldi"), "bin", "python").absolute()
    if not any(python.parents[1].glob("lib/python*/site-packages/kalpy")):
        raise LipcueError(
            f"--engine kaldi needs kalpy, which is not in {python.parents[1]}; "
            "run utils/setup_kaldi.sh to install it from conda-forge"
        )
    given, defaults = vars(training.options), vars(type(training.options)())
    if changed := [name for name in given if name not in _USED and given[name] != defaults[name]]:
        log.warning("--engine kaldi has no use for --%s", ", --".join(changed).replace("_", "-"))
    workers.depends_on(_JOB_SCRIPT)
    return workers.one_job("train", _job, training=training, python=python)


def _job(job: Job, training: Training, python: Path) -> tuple[GmmHmm, Skipped]:
    data, lang, options = training.data, training.lang, training.options
    skipped: Skipped = {}
    moments = Moments()
    for _, matrix, _ in training.observed(data.utterances, skipped):
        moments.add(matrix)
    if not moments.count:
        raise LipcueError("no utterance can be trained on")
    # Kaldi's floors are absolute, so it is given features of unit variance.
    mean, data_variance = moments.mean, floored_variance(moments.mean, np.diag(moments.covariance))
    bounds = np.cumsum([0, *data.layout.widths]) * (options.deltas + 1)
    weights = stream_weights(data.layout, options.stream_weights)

    write_lang(job.scratch, lang)
    ids = lang.phone_ids
    task = vars(options) | {
        "utterances": _write_archives(job.scratch, training, mean, np.sqrt(data_variance), skipped),
        "bounds": bounds.tolist(),
        "stream_weights": weights,
        "gaussians": training.gaussians,
        "leaves": training.leaves,
        "questions": [[ids[p] + 1 for p in phones if p in ids] for phones in lang.questions()],
    }
    write_json(job.scratch / "task.json", task)
    _run_kalpy(python, job.scratch)

    result = read_json(job.scratch / "result.json")
    write_json(job.work / "curve.json", result["curve"])
    mixtures = tuple(
        _mixtures(job.scratch / f"{number}.npz", mean[own], data_variance[own])
        for number, own in enumerate(map(slice, bounds[:-1], bounds[1:], strict=True))
    )
    topology = Topology(lang.phones, read_tree(job.scratch / "tree.txt", len(lang.phones)))
    stay = np.array(result["stay"])
    model = GmmHmm(
        topology, data.layout, options.deltas, mixtures, weights, stay, options.delta_window
    )
    return model, skipped | dict.fromkeys(result["failed"], "Kaldi's aligner found no path for it")


def _write_archives(
    folder: Path, training: Training, mean: Floats, deviation: Floats, skipped: Skipped
) -> dict[str, list[int]]:
    """Writes features and any alignments, and returns each utterance's word labels."""
    lang, transcripts = training.lang, {}
    labels = {word: label for label, word in enumerate(lang.words, 1)}
    alignments = training.alignments
    with ExitStack() as files:
        features, aligned = (
            ArchiveWriter(files.enter_context((folder / name).open("wb")), folder / name)
            for name in ("feats.ark", "ali.ark")
        )
        for key, matrix, words in training.observed(training.data.utterances, skipped):
            features.add_matrix(key, (matrix - mean) / deviation)
            transcripts[key] = [labels.get(w) or labels[lang.options.oov or w] for w in words]
            if alignments and key in alignments:
                aligned.add_integers(key, alignments.read(key, len(matrix)).transition_ids())
    roots = [f"not-shared {'split' if n else 'not-split'} {n + 1}" for n in range(len(lang.phones))]
    write_lines(folder / "roots", roots)
    return transcripts


def _run_kalpy(python: Path, folder: Path) -> None:
    command = [str(python), "-I", str(_JOB_SCRIPT)]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as process:
        last = ""
        try:
            for last in process.stdout or ():
                log.debug("%s", last.rstrip())
        except KeyboardInterrupt:
            process.kill()
            raise
    if process.returncode:
        raise LipcueError(f"Kaldi stopped with status {process.returncode}: {last.strip()}")


def _mixtures(path: Path, mean: Floats, data_variance: Floats) -> Mixtures:
    with np.load(path) as stored:
        precisions = stored["inv_vars"].astype(np.float64)
        means = stored["means_invvars"] / precisions * np.sqrt(data_variance) + mean
        first = np.cumsum([0, *stored["sizes"]])
        return Mixtures(
            first, stored["weights"].astype(float), means, data_variance / precisions, data_variance
        )
