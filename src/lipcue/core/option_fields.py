"""The fields of a dataclass as options, and the config files that give them values."""

import dataclasses
import shlex
from collections.abc import Iterator, Mapping, Sequence
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

from lipcue.core.errors import LipcueError, fault, raise_faults
from lipcue.core.files import numbered_lines
from lipcue.core.option_text import read_value
from lipcue.core.options import SHARED, SIGNED, Range

REQUIRED = Parameter.empty


@dataclasses.dataclass(frozen=True)
class Option:
    name: str
    annotation: Any  # Annotated[type, "help", *marks]
    default: Any = REQUIRED

    @property
    def kind(self) -> Any:
        return get_args(self.annotation)[0]

    def read(self, text: str) -> Any:
        """Raises a ValueError that says what was expected."""
        marks = [mark for mark in get_args(self.annotation) if isinstance(mark, Range)]
        try:
            return read_value(text if self.kind is Path else text.strip(), self.kind, *marks)
        except ValueError as error:
            raise ValueError(f"{text!r} is not {error}") from None


class ConfigLine(NamedTuple):
    path: Path
    number: int
    name: str
    text: str


def options_of(kind: type, defaults: object = None) -> Iterator[Option]:
    """A field with a help text is an option, as is a plain number, word or truth value.

    A field that holds a dataclass brings those of its own fields that have a help text.
    """
    hints = get_type_hints(kind, include_extras=True)
    for name, default in _defaults(kind, defaults).items():
        if get_origin(hints[name]) is Annotated:
            yield Option(name, hints[name], default)
        elif dataclasses.is_dataclass(default):
            yield from options_of(type(default), default)
        elif hints[name] in (bool, int, float, str) and defaults is None:
            yield Option(name, Annotated[hints[name], "", SIGNED], default)


def merge_shared_options(options: Sequence[Option]) -> list[Option]:
    """Return `options` with one entry for each name that has a declaration marked SHARED."""
    shared = {option.name: option for option in options if SHARED in get_args(option.annotation)}
    return [option for option in options if option.name not in shared] + list(shared.values())


def from_options(kind: type, values: Mapping[str, Any], defaults: object = None) -> Any:
    fields = _defaults(kind, defaults)
    own = {option.name for option in options_of(kind, defaults)}
    for name, default in fields.items():
        if dataclasses.is_dataclass(default):
            fields[name] = from_options(type(default), values, default)
        elif name in own and values[name] is not None:
            fields[name] = values[name]
    return kind(**{name: value for name, value in fields.items() if value is not REQUIRED})


def require_in_range(options: object) -> None:
    """Holds options that were given in Python to the ranges of the command line."""
    for option in options_of(type(options), options):
        marks = [mark for mark in get_args(option.annotation) if isinstance(mark, Range)]
        [allowed], value = marks or [Range.NOT_NEGATIVE], option.default
        for number in value.values() if isinstance(value, Mapping) else [value]:
            if isinstance(number, int | float) and not allowed.holds(number):
                raise LipcueError(f"{option.name} is {number}; it must be {allowed.value}")


def _defaults(kind: type, instance: object) -> dict[str, Any]:
    defaults = {}
    for field in (field for field in dataclasses.fields(kind) if field.init):
        if instance is not None:
            defaults[field.name] = getattr(instance, field.name)
        elif field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
        else:
            has_default = field.default is not dataclasses.MISSING
            defaults[field.name] = field.default if has_default else REQUIRED
    return defaults


def config_lines(path: Path) -> list[ConfigLine]:
    lines, faults = [], []
    for number, line in numbered_lines(path):
        try:
            key, equals, text = " ".join(shlex.split(line, comments=True)).partition("=")
        except ValueError as error:
            faults.append(fault(path, number, str(error), "correct the value"))
            continue
        if equals:
            name = key.strip().lstrip("-").replace("-", "_").lower()
            lines.append(ConfigLine(path, number, name, text.strip()))
        elif key:
            faults.append(fault(path, number, "no = sign", "write name=value, or # a comment"))
    raise_faults(faults)
    return lines


def config_values(lines: Sequence[ConfigLine], options: Sequence[Option]) -> dict[str, Any]:
    by_name, values, faults = {option.name: option for option in options}, {}, []
    for path, number, name, text in lines:
        try:
            values[name] = by_name[name].read(text)
        except KeyError:
            faults.append(fault(path, number, f"no option {name!r}", "--help lists them"))
        except ValueError as error:
            faults.append(fault(path, number, str(error), "correct the value"))
    raise_faults(faults)
    return values
