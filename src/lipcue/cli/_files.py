"""Work on many recordings, in which a bad one costs only itself."""

import logging
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from lipcue.core.errors import LipcueError
from lipcue.core.parallel import thread_map

log = logging.getLogger(__name__)


def each_file[Result](
    work: Callable[[Path], Result], files: Collection[Path], done: str
) -> Iterator[tuple[Path, Result]]:
    """Reports each file that could not be `done`, and fails once the others are finished."""

    def attempt(file: Path) -> Result | LipcueError:
        try:
            return work(file)
        except LipcueError as error:
            return error

    failed = 0
    for file, result in zip(files, thread_map(attempt, files), strict=True):
        if isinstance(result, LipcueError):
            log.error("%s", result if str(file) in str(result) else f"{file}: {result}")
            failed += 1
        else:
            yield file, result
    if failed:
        raise LipcueError(f"{failed} of {len(files)} files could not be {done}")
