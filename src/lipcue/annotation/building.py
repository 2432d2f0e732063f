"""Builds a cue reader, a network in each job. Jobs are forked, so torch is imported late."""

from dataclasses import replace

from lipcue.annotation.datasets import declare_cue_dataset
from lipcue.core import storage
from lipcue.core.arrays import Weights
from lipcue.data.datadir import DataDir
from lipcue.data.recordings import RecordingOptions
from lipcue.jobs.workers import Job, Workers
from lipcue.lang.lang import Lang
from lipcue.nnet.options import Schedule


def write_cue_reader(
    workers: Workers,
    data: DataDir,
    lang: Lang,
    schedule: Schedule,
    network_count: int,
    recording_options: RecordingOptions,
) -> None:
    """Train `network_count` networks on `data`, and write them as one reader."""
    declare_cue_dataset(workers, data, lang)
    ensemble = workers.jobs(
        "train",
        network_count,
        _train_job,
        data=data,
        lang=lang,
        schedule=schedule,
        recording_options=recording_options,
    )

    from lipcue.annotation.reader import READER_FILE, CueReader

    storage.save(workers.work / READER_FILE, CueReader(tuple(ensemble)))


def _train_job(
    job: Job, data: DataDir, lang: Lang, schedule: Schedule, recording_options: RecordingOptions
) -> Weights:
    from lipcue.annotation.training import train_cue_network

    job_schedule = replace(schedule, seed=schedule.seed + job.number)
    checkpoint_directory = job.scratch / str(job.number)
    return train_cue_network(data, lang, job_schedule, recording_options, checkpoint_directory)
