"""Loads the user's own parts. Only the user says which: no stored file can add to the list."""

import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from lipcue.core.errors import LipcueError, fault

VARIABLE = "LIPCUE_PLUGINS"  # files or folders, with colons between
ENTRY_POINTS = "lipcue.plugins"
HOW_TO_LOAD = (
    "install its package, put its file in the recipe's local/plugins, or name it with --plugin"
)

_loaded: dict[Path, None] = {}  # files, and the folders of installed packages


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Imports a Python file, or each one in a folder. It can import the modules beside it."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (links stay)
    if not (path.is_dir() or (path.is_file() and path.suffix == ".py")):
        raise LipcueError(fault(path, None, "no such plug-in", "name a .py file, or their folder"))
    for file in sorted(path.glob("[!._]*.py")) if path.is_dir() else [path]:
        if file not in _loaded:
            _import_file(file)
            _loaded[file] = None


def chosen() -> list[str]:
    """The files and folders that $LIPCUE_PLUGINS names."""
    paths = os.environ.get(VARIABLE, "").split(os.pathsep)
    return sorted({os.path.abspath(path) for path in paths if path})  # noqa: PTH100 (links stay)


def choose(paths: Sequence[Path]) -> None:
    """Loads these, and adds them to $LIPCUE_PLUGINS for the command's jobs."""
    for path in paths:
        load_plugin(path)
        os.environ[VARIABLE] = os.pathsep.join([*chosen(), str(path)])


def load_chosen() -> None:
    """Loads those, and the installed packages that offer themselves as plug-ins."""
    from importlib.metadata import entry_points

    for path in chosen():
        load_plugin(path)
    for entry in entry_points(group=ENTRY_POINTS):
        with _reported(f"the package {entry.module}"):
            entry.load()
        _loaded[Path(str(sys.modules[entry.module].__file__))] = None


def source_files() -> list[Path]:
    """The loaded plug-ins, and the modules that they imported from their own folders."""
    imported = [vars(module).get("__file__") for module in list(sys.modules.values()) if module]
    shared = {Path(folder) for folder in sys.path if Path(folder).name == "site-packages"}
    folders = {file.parent for file in _loaded} - shared
    files = (Path(file) for file in imported if folders and isinstance(file, str))
    beside = (file for file in files if _is_own(file, folders, shared))
    return sorted({*_loaded, *beside})


def _is_own(file: Path, folders: set[Path], shared: set[Path]) -> bool:
    """A Python environment may lie inside the plug-in's folder, and is no part of it."""
    nearest = next((folder for folder in file.parents if folder in folders | shared), None)
    return nearest in folders


def _import_file(file: Path) -> None:
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))  # last, so that it hides no installed module
    found = importlib.util.find_spec(file.stem) if file.stem.isidentifier() else None
    if not (found and found.origin and Path(found.origin).resolve() == file.resolve()):
        problem = f"`import {file.stem}` would not find this file"
        raise LipcueError(fault(file, None, problem, "give it a module name of its own"))
    with _reported(file):
        importlib.import_module(file.stem)


@contextmanager
def _reported(plugin: Path | str) -> Iterator[None]:
    try:
        yield
    except LipcueError:
        raise
    except Exception as error:  # the user's code can raise anything
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(plugin)]
        problem = f"this plug-in failed to load ({type(error).__name__}: {error})"
        line = lines[-1] if lines else getattr(error, "lineno", None)
        raise LipcueError(fault(plugin, line, problem, "mend it, or remove it")) from error
