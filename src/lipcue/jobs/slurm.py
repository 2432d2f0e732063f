"""Runs a job array on Slurm.

A task that ends well leaves a mark in `q/`. One that Slurm has finished with, and that left no
mark, has failed, whatever the reason.
"""

import itertools
import logging
import os
import re
import secrets
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lipcue.core.errors import LipcueError
from lipcue.core.files import whole_text, write_lines
from lipcue.jobs.contract import Request, settings_in_environment
from lipcue.jobs.locks import locked
from lipcue.jobs.slurm_conf import SlurmConf

log = logging.getLogger(__name__)
_VANISHED = "UNKNOWN to Slurm"
_ENDED = {
    "BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY",
    "PREEMPTED", "SPECIAL_EXIT", "TIMEOUT", _VANISHED,
}  # fmt: skip
_USUAL_WAITS = ("None", "Priority", "Resources", "JobArrayTaskLimit", "Prolog")
_LONGEST_PAUSE = 3.0  # seconds between looks at the marks
_LONGEST_CANCEL = 60.0  # seconds
_LOOKS_PER_QUERY = 10  # the controller serves a whole site, so it is asked less often
_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_SCRIPT = """\
#!/bin/bash
case $SLURM_ARRAY_TASK_ID in
{cases}
esac
cd {directory} && exec >"$log" 2>&1 </dev/null || exit
printf '# Running on %s as Slurm task %s\\n# Started at %s\\n# %s\\n' \\
  "$HOSTNAME" "${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID" "$(date)" "$command"
{exports}
if [[ -f path.sh ]]; then . ./path.sh; fi
export OMP_NUM_THREADS=$SLURM_CPUS_ON_NODE
code=0
bash -o pipefail -c "$command" || code=$?
echo "# Accounting: time=$SECONDS threads=$OMP_NUM_THREADS"
echo "# Finished at $(date) with status $code"
((code == 0)) || exit "$code"
touch {marks}/"$SLURM_ARRAY_TASK_ID"
"""


