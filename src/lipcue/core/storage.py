"""Stores dataclasses as safetensors files: arrays, and JSON that says how they fit together.

A lasting file holds each class by its registered name and version. Loading builds those dataclasses
and runs no stored code. A class whose arrays reach compiled code has a `validate` method, which
loading calls.

A temporary file, such as a job's arguments, lives no longer than the code that wrote it. It may
also hold paths, and lipcue's enumerations and other dataclasses by their qualified names.
"""

import dataclasses
import importlib
import json
from collections.abc import Mapping
from enum import Enum, EnumType
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from lipcue.core import format1, plugins, registry
from lipcue.core.checksum import compute_checksum
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import open_input, write_bytes

FORMAT_VERSION = 2
_DESCRIPTION = "description.json"
_AGAIN = "copy it again, or delete it and rerun the stage that wrote it"
_DAMAGE = (
    safetensors.SafetensorError, AttributeError, ImportError, LookupError, RecursionError,
    TypeError, ValueError,
)  # fmt: skip
_STORABLE = "numbers, text, NumPy arrays, tuples, mappings and registered dataclasses"


def to_bytes(value: object, *, temporary: bool = False, has_checksum: bool = False) -> bytes:
    """With `has_checksum`, `from_bytes` detects damage to the arrays.

    The links of a chain have none, because the digest of their bytes names users' archives.
    """
    writer = _Writer(temporary)
    description = {"version": FORMAT_VERSION, "value": writer.describe(value, "the value")}
    if has_checksum:
        description["checksum"] = _compute_array_checksum(writer.arrays)
    text = np.frombuffer(json.dumps(description).encode(), np.uint8)
    return safetensors.numpy.save(writer.arrays | {_DESCRIPTION: text})


def from_bytes(content: bytes, source: Path | str, *, temporary: bool = False) -> Any:
    """Lists come back as tuples."""
    try:
        description, arrays = _unpacked(content)
        if description["version"] > FORMAT_VERSION:
            raise LipcueError(fault(source, None, "written by a newer lipcue", "upgrade lipcue"))
        if "checksum" in description:
            require(description["checksum"] == _compute_array_checksum(arrays), "checksum mismatch")
        return _Reader(arrays, source, temporary).build(format1.upgraded(description))
    except _DAMAGE as error:
        raise LipcueError(fault(source, None, f"damaged or cut short ({error})", _AGAIN)) from None


def save(path: Path, value: object, *, temporary: bool = False) -> None:
    write_bytes(path, to_bytes(value, temporary=temporary, has_checksum=not temporary))


def load(path: Path, *, temporary: bool = False) -> Any:
    with open_input(path) as file:
        return from_bytes(file.read(), path, temporary=temporary)


def load_as[Stored](path: Path, kind: type[Stored]) -> Stored:
    if not isinstance(value := load(path), kind):
        raise LipcueError(fault(path, None, f"not a stored {kind.__name__}", _AGAIN))
    return value


def description_of(content: bytes) -> dict[str, Any]:
    """A file's JSON as it was written, for which no class is needed. Empty if it is damaged."""
    try:
        return dict(_unpacked(content)[0])
    except _DAMAGE:
        return {}


def name_in(content: bytes) -> str:
    """The registered name of what a file holds, whether or not its plug-in is loaded."""
    try:
        return str(format1.upgraded(description_of(content))["name"])
    except _DAMAGE:
        return "?"


def require_storable(value: object) -> None:
    """Raises now if the value could not be saved, or would not come back as it is."""
    name = type(value).__name__
    if not are_same(value, from_bytes(to_bytes(value), f"a stored {name}")):
        raise LipcueError(f"{name} would come back changed; keep its fields as they are given")


def are_same(first: object, second: object) -> bool:
    """Whether two storable values have the same classes, numbers and arrays."""
    one, other = _Writer(temporary=False), _Writer(temporary=False)
    return one.describe(first, "the value") == other.describe(second, "the value") and all(
        np.array_equal(array, other.arrays[key], equal_nan=True)
        for key, array in one.arrays.items()
    )


def require(condition: object, problem: str) -> None:
    """For a `validate` method."""
    if not condition:
        raise ValueError(problem)


def are_indices(values: Any, low: int, stop: int, shape: tuple[int, ...]) -> bool:
    is_array = isinstance(values, np.ndarray) and values.dtype.kind == "i" and values.shape == shape
    return is_array and (not values.size or low <= values.min() <= values.max() < stop)


def are_offsets(values: Any, count: int, total: int) -> bool:
    """Whether they divide `total` items into `count` runs, from each offset up to the next."""
    in_range = are_indices(values, 0, total + 1, (count + 1,))
    return in_range and values[-1] == total and bool((values[1:] >= values[:-1]).all())


def name_in_package(thing: Any) -> str:
    return f"{thing.__module__.removeprefix('lipcue.')}.{thing.__name__}"


