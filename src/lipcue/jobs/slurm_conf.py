"""Kaldi's conf/slurm.conf, which turns a runner's options into sbatch's."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lipcue.core.errors import LipcueError, fault, raise_faults
from lipcue.core.files import numbered_lines

_ANY = "*"
_FORMS = "write `command sbatch ARG...`, `option NAME=VALUE ARG...` or `default NAME=VALUE`"


@dataclass(frozen=True)
class SlurmConf:
    path: Path
    command: list[str]
    defaults: dict[str, str]
    rules: dict[tuple[str, str], list[str]]  # by option and value

    @classmethod
    def find(cls, named: str | None) -> Self:
        """A recipe without a conf/slurm.conf of its own takes the toolkit's."""
        own = Path(named or "conf/slurm.conf")
        shared = Path(os.environ.get("LIPCUE_ROOT", ""), own)
        for path in [own] if named else [own, shared]:
            if path.is_file():
                return cls.read(path)
        raise LipcueError(fault(own, None, "missing", "write it, or name one with --config"))

    @classmethod
    def read(cls, path: Path) -> Self:
        command, defaults, rules, faults = [], {}, {}, []
        for number, line in numbered_lines(path):
            try:
                kind, *words = shlex.split(line, comments=True) or [""]
            except ValueError:
                faults.append(fault(path, number, "an open quote or a final \\", "close the line"))
                continue
            setting = re.fullmatch(r"([\w-]+)=(.+)", words[0]) if words else None
            if kind == "command" and words:
                command = words
            elif kind == "option" and setting:
                rules[setting[1].replace("-", "_"), setting[2]] = words[1:]
            elif kind == "default" and setting and len(words) == 1:
                defaults[setting[1].replace("-", "_")] = setting[2]
            elif kind:
                faults.append(fault(path, number, "not a line of slurm.conf", _FORMS))
        if not command:
            faults.append(fault(path, None, "no command", "add the line `command sbatch`"))
        raise_faults(faults)
        return cls(path, command, defaults, rules)

    def sbatch(self, options: Mapping[str, str]) -> list[str]:
        words = list(self.command)
        for name, value in (self.defaults | dict(options)).items():
            rule = self.rules.get((name, value), self.rules.get((name, _ANY)))
            if rule is not None:
                words += [word.replace("$0", value) for word in rule]
            elif name not in ("config", "max_jobs_run"):
                problem = f"no rule for --{name.replace('_', '-')} {value}"
                remedy = f"correct the option, or add `option {name}=* --SBATCH-OPTION $0`"
                raise LipcueError(fault(self.path, None, problem, remedy))
        return words
