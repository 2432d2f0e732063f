"""Where the library's long work runs."""

import logging
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    """A job function's place among the others."""

    number: int  # from 1
    count: int
    work: Path  # files put here appear in the stage's output
    scratch: Path  # survives a kill, and goes when the stage ends

    def share[Item](self, items: Sequence[Item]) -> Sequence[Item]:
        """This job's run of the items. The runs of all jobs, in order, make up the whole."""
        size = len(items)
        return items[size * (self.number - 1) // self.count : size * self.number // self.count]


class Workers:
    """These run each job in turn in this process, and keep nothing. A `Stage` fans the jobs out.

    `work` takes by-products, such as training curves, and `scratch` takes checkpoints.
    """

    nj = 1

    def __init__(self) -> None:
        folder = Path(tempfile.mkdtemp(prefix="lipcue-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        self.work, self.scratch = folder / "work", folder / "scratch"
        self.work.mkdir()
        self.scratch.mkdir()

    @property
    def local(self) -> bool:
        return True

    def depends_on(self, *paths: Path) -> None:
        """Notes files that the work read, for workers that keep a record."""

    def job_count(self, items: int) -> int:
        if 0 < items < self.nj:
            log.info("using %d jobs, not %d: there is no more to share out", items, self.nj)
        return max(1, min(self.nj, items))

    def jobs[Result](
        self,
        name: str,
        count: int,
        function: Callable[..., Result],
        /,
        resources: Sequence[str] = (),
        **arguments: object,
    ) -> Iterator[Result]:
        """Runs `function(job, **arguments)` in each job, and gives the results in order.

        The arguments and results are whatever `core.storage` can store. `resources` are options
        for the runner, such as ("--gpu", "1").
        """
        (self.scratch / name).mkdir(exist_ok=True)
        jobs = (Job(n, count, self.work, self.scratch / name) for n in range(1, count + 1))
        return iter([function(job, **arguments) for job in jobs])

    def one_job[Result](
        self,
        name: str,
        function: Callable[..., Result],
        /,
        resources: Sequence[str] = (),
        **arguments: object,
    ) -> Result:
        return next(self.jobs(name, 1, function, resources, **arguments))