def find_in_package(name: str) -> Any:
    """The class or function that lipcue itself defines under this name."""
    module, _, attribute = f"lipcue.{name}".rpartition(".")
    source = Path(__file__).parents[2].joinpath(*module.split("."))
    if "__" in module or not source.with_suffix(".py").is_file():
        raise TypeError(f"lipcue has no {name}")
    found = getattr(importlib.import_module(module), attribute)
    if found.__module__ != module:
        raise TypeError(f"lipcue has no {name}")
    return found


def _unpacked(content: bytes) -> tuple[Any, dict[str, Any]]:
    arrays = safetensors.numpy.load(content)
    return json.loads(arrays[_DESCRIPTION].tobytes()), arrays


def _compute_array_checksum(arrays: Mapping[str, Any]) -> int:
    keys = sorted(arrays.keys() - {_DESCRIPTION})
    return compute_checksum(arrays[key].reshape(-1).view(np.uint8) for key in keys)


class _Writer:
    def __init__(self, temporary: bool) -> None:
        self.temporary = temporary
        self.arrays: dict[str, Any] = {}

    def describe(self, value: object, place: str) -> Any:
        """`place` says where the value is, for the error."""
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            key = str(len(self.arrays))
            self.arrays[key] = np.asarray(value, order="C")
            return {"array": key}
        if isinstance(value, bytes):
            return {"bytes": self.describe(np.frombuffer(value, np.uint8), place)}
        if isinstance(value, Path) and self.temporary:
            return {"path": str(value)}
        if isinstance(value, Enum) and self.temporary:
            return self._class_of(value) | {"member": value.name}
        if isinstance(value, Mapping) and not registry.registration_of(type(value)):
            return {"mapping": [self.describe(pair, place) for pair in value.items()]}
        if type(value) in (list, tuple) or (self.temporary and isinstance(value, tuple)):
            return [self.describe(item, place) for item in value]  # type: ignore[attr-defined]
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return self._class_of(value) | {"fields": self._fields_of(value)}
        raise LipcueError(f"{place} holds a {type(value).__name__}; store only {_STORABLE}")

    def _class_of(self, value: object) -> dict[str, Any]:
        kind = type(value)
        if registered := registry.registration_of(kind):
            return {"name": registered.name, "version": registered.version}
        if self.temporary and kind.__module__.startswith("lipcue."):
            return {"class": name_in_package(kind)}
        raise LipcueError(
            f"{kind.__name__} could not be loaded again, since it has no registered name; "
            'put @lipcue.register("NAME") above its class'
        )

    def _fields_of(self, value: object) -> dict[str, Any]:
        fields, owner = registry.stored_fields(value), type(value).__name__
        return {name: self.describe(item, f"{owner}.{name}") for name, item in fields.items()}


@dataclasses.dataclass(frozen=True)
class _Reader:
    arrays: dict[str, Any]
    source: Path | str
    temporary: bool

    def build(self, description: Any) -> Any:
        match description:
            case list():
                return tuple(self.build(item) for item in description)
            case {"array": key}:
                return self.arrays[key]
            case {"bytes": array}:
                return self.build(array).tobytes()
            case {"mapping": pairs}:
                return dict(self.build(pairs))
            case {"name": str(name), "version": int(version), "fields": fields}:
                return self._registered(name, version, fields)
            case {"path": path} if self.temporary:
                return Path(path)
            case {"class": name, "member": member} if self.temporary:
                if not isinstance(enum_type := find_in_package(name), EnumType):
                    raise TypeError(f"{name} is not an enumeration")
                return enum_type[member]
            case {"class": name, "fields": fields} if self.temporary:
                if not dataclasses.is_dataclass(kind := find_in_package(name)):
                    raise TypeError(f"{name} is not a stored class")
                return _validated(kind, self._each_built(fields))
            case dict():
                raise TypeError("it holds something that has no registered name")
        return description

    def _each_built(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: self.build(item) for name, item in fields.items()}

    def _registered(self, name: str, version: int, described: dict[str, Any]) -> Any:
        if (found := registry.find(name)) is None:
            problem = f"it needs the plug-in that registers {name!r}, and none that is loaded does"
            raise LipcueError(fault(self.source, None, problem, plugins.HOW_TO_LOAD))
        fields = self._each_built(described)
        if version < found.version and hasattr(found.kind, "upgraded"):
            fields = found.kind.upgraded(fields, version)
        elif version != found.version:
            problem = f"it holds version {version} of {name}, whose code is at {found.version}"
            raise LipcueError(fault(self.source, None, problem, "use the code that made it"))
        if unknown := fields.keys() - {field.name for field in dataclasses.fields(found.kind)}:
            problem = f"its {name} has {', '.join(sorted(unknown))}, which the code lacks"
            raise LipcueError(fault(self.source, None, problem, "use the code that made it"))
        return _validated(found.kind, fields)


def _validated(kind: Any, fields: dict[str, Any]) -> Any:
    built = kind(**fields)
    if hasattr(built, "validate"):
        built.validate()
    return built
