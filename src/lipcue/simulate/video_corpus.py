"""Writes a simulated cuer's videos, sound and labels, in the form of the paper's corpus."""

import wave

import numpy as np

from lipcue.core.files import write_lines
from lipcue.core.parallel import progress
from lipcue.data.ctm import Segment
from lipcue.data.mlf import mlf_lines
from lipcue.data.positions import write_positions
from lipcue.data.silences import SILENCE_NAME
from lipcue.features.audio import SAMPLE_RATE
from lipcue.jobs.stage import Stage
from lipcue.jobs.workers import Job
from lipcue.simulate.cuer import Cuer, perform
from lipcue.simulate.render import Look, render, true_fingertips
from lipcue.simulate.sound import synthesise
from lipcue.video.writer import write_video


def write_video_corpus(stage: Stage, sentences: int, cuer: Cuer, look: Look) -> None:
    for folder in ("video", "audio", "positions"):
        (stage.work / folder).mkdir(exist_ok=True)
    count = stage.job_count(sentences)
    parts = stage.jobs("film", count, _film_job, sentences=sentences, cuer=cuer, look=look)
    labels = {name: phones for part in parts for name, phones in part.items()}
    write_lines(stage.work / "phones.mlf", mlf_lines(labels))


def _film_job(job: Job, sentences: int, cuer: Cuer, look: Look) -> dict[str, list[Segment]]:
    labels = {}
    for number in progress(job.share(range(sentences)), f"film.{job.number}"):
        name, performance = f"sentence{number:05}", perform(cuer, number)
        labels[name], landmarks = performance.phones, performance.landmarks
        random = np.random.default_rng([cuer.seed, number, 2])
        spoken = [phone for phone in performance.phones if phone.label != SILENCE_NAME]
        samples = synthesise(spoken, cuer.code.chart.vowels, performance.phones[-1].end, random)
        frames = render(landmarks, look, random)
        write_video(job.work / f"video/{name}.mp4", frames, (samples, SAMPLE_RATE))
        write_positions(job.work / f"positions/{name}.csv", true_fingertips(landmarks, look))
        with wave.open(str(job.work / f"audio/{name}.wav"), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes((samples * 32767).astype("<i2").tobytes())
    return labels
