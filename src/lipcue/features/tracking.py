"""Tracks the videos of a data directory, and writes their landmark files."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from lipcue.core.errors import UtteranceError, fault, one_file
from lipcue.core.parallel import progress
from lipcue.data import datadir
from lipcue.data.datadir import DataDir
from lipcue.data.dataset import report_skipped
from lipcue.data.landmarks import Landmarks, landmark_file, write_landmarks
from lipcue.data.recordings import RecordingOptions
from lipcue.data.tables import write_table
from lipcue.jobs.stage import Stage
from lipcue.jobs.workers import Job
from lipcue.video.tracker import DetectionRates, TrackerOptions, track

log = logging.getLogger(__name__)


def write_tracked(
    stage: Stage, data: DataDir, options: TrackerOptions, recording_options: RecordingOptions
) -> None:
    videos = (Path(row.value) for row in data.rows("video.scp").values())
    recording_options = recording_options.with_default_image_fps(videos)
    options = replace(options, source_fps=recording_options.untimed.source_fps)
    count = stage.job_count(len(data.rows("video.scp")))
    stage.depends_on(data.path / "video.scp")
    (stage.work / "landmarks").mkdir(exist_ok=True)
    rates, failures = dict[str, DetectionRates](), dict[str, str]()
    job_arguments = {"data": data, "options": options, "recording_options": recording_options}
    for found, failed in stage.jobs("track", count, _track_job, (), **job_arguments):
        rates |= found
        failures |= failed
    recordings = {key: data.segment(key)[0] for key in data.utterances}
    skipped = {key: failures[name] for key, name in recordings.items() if name in failures}
    report_skipped(skipped, len(recordings))
    tables = {n: t for n, t in data.tables().items() if n not in datadir.FEATURE_TABLES}
    tables["landmarks.scp"] = {name: str(landmark_file(stage.output, name)) for name in rates}
    datadir.write_tables(stage.work, datadir.skip(tables, skipped))
    write_table(stage.work / "detection", rates)
    log.info("mean detection rates: %s", DetectionRates.mean(list(rates.values())))


def _track_job(
    job: Job, data: DataDir, options: TrackerOptions, recording_options: RecordingOptions
) -> tuple[dict[str, DetectionRates], dict[str, str]]:
    rates, failures = {}, {}
    for name in progress(job.share(sorted(data.rows("video.scp"))), f"track.{job.number}"):
        try:
            video = Path(data.recording("video.scp", name))
            rates[name] = _track_into(
                landmark_file(job.work, name), video, options, recording_options
            )
        except UtteranceError as error:
            failures[name] = str(error)
    return rates, failures


def _track_into(
    file: Path, video: Path, options: TrackerOptions, recording_options: RecordingOptions
) -> DetectionRates:
    seen = []

    def blocks() -> Iterator[Landmarks]:
        with one_file(video):
            for block in recording_options.check_image_fps(video, track(video, options)):
                seen.append([block.face_seen, block.hand_seen])
                yield block
        if not any(face.any() for face, _ in seen):
            raise UtteranceError(
                fault(video, None, "no face was found", "check that it is in view")
            )

    write_landmarks(file, blocks())
    return DetectionRates.of(*np.hstack(seen))
