"""Run one job of a step. Steps submit this, and each job's log begins with its command."""

import logging
import os
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote_to_bytes

from lipcue.jobs.array import run_stored_job


def run(
    array: Annotated[str, "the stored job array, as a percent-encoded path"],
    number: Annotated[int, "the job's number"],
) -> None:
    for handler in logging.getLogger("lipcue").handlers:
        handler.setLevel(logging.DEBUG)
    run_stored_job(Path(os.fsdecode(unquote_to_bytes(array))), number)
