"""Simulate a corpus in the paper's form.

Writes video/ID.mp4 (with sound), audio/ID.wav, positions/ID.csv (the true fingertip) and
phones.mlf (with the true times).
"""

from typing import Annotated

from lipcue.core.options import POSITIVE
from lipcue.jobs.stage import Stage
from lipcue.simulate.cuer import Cuer
from lipcue.simulate.render import Look
from lipcue.simulate.video_corpus import write_video_corpus


def run(
    stage: Annotated[Stage, "CORPUS", "directory to write"],
    *,
    sentences: Annotated[int, "how many", POSITIVE] = 120,
    cuer: Cuer,
    look: Look,
) -> None:
    write_video_corpus(stage, sentences, cuer, look)
