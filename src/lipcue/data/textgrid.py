"""Praat's TextGrids."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import replacing, whole_text
from lipcue.data.ctm import Segment

_DECIMALS = 4  # shorter times would be written with an exponent, which some readers drop
_BINARY = b"ooBinaryFile"
_SAVE_AGAIN = "save it from Praat as a text file"
# The values are strings, flags and free-standing numbers. Any other word, and the rest of a line
# after `!`, is a comment. praatio's reader loses or refuses intervals that Praat accepts.
_TOKEN = re.compile(r"""("(?:[^"]|"")*+"|<\w+>|[-+]?\.?\d[\d.eE+-]*+)|!.*|[^\s"=]+""")


def write_textgrid(path: Path, tiers: Mapping[str, Iterable[Segment]], end: float = 0.0) -> None:
    """Each tier is in order of time. The grid runs from zero to `end` or the last segment's."""
    from praatio import textgrid

    intervals = {name: list(intervals_of(segments)) for name, segments in tiers.items()}
    end = max([end, 10**-_DECIMALS, *(tier[-1][1] for tier in intervals.values() if tier)])
    grid = textgrid.Textgrid(0, end)
    for name, tier in intervals.items():
        grid.addTier(textgrid.IntervalTier(name, tier, 0, end))
    with replacing(path) as temporary:
        grid.save(str(temporary), "long_textgrid", includeBlankSpaces=True)


def read_textgrid(path: Path) -> dict[str, list[Segment]]:
    """The labelled intervals or points of each tier, as Praat reads its long and short forms."""
    with path.open("rb") as file:
        if file.read(len(_BINARY)) == _BINARY:
            raise LipcueError(fault(path, None, "a binary TextGrid", _SAVE_AGAIN))
    values = (found[1] for found in _TOKEN.finditer(whole_text(path)) if found[1])
    try:
        return _tiers(values)
    except StopIteration, ValueError:
        raise LipcueError(fault(path, None, "not a readable TextGrid", _SAVE_AGAIN)) from None


def _tiers(values: Iterator[str]) -> dict[str, list[Segment]]:
    def text() -> str:
        if not (value := next(values)).startswith('"'):
            raise ValueError
        return value[1:-1].replace('""', '"').strip()

    def number() -> float:
        return float(next(values))

    if not text().startswith("ooTextFile") or text() != "TextGrid":
        raise ValueError
    number(), number()
    tiers: dict[str, list[Segment]] = {}
    for _ in range(int(next(values)) if next(values) == "<exists>" else 0):
        has_intervals, name, _, _ = text() == "IntervalTier", text(), number(), number()
        segments = []
        for _ in range(int(next(values))):
            start = number()
            end = number() if has_intervals else start
            if label := text():
                segments.append(Segment(label, start, end))
        while name in tiers:
            name = f"another {name}"
        tiers[name] = sorted(segments, key=lambda segment: segment.start)
    if next(values, None):  # a count was too low, so labels would be lost
        raise ValueError
    return tiers


def intervals_of(segments: Iterable[Segment]) -> Iterator[tuple[float, float, str]]:
    """Praat allows no overlap and no empty span, so a segment yields to the one before it."""
    reached = 0.0
    for segment in segments:
        start, end = max(round(segment.start, _DECIMALS), reached), round(segment.end, _DECIMALS)
        if start < end:
            yield start, end, segment.label
            reached = end
