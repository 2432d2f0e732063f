"""The software behind a result. A current result came from the very files that are installed."""

import json
import platform
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata

from lipcue import __version__
from lipcue.jobs.code import PACKAGE
from lipcue.jobs.record import Record


def software_of(steps: Sequence[Record]) -> dict[str, str]:
    """Versions by name, for steps that are current."""
    if not steps:
        return {}
    libraries = sorted(each for step in steps for each in step.libraries.items())
    release = f"{__version__} (commit {_commit()})" if _commit() else __version__
    return {"lipcue": release, "Python": platform.python_version(), **dict(libraries)}


@cache
def _commit() -> str:
    """Of the checkout, or the one that pip installed from. A wheel has none."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", PACKAGE, *arguments]
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True).strip()

    with suppress(OSError, subprocess.CalledProcessError):
        if git("ls-files", "__init__.py"):  # and not an environment inside another repository
            return git("describe", "--always", "--abbrev=12", "--exclude=*", "--dirty=, edited")
    with suppress(KeyError, metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution("lipcue").read_text("direct_url.json") or "{}")
        return str(origin["vcs_info"]["commit_id"][:12])
    return ""
