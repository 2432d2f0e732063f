"""Kaldi's `$cmd [options] [JOB=1:N] LOG COMMAND...` contract, shared by every runner."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lipcue.core.errors import LipcueError

USAGE = "[--max-jobs-run N] [--OPTION VALUE]... [JOB=1:N] LOG COMMAND..."


@dataclass(frozen=True)
class Request:
    options: dict[str, str]  # such as {"num_threads": "2"}
    variable: str | None
    tasks: range
    log: str
    words: tuple[str, ...]

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> Self:
        rest, options, variable, tasks = list(arguments), {}, None, range(1, 2)
        while rest:
            if rest[0].startswith("-") and len(rest) > 1:
                name, equals, value = rest.pop(0).lstrip("-").partition("=")
                options[name.replace("-", "_")] = value if equals else rest.pop(0)
            elif found := re.fullmatch(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?", rest[0]):
                variable, tasks = found[1], range(int(found[2]), int(found[3] or found[2]) + 1)
                if not tasks or tasks[0] < 1:
                    raise LipcueError(f"bad job range {rest[0]}; it starts at 1 or more and rises")
                del rest[0]
            else:
                break
        if len(rest) < 2:
            raise LipcueError(f"expected {USAGE}")
        request = cls(options, variable, tasks, rest[0], tuple(rest[1:]))
        if len(tasks) > 1 and request.log_of("*") == Path(request.log):
            raise LipcueError(f"the jobs would share the log {rest[0]}; put {variable} in its name")
        return request

    def count(self, option: str, default: int) -> int:
        value = self.options.get(option, str(default))
        if not value.isdigit():
            raise LipcueError(f"--{option.replace('_', '-')} takes a whole number, not {value!r}")
        return int(value) or default

    def log_of(self, task: int | str) -> Path:
        return Path(self._fill(self.log, task))

    def command_of(self, task: int | str) -> str:
        """Quotes as Kaldi does: only a word with spaces, so that `\\|` and `\\>` stay operators."""
        return self._fill(" ".join(map(_quote, self.words)), task)

    def failure(self, failed: Sequence[int]) -> str:
        if len(self.tasks) == 1:
            return f"job failed, log is in {self.log_of(failed[0])}"
        log = self.log_of(failed[0] if len(failed) == 1 else "*")
        return f"{len(failed)} / {len(self.tasks)} failed, log is in {log}"

    def _fill(self, text: str, task: int | str) -> str:
        if self.variable is None:
            return text
        return re.sub(rf"(?<![A-Za-z]){self.variable}(?![A-Za-z])", lambda _: str(task), text)


def settings_in_environment() -> dict[str, str]:
    """What a job needs even where the site passes on nothing but PATH, as Kaldi's confs do."""
    wanted = re.compile(r"LIPCUE_\w+|XDG_CACHE_HOME|NUMBA_CACHE_DIR|PYTHONPATH", re.ASCII)
    return {name: value for name, value in os.environ.items() if wanted.fullmatch(name)}


def log_header(command: str) -> str:
    return f"# {command}\n# Started at {time.ctime()}\n#\n"


def log_footer(code: int, seconds: float, threads: int) -> str:
    return (
        f"# Accounting: time={seconds:.0f} threads={threads}\n"
        f"# Ended (code {code}) at {time.ctime()}, elapsed time {seconds:.0f} seconds\n"
    )


def _quote(word: str) -> str:
    if word and not re.search(r"\s", word):
        return word
    return f"'{word}'" if '"' in word else f'"{word}"'
