"""Simulate a cuer's landmark files, with known phone times and leads.

Writes landmarks/, the data directories train, dev and test, a dict directory, and the true phone
times as phones.ctm.
"""

from typing import Annotated

from lipcue.core.options import POSITIVE
from lipcue.jobs.stage import Stage
from lipcue.simulate.cuer import Cuer
from lipcue.simulate.landmark_corpus import write_landmark_corpus


def run(
    stage: Annotated[Stage, "CORPUS", "directory to write"],
    *,
    train: Annotated[int, "sentences", POSITIVE] = 120,
    dev: Annotated[int, "sentences", POSITIVE] = 15,
    test: Annotated[int, "sentences", POSITIVE] = 25,
    cuer: Cuer,
) -> None:
    write_landmark_corpus(stage, cuer, {"train": train, "dev": dev, "test": test})
