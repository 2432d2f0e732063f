"""Locks between processes, on any file system."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, if_taken: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Calls `if_taken` before it waits for another holder. That may raise, to give up."""
    with ExitStack() as held:
        file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        held.callback(os.close, file)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if_taken()
            fcntl.flock(file, fcntl.LOCK_EX)
        except OSError:  # Lustre and NFS may be mounted without flock
            from filelock import SoftFileLock, Timeout

            marker = SoftFileLock(f"{path}.held.lock")
            try:
                held.enter_context(marker.acquire(blocking=False))
            except Timeout:
                if_taken()
                held.enter_context(marker.acquire())
        yield
