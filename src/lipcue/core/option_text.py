"""Options' values as users type them, in a config file or on a command line."""

import os
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin

from lipcue.core.errors import reject_url
from lipcue.core.options import Range


def read_value(text: str, kind: Any, allowed: Range = Range.NOT_NEGATIVE) -> Any:
    """Raises a ValueError that says what was expected."""
    origin, parts = get_origin(kind), get_args(kind)
    if kind is Path or (origin is tuple and parts[0] is Path):
        reject_url(text)
    if origin is Union:
        errors = []
        for part in parts:
            try:
                if part is not types.NoneType:
                    return read_value(text, part, allowed)
            except ValueError as error:
                errors.append(str(error))
        raise ValueError(" or ".join(errors))
    if origin is list:
        return read_value(text, parts[0], allowed)
    if origin is tuple and parts[0] is Path and text and os.path.lexists(text):
        return (Path(text),)  # its name may hold a space or a comma
    if origin is tuple:
        return tuple(read_value(item, parts[0], allowed) for item in text.replace(",", " ").split())
    if origin in (dict, Mapping):
        pairs = [item.partition("=") for item in text.replace(",", " ").split()]
        if not all(name and value for name, _, value in pairs):
            raise ValueError("a list such as name=1,other=2")
        return {name: read_value(value, parts[1], allowed) for name, _, value in pairs}
    if kind is bool or origin is Literal:
        choices = {value_text(choice): choice for choice in parts or (True, False)}
        if text.lower() not in choices:
            raise ValueError(" or ".join(choices))
        return choices[text.lower()]
    if kind in (int, float):
        expected = f"a {'whole ' if kind is int else ''}number, {allowed.value}"
        try:
            number = kind(text)
        except ValueError:
            raise ValueError(expected) from None
        if not allowed.holds(number):
            raise ValueError(expected)
        return number
    if kind is Path and not text:
        raise ValueError("a path")
    return kind(text)


def form_of(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Union:
        return "|".join(form_of(part) for part in parts if part is not types.NoneType)
    if kind is bool or origin is Literal:
        return "|".join(map(value_text, parts or (True, False)))
    if origin in (tuple, dict, Mapping):
        return f"{form_of(parts[0])},..." if origin is tuple else f"NAME={form_of(parts[1])},..."
    return {int: "N", float: "X", Path: "PATH"}.get(kind, "TEXT")


def value_text(value: object) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{name}={value_text(item)}" for name, item in value.items())
    if isinstance(value, tuple):
        return ",".join(map(value_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:g}" if isinstance(value, float) else str(value)
