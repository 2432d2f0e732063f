"""The errors that users are meant to read."""

import errno
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from lipcue.core.urls import is_url, redact_url, redact_urls

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
log = logging.getLogger(__name__)


class LipcueError(Exception):
    """Bad input or set-up. The command prints the message, without a traceback, and exits 1."""

    def __init__(self, *arguments: object) -> None:
        """Redact URLs. A subclass that is also an `OSError` passes errno, strerror and filename."""
        super().__init__(
            *(redact_urls(item) if isinstance(item, str) else item for item in arguments)
        )


class UtteranceError(LipcueError):
    """One recording cannot be used. A stage reports the reason and goes on with the others."""


class MisfitError(UtteranceError):
    """The model does not fit a recording, so its transcript would be mostly wrong."""


def fault(path: object, line: int | None, problem: str, remedy: str) -> str:
    """Words a fault in a file the one way: `FILE:LINE: problem; remedy`."""
    location = redact_url(str(path)) + ("" if line is None else f":{line}")
    return f"{location}: {problem}; {remedy}"


def reject_url(path: object) -> None:
    """Raise `UtteranceError` if `path`, where a local file is expected, is a URL."""
    if is_url(str(path)):
        hint = "download the file first, or use `lipcue live` to caption a stream"
        raise UtteranceError(fault(path, None, "a URL was given instead of a local path", hint))


def raise_faults(faults: Sequence[str]) -> None:
    """Reports every fault at once, so that one round of edits can mend them all."""
    if len(faults) == 1:
        raise LipcueError(faults[0])
    if faults:
        raise LipcueError("\n  ".join([f"{len(faults)} faults:", *faults]))


@contextmanager
def one_file(path: object) -> Iterator[None]:
    """Whatever goes wrong in reading a recording costs that recording only. Write nothing here."""
    try:
        yield
    except UtteranceError, MemoryError, ImportError:  # the last two are not the file's fault
        raise
    except LipcueError as error:
        raise UtteranceError(str(error)) from None
    except OSError as error:
        problem = error.strerror or str(error)
        raise UtteranceError(fault(error.filename or path, None, problem, "restore it")) from None
    except Exception as error:  # decoders and trackers raise all sorts on a damaged file
        log.debug("reading %s", path, exc_info=True)
        problem = f"cannot be read ({type(error).__name__}: {error})"
        raise UtteranceError(fault(path, None, problem, "check that it is whole")) from None
