"""Runs a job array on this machine."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from lipcue.core.errors import LipcueError
from lipcue.core.parallel import cores
from lipcue.jobs.contract import Request, log_footer, log_header


def share_cores(request: Request) -> tuple[int, int]:
    """Returns how many jobs run at once, and the threads of each."""
    at_once = min(len(request.tasks), request.count("max_jobs_run", cores()))
    return at_once, max(1, cores() // at_once)


def run_locally(request: Request) -> None:
    at_once, threads = share_cores(request)
    with ThreadPoolExecutor(at_once) as pool:
        codes = list(pool.map(partial(_run_task, request, threads), request.tasks))
    if failed := [task for task, code in zip(request.tasks, codes, strict=True) if code]:
        raise LipcueError(request.failure(failed))


def _run_task(request: Request, threads: int, task: int) -> int:
    command, log_path, start = request.command_of(task), request.log_of(task), time.monotonic()
    log_path.parent.mkdir(parents=True, exist_ok=True)
    log_path.write_text(log_header(command), encoding="utf-8")
    with log_path.open("a", encoding="utf-8") as log:
        code = subprocess.call(
            ["bash", "-o", "pipefail", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | {"OMP_NUM_THREADS": str(threads)},
        )
        log.write(log_footer(code, time.monotonic() - start, threads))
    return code
