"""Calls one of lipcue's functions in each job of an array, through any Kaldi-style runner."""

import ctypes
import itertools
import logging
import multiprocessing
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lipcue.core import plugins, storage
from lipcue.core.errors import DISK_FULL, LipcueError
from lipcue.core.files import read_json, write_json
from lipcue.core.parallel import cores
from lipcue.jobs import code
from lipcue.jobs.contract import Request, log_footer, log_header, settings_in_environment
from lipcue.jobs.local import share_cores
from lipcue.jobs.workers import Job

LOCAL_RUNNER = "run_local.sh"
_ENVIRONMENT = "environment.json"
_PR_SET_PDEATHSIG = 1
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class JobArray:
    """Each job stores its result in `folder`, which is also how it is known to have finished."""

    function: str
    arguments: dict[str, Any]
    count: int
    work: Path
    folder: Path

    def code_of(self, number: int) -> Path:
        return self.folder / f"code.{number}"

    def result(self, number: int) -> Path:
        return self.folder / f"result.{number}"

    def missing(self) -> list[int]:
        there = set(self.folder.glob("result.*"))  # NFS could answer `exists` from its cache
        return [n for n in range(1, self.count + 1) if self.result(n) not in there]

    def run_job(self, number: int) -> None:
        job = Job(number, self.count, self.work, self.folder)
        function = storage.find_in_package(self.function)
        result = function(job, **self.arguments)
        used = {"lipcue": code.imported(), "plugins": plugins.source_files()}
        write_json(self.code_of(number), used)
        storage.save(self.result(number), result, temporary=True)

    def run_missing(self, cmd: str, options: Sequence[str], logs: Path) -> None:
        """Job N logs to LOGS.N.log."""
        if not self.missing():
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        storage.save(self.folder / "array", self, temporary=True)
        chosen = {plugins.VARIABLE: os.pathsep.join(plugins.chosen())}
        write_json(self.folder / _ENVIRONMENT, settings_in_environment() | chosen)
        # Runners hand their arguments to a shell, so the path travels percent-encoded.
        command = ["lipcue", "job", quote(os.fsencode(self.folder / "array"))]
        names = (name + "X" * extra for extra in itertools.count() for name in ("JOB", "TASK"))
        variable = next(name for name in names if name not in f"{logs}{command}")
        tail = [f"{logs}.{variable}.log", *command, variable]
        runner, *own_options = shlex.split(cmd) or [LOCAL_RUNNER]
        options = [*own_options, *options]
        if is_local(cmd):
            self._fork(Request.parse([*options, f"{variable}=1:{self.count}", *tail]))
        else:
            ranges = [f"{variable}={first}:{last}" for first, last in _runs(self.missing())]
            _call_runner(runner, [[*options, tasks, *tail] for tasks in ranges], logs)
        if failed := self.missing():
            request = Request.parse([f"{variable}=1:{self.count}", *tail])
            raise LipcueError(request.failure(failed) + _last_words(request.log_of(failed[0])))

    def _fork(self, request: Request) -> None:
        """Does what the local runner would, without paying for a fresh Python in each job."""
        at_once, threads = share_cores(request)
        if self.count == 1:
            with _job_log(request, 1):
                self.run_job(1)
            return
        context = multiprocessing.get_context("fork")
        with ProcessPoolExecutor(at_once, context, _enter_worker, (self, threads)) as pool:
            try:
                errors = list(pool.map(_run_in_worker, itertools.repeat(request), self.missing()))
                if error := next(filter(None, errors), None):
                    raise error
            except BrokenExecutor:
                log.error("a job was killed; the machine may have run out of memory")
            except KeyboardInterrupt:
                for worker in multiprocessing.active_children():
                    worker.kill()
                raise


def run_stored_job(array: Path, number: int) -> None:
    """The environment comes first, since it names the plug-ins that the arguments may need."""
    os.environ.update(read_json(array.with_name(_ENVIRONMENT)))
    storage.load(array, temporary=True).run_job(number)


def is_local(cmd: str) -> bool:
    return Path((shlex.split(cmd) or [LOCAL_RUNNER])[0]).name == LOCAL_RUNNER


_run_inherited_job: Callable[[int], None]


def _enter_worker(array: JobArray, threads: int) -> None:
    global _run_inherited_job
    _run_inherited_job = array.run_job
    os.environ["OMP_NUM_THREADS"] = str(threads)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(threads)

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=leave_with_parent, daemon=True).start()


def _run_in_worker(request: Request, number: int) -> OSError | None:
    """Hands back only a full disk, which the log cannot hold. A missing result fails the stage."""
    try:
        with _job_log(request, number):
            _run_inherited_job(number)
    except Exception as error:
        return error if isinstance(error, OSError) and error.errno in DISK_FULL else None
    return None


class _JobLog(logging.StreamHandler):  # type: ignore[type-arg]
    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        """A full disk is reported once, when the log is closed, and not by a traceback a line."""


@contextmanager
def _job_log(request: Request, number: int) -> Iterator[None]:
    path, start, status = request.log_of(number), time.monotonic(), 1
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # a copy of the recipe may share it, by a hard link
    with path.open("w", encoding="utf-8", errors="backslashreplace", buffering=1) as file:
        file.write(log_header(request.command_of(number)))
        handler = _JobLog(file)
        logging.getLogger("lipcue").addHandler(handler)
        try:
            yield
            status = 0
        except Exception as error:
            expected = isinstance(error, LipcueError | OSError)
            file.write(f"{error}\n" if expected else traceback.format_exc())
            raise
        finally:
            logging.getLogger("lipcue").removeHandler(handler)
            file.write(log_footer(status, time.monotonic() - start, cores()))


def _call_runner(runner: str, calls: list[list[str]], logs: Path) -> None:
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    if not shutil.which(runner, path=search_path):
        raise LipcueError(f"cannot run {runner!r}; set --cmd to {LOCAL_RUNNER} or to your runner")
    if runner.endswith(".pl") and re.search(r"[^\w/.,+=@%:-]", str(logs)):
        raise LipcueError(f"{runner} would pass {logs.parent} to a shell; use a plainer path")
    environment = os.environ | {"PATH": search_path}
    running = [
        subprocess.Popen([runner, *call], env=environment, preexec_fn=_end_with_parent)
        for call in calls
    ]
    try:
        codes = [process.wait() for process in running]
    except KeyboardInterrupt:
        for process in running:  # gives each runner the time to cancel what it submitted
            process.terminate()
        for process in running:
            process.wait()
        raise
    if any(codes):
        log.error("%s reported a failure", runner)


def _end_with_parent() -> None:
    """A runner that outlived a killed step would keep its jobs writing beside a rerun's."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _runs(numbers: list[int]) -> Iterator[tuple[int, int]]:
    """The contract takes only ranges, so 1 2 5 is submitted as 1:2 and 5:5."""
    for _, run in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        consecutive = [number for _, number in run]
        yield consecutive[0], consecutive[-1]


def _last_words(path: Path) -> str:
    lines = path.read_text(errors="replace").splitlines() if path.exists() else []
    said = [line for line in lines if line.strip() and not line.startswith("#")]
    return "".join(f"\n  {line}" for line in said[-5:])
