"""The one way that inner loops are compiled, and kept for the next process."""

import hashlib
import inspect
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from lipcue.core.files import user_cache, write_bytes


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compiles on first use and keeps the result on disk. Threads run it side by side."""
    return _compiled(function)


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that allocates nothing, so that passing it arrays needs no reference counting."""
    return _compiled(function, _nrt=False)


def _compiled[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


class _KernelCache(NullCache):  # type: ignore[misc]
    """A file for each signature, processor and state of the source, written whole and once.

    Numba's own cache shares an unlocked index between unlike nodes, misses an edit to a kernel that
    is called from another file, fails on a read-only install, and imports the whole compiler.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._package = function, Path(inspect.getfile(function)).parent

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        for file in self._files(signature, context.codegen()):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                return CompileResult._rebuild(context, *pickle.loads(file.read_bytes()))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        content = dumps(compiled._reduce())
        for file in self._files(signature, compiled.codegen):
            with suppress(OSError):
                file.parent.mkdir(parents=True, exist_ok=True)
                write_bytes(file, content)
                return

    def _files(self, signature: Any, codegen: Any) -> Iterator[Path]:
        versions = (sys.version, numba.__version__, _source_digest(self._package))
        key = repr((self._function.__module__, str(signature), codegen.magic_tuple(), versions))
        name = f"{self._function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:24]}.kernel"
        return (folder / name for folder in _cache_folders(self._package))


@cache
def _source_digest(package: Path) -> str:
    """A kernel holds the code and constants of its neighbours, so all of their files count."""
    ngrams = Path(__file__).parents[1] / "lang/ngram.py"  # the search calls its kernels too
    sources = [Path(__file__), ngrams, *sorted(package.glob("[!.]*.py"))]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()


def _cache_folders(package: Path) -> Iterator[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "lipcue")
    else:
        yield package / "__pycache__"
    with suppress(RuntimeError):  # a user with no home
        yield user_cache() / "kernels"
    with suppress(OSError):
        private = Path(tempfile.gettempdir(), f"lipcue-{os.getuid()}")
        private.mkdir(0o700, exist_ok=True)
        status = private.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:  # its files are code
            yield private
