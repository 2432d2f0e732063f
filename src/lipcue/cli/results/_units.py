"""The `--units` option of `lipcue score` and `lipcue compare`."""

from typing import Annotated, Literal

UnitsOption = Annotated[
    Literal["auto", "words", "phones"],
    "of the files: words are normalised, phones are compared exactly, and auto detects which",
]