@dataclass(frozen=True)
class Submission:
    """Slurm knows it by its script's name, so it can be cancelled even before sbatch answers."""

    script: Path

    @property
    def marks(self) -> Path:
        return self.script.with_suffix(".done")

    @property
    def clusters(self) -> Path:
        """Lists those that may have the job; none for the local one. A rerun may need them."""
        return self.script.with_suffix(".clusters")

    def submit(self, request: Request, sbatch: list[str]) -> None:
        write_lines(self.clusters, _clusters_asked(sbatch))
        limit = request.count("max_jobs_run", 0)
        array = f"{request.tasks[0]}-{request.tasks[-1]}" + (f"%{limit}" if limit else "")
        command = [*sbatch, f"--job-name={self.script.stem}", f"--array={array}"]
        command += ["--output=/dev/null", str(self.script)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise LipcueError(
                f"Slurm refused the job\n  {shlex.join(command)}\n  {done.stderr.strip()}\n"
                "Correct cmd.sh or conf/slurm.conf, or run on this machine with --cmd run_local.sh"
            )
        if chosen := re.search(r"(?:on cluster |^\d+;)(\S+)", done.stdout, re.MULTILINE):
            write_lines(self.clusters, [chosen[1]])

    def wait(self, tasks: range) -> dict[int, str]:
        """Returns the last state of each task that failed."""
        start, told, failed = time.monotonic(), set(_USUAL_WAITS), dict[int, str]()
        for look in itertools.count(1):
            time.sleep(min(0.05 + (time.monotonic() - start) / 30, _LONGEST_PAUSE))
            queue = self._queue() if look % _LOOKS_PER_QUERY == 0 else None
            # Marks are read after the queue, and by listing, which makes NFS look afresh.
            left = set(tasks) - {int(mark.name) for mark in self.marks.iterdir()} - failed.keys()
            states = {} if queue is None else {t: queue.get(t, (_VANISHED, "")) for t in left}
            for task, (state, reason) in states.items():
                if state in _ENDED:
                    left.remove(task)
                    failed |= {} if state == "COMPLETED" else {task: state}
                elif state == "PENDING" and reason not in told:
                    log.info("%s is waiting: %s", self.script.stem, reason)
                    told.add(reason)
            if not left:
                break
        return failed

    def cancel(self) -> None:
        """Waits until no task could write beside a rerun. Failing that, the rerun tries again."""
        self._call("scancel")
        deadline = time.monotonic() + _LONGEST_CANCEL
        while time.monotonic() < deadline and (queue := self._queue()) is not None:
            if all(state in _ENDED for state, _ in queue.values()):
                shutil.rmtree(self.marks, ignore_errors=True)
                return
            time.sleep(0.5)

    def _queue(self) -> dict[int, tuple[str, str]] | None:
        """Each task's state and reason, or None while the controller does not answer."""
        listing = self._call("squeue", "--all", "--array", "--states=all", "--format=%K %T %r")
        rows = re.findall(r"^(\d+) (\S+) (.*)", listing or "", re.MULTILINE)
        return None if listing is None else {int(task): (state, why) for task, state, why in rows}

    def _call(self, *command: str) -> str | None:
        names = whole_text(self.clusters).split() if self.clusters.is_file() else []
        places = [[f"--clusters={name}"] for name in names] or [[]]
        answers = [self._ask(*command, *place) for place in places]
        return None if None in answers else "".join(map(str, answers))

    def _ask(self, *command: str) -> str | None:
        # A user's own defaults for these programs could hide our tasks, or ask questions.
        plain = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
        ours = [f"--user={os.getuid()}", f"--name={self.script.stem}"]
        done = subprocess.run(
            [*command, *ours], capture_output=True, text=True, env=plain, check=False
        )
        if done.returncode:
            log.warning("%s failed for %s: %s", command[0], self.script.stem, done.stderr.strip())
        return None if done.returncode else done.stdout


def run_on_slurm(request: Request) -> None:
    sbatch = SlurmConf.find(request.options.get("config")).sbatch(request.options)
    if not shutil.which(sbatch[0]):
        raise LipcueError(f"there is no {sbatch[0]} here; use a login node, or --cmd run_local.sh")
    submission = Submission(_script_path(request))
    with locked(submission.script.with_name("lock")):
        _cancel_abandoned(submission.script.parent)
    for task in request.tasks:  # so that a task that never starts has a log, and not an old one
        request.log_of(task).parent.mkdir(parents=True, exist_ok=True)
        request.log_of(task).write_text(f"# {request.command_of(task)}\n", encoding="utf-8")
    _interrupt_once()
    submission.script.write_text(_script(request, submission.marks), "utf-8", "surrogateescape")
    with locked(submission.script):  # held for as long as this process looks after the tasks
        submission.marks.mkdir()
        try:
            submission.submit(request, sbatch)
            failed = submission.wait(request.tasks)
        except KeyboardInterrupt, OSError:
            submission.cancel()
            raise
        shutil.rmtree(submission.marks)
    for task, state in failed.items():
        with request.log_of(task).open("a", encoding="utf-8") as file:
            file.write(f"The task ended as {state}\n")
    if failed:
        states = ", ".join(sorted(set(failed.values())))
        raise LipcueError(f"{request.failure(sorted(failed))} ({states})")


def _script_path(request: Request) -> Path:
    first = request.log_of(request.tasks[0]).absolute()
    folder = (first.parents[1] if first.parent.name == "log" else first.parent) / "q"
    folder.mkdir(parents=True, exist_ok=True)
    name = re.sub(r"\W", "_", first.name.partition(".")[0], flags=re.ASCII)
    return folder / f"{name}-{secrets.token_hex(4)}.sh"


def _script(request: Request, marks: Path) -> str:
    cases = (
        f"{task}) log={shlex.quote(str(request.log_of(task)))} "
        f"command={shlex.quote(request.command_of(task))} ;;"
        for task in request.tasks
    )
    directory = shlex.quote(str(Path.cwd()))
    exports = (f"export {k}={shlex.quote(v)}" for k, v in settings_in_environment().items())
    return _SCRIPT.format(
        cases="\n".join(cases),
        directory=directory,
        exports="\n".join(exports),
        marks=shlex.quote(str(marks)),
    )


def _clusters_asked(sbatch: list[str]) -> list[str]:
    given = re.findall(r"(?:^| )(?:-M ?|--clusters?[= ])(\S+)", " ".join(sbatch))
    names = given[-1] if given else os.environ.get("SBATCH_CLUSTERS", "")
    return names.replace(",", " ").split()


def _cancel_abandoned(folder: Path) -> None:
    """A runner that was killed outright leaves its tasks running."""

    def still_looked_after() -> None:
        raise BlockingIOError

    for marks in folder.glob("*.done"):
        script = marks.with_suffix(".sh")
        with suppress(BlockingIOError), locked(script, still_looked_after):
            Submission(script).cancel()


def _interrupt_once() -> None:
    """Ctrl-C reaches both the step and its runner, and a second signal must not stop the cancel."""

    def interrupt(*_: object) -> None:
        for stop in _STOPS:
            signal.signal(stop, signal.SIG_IGN)
        raise KeyboardInterrupt

    for stop in _STOPS:
        if signal.getsignal(stop) is not signal.SIG_IGN:  # as under nohup
            signal.signal(stop, interrupt)
