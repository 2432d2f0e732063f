"""The tables beside this file."""

from functools import cache
from pathlib import Path

from lipcue.core.files import numbered_lines, symbols


def rows(name: str) -> list[list[str]]:
    lines = numbered_lines(Path(__file__).with_name(f"{name}.txt"))
    return [symbols(line) for _, line in lines if not line.startswith("#")]


@cache
def table(name: str) -> dict[str, list[str]]:
    return {key: values for key, *values in rows(name)}
