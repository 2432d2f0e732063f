"""Derives a tool's command line, help and config keys from the signature of its `run`.

Positional parameters become arguments, keyword-only ones options, and the fields of a dataclass
options too. A last positional parameter `stage: Annotated[Stage, "NAME", "help"]` makes the tool a
step: NAME is its output, and every other path is one of its inputs.
A step takes its runner from $train_cmd, or from the variable that its module names as RUNNER. One
whose module sets TRAINS_NETWORKS also has --device.
"""

import argparse
import dataclasses
import inspect
import os
import re
from collections import Counter
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, Literal, NoReturn, get_args, get_origin, get_type_hints

from lipcue.core import plugins, registry
from lipcue.core.errors import LipcueError
from lipcue.core.files import absolute
from lipcue.core.option_fields import (
    REQUIRED,
    Option,
    config_lines,
    config_values,
    from_options,
    merge_shared_options,
    options_of,
)
from lipcue.core.option_text import form_of, value_text
from lipcue.core.options import BY_NAME, OR_SHIPPED, POSITIVE
from lipcue.core.shipped import located
from lipcue.core.urls import redact_urls

_NJ = Option("nj", Annotated[int, "number of jobs; else one for each core", POSITIVE], None)
_CMD = Option("cmd", Annotated[str, "job runner with its options; cmd.sh sets it"], "run_local.sh")
_DEVICE = Option("device", Annotated[Literal["auto", "cpu", "cuda"], "auto tries the GPU"], "auto")
_EARLY = {
    "config": "file of name=value lines; later files and the command line override it",
    "plugin": "Python file that registers parts of your own",
}


@dataclasses.dataclass(frozen=True)
class Call:
    arguments: dict[str, Any]  # for `run`
    settings: dict[str, Any]  # all that decides the result
    inputs: list[Path]
    output: Path | None  # of a step
    runner: dict[str, Any]  # nj, cmd and device


class _RedactingParser(argparse.ArgumentParser):
    """Reduces each URL in an error message to its host."""

    def error(self, message: str) -> NoReturn:
        super().error(redact_urls(message))


def parse(program: str, tool: ModuleType, words: list[str]) -> Call:
    words = [re.sub(r"^--\w[\w-]*", lambda flag: flag[0].replace("_", "-"), w) for w in words]
    hints = get_type_hints(tool.run, include_extras=True)
    parameters = inspect.signature(tool.run).parameters
    by_name = [name for name in parameters if BY_NAME in get_args(hints[name])]
    # These decide which other options there are.
    first = _parser(program, [], [Option(name, Annotated[str, ""]) for name in by_name], None)
    early = vars(first.parse_known_args(words)[0])
    plugins.choose(early.pop("plugin", []))
    configs = early.pop("config", [])
    lines = [line for config in configs for line in config_lines(config)]
    named = {line.name: line.text for line in lines} | early

    positionals, options, groups = [], [], dict[str, type]()
    for name, parameter in parameters.items():
        if name in by_name:
            base, explanation, _ = get_args(hints[name])
            usual = registry.registration_of(type(parameter.default))
            chosen = named.get(name, usual.name if usual else REQUIRED)
            options.append(Option(name, Annotated[str, explanation], chosen))
            groups |= {} if chosen is REQUIRED else {name: registry.find_part(chosen, base)}
        elif isinstance(hints[name], type) and dataclasses.is_dataclass(hints[name]):
            groups[name] = hints[name]
        elif name == "stage":
            _, output_name, explanation = get_args(hints[name])
            positionals.append(Option(output_name.lower(), Annotated[Path, explanation]))
        elif parameter.kind is parameter.KEYWORD_ONLY:
            options.append(Option(name, hints[name], parameter.default))
        else:
            positionals.append(Option(name, hints[name]))
        options += options_of(groups[name]) if name in groups else []
    options = merge_shared_options(options)
    is_step = "stage" in parameters
    runner = _runner_options(tool) if is_step else []
    options += runner

    parser = _parser(program, positionals, options, tool.__doc__ or "")
    given = {k: v for k, v in vars(parser.parse_intermixed_args(words)).items() if k not in _EARLY}
    values = {option.name: option.default for option in options}
    values |= config_values(lines, options) | given
    if missing := [name for name, value in values.items() if value is REQUIRED]:
        parser.error(f"--{missing[0].replace('_', '-')} is required")
    for name in (p.name for p in positionals if OR_SHIPPED in get_args(p.annotation)):
        values[name] = located(values[name])
    if is_step:  # its jobs may start in another directory
        values = {name: _absolute(value) for name, value in values.items()}

    arguments = {name: values[name] for name in parameters.keys() - groups.keys() - {"stage"}}
    arguments |= {name: from_options(group, values) for name, group in groups.items()}
    runner_values = {option.name: values.pop(option.name) for option in runner}
    output = values.pop(positionals[-1].name) if is_step else None
    items = [i for v in values.values() for i in (v if isinstance(v, list | tuple) else [v])]
    inputs = [absolute(config) for config in configs if config.is_file()]
    inputs += [item for item in items if isinstance(item, Path)]
    return Call(arguments, values, inputs, output, runner_values)


def _runner_options(tool: ModuleType) -> list[Option]:
    """A recipe sets these once for all its steps, through the environment."""
    variables = {_NJ: "LIPCUE_NJ", _CMD: getattr(tool, "RUNNER", "train_cmd")}
    if getattr(tool, "TRAINS_NETWORKS", False):
        variables[_DEVICE] = "LIPCUE_DEVICE"
    options = []
    for option, variable in variables.items():
        try:
            value = option.read(text) if (text := os.environ.get(variable)) else option.default
        except ValueError as error:
            raise LipcueError(f"${variable}: {error}") from None
        options.append(dataclasses.replace(option, default=value))
    return options


def _parser(
    program: str, positionals: list[Option], options: list[Option], description: str | None
) -> argparse.ArgumentParser:
    names = Counter([*(option.name for option in positionals + options), *_EARLY, "help"])
    if taken := [name for name, count in names.items() if count > 1]:
        raise LipcueError(f"this tool has a {taken[0]} of its own; rename that field in your part")
    many = {p.name for p in positionals if get_origin(p.kind) is list}
    shape = " ".join(p.name.upper() + ("..." if p.name in many else "") for p in positionals)
    parser = _RedactingParser(
        program,
        usage=f"%(prog)s [options] {shape}",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        add_help=description is not None,
    )
    for option in positionals:
        count: dict[str, Any] = {"nargs": "+"} if option.name in many else {}
        parser.add_argument(option.name, metavar=option.name.upper(), **_reading(option), **count)
    for option in options:
        flag = "--" + option.name.replace("_", "-")
        action = "extend" if option.kind == tuple[Path, ...] else "store"
        parser.add_argument(flag, metavar=form_of(option.kind), action=action, **_reading(option))
    for name, text in _EARLY.items():
        parser.add_argument(f"--{name}", metavar="FILE", type=Path, action="append", help=text)
    return parser


def _reading(option: Option) -> dict[str, Any]:
    def read(text: str) -> Any:
        try:
            return option.read(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    shown = "" if option.default in (None, REQUIRED) else value_text(option.default)
    text = get_args(option.annotation)[1] + (f" (default: {shown})" if shown else "")
    return {"type": read, "help": text.replace("%", "%%")}


def _absolute(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(_absolute, value))
    return absolute(value) if isinstance(value, Path) else value
