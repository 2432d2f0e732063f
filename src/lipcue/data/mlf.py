"""HTK's master label files."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import encoding_of, numbered_lines
from lipcue.data.ctm import Segment
from lipcue.data.tables import id_from_name

HEADER = "#!MLF!#"
UNTIMED = -1.0
TICKS = 10**7  # a second
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:\\.|\S)+""")


def is_mlf(path: Path) -> bool:
    return any(line.strip().upper() == HEADER for _, line in [next(numbered_lines(path), (0, ""))])


def read_mlf(path: Path) -> dict[str, list[Segment]]:
    """By each pattern's stem. Of two entries with one pattern, the first wins, as in HTK."""
    entries: dict[str, tuple[str, list[Segment]]] = {}
    for number, pattern, labels in mlf_entries(path):
        name = id_from_name(PurePosixPath(pattern).stem)
        if (first := entries.setdefault(name, (pattern, labels))[0]) != pattern:
            problem = f"{pattern} and {first} have the same name"
            raise LipcueError(fault(path, number, problem, "give each recording its own"))
    return {name: labels for name, (_, labels) in entries.items()}


def mlf_entries(path: Path) -> Iterator[tuple[int, str, list[Segment]]]:
    """Yields each one's line, pattern, and first alternative's first level, perhaps UNTIMED."""
    if not is_mlf(path):
        raise LipcueError(fault(path, 1, "not an MLF", f"begin it with {HEADER}"))
    lines = numbered_lines(path)
    for number, line in lines:
        token, *redirection = _TOKEN.findall(line)
        if token.upper() == HEADER:  # files are often joined with cat
            continue
        pattern = _unquote(token).replace("\\", "/")
        if redirection or re.search(r"[*?]", PurePosixPath(pattern).stem):
            remedy = 'give each recording an entry, as in "*/NAME.lab", with its labels in the file'
            raise LipcueError(fault(path, number, "not the name of one recording", remedy))
        yield number, pattern, _read_labels(path, number, lines)


def mlf_lines(entries: Mapping[str, Sequence[Segment]], extension: str = "lab") -> Iterator[str]:
    yield HEADER
    for name, segments in entries.items():
        yield quote(f"*/{name}.{extension}", always=True)
        for segment in segments:
            times = [round(time * TICKS) for time in (segment.start, segment.end)]
            yield " ".join([*map(str, times * (segment.start >= 0)), quote(segment.label)])
        yield "."


def quote(name: str, always: bool = False) -> str:
    """Spells a name as HTK reads it: in ASCII and octal, and quoted where it could mislead."""
    if not always and re.fullmatch(r"[A-Za-z][\w~^+@:-]*", name, re.ASCII):
        return name
    escaped = (chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:03o}" for b in name.encode())
    return f'"{"".join(escaped)}"'


def _read_labels(path: Path, start: int, lines: Iterable[tuple[int, str]]) -> list[Segment]:
    segments, in_first_alternative = list[Segment](), True
    for number, line in lines:
        tokens = _TOKEN.findall(line)
        if tokens == ["."]:
            return segments
        if re.fullmatch(r'".*\.(lab|rec)"', line.strip()):
            break
        in_first_alternative &= tokens != ["///"]
        times: list[float] = []
        while len(tokens) > 1 and len(times) < 2 and re.fullmatch(r"-?[\d.]+(e\+?\d+)?", tokens[0]):
            if not re.fullmatch(r"-?\d{1,18}(\.0*)?|\d+\.?\d*e\+?\d\d?", tokens[0]):
                remedy = "give times as whole numbers of 100 ns"
                raise LipcueError(fault(path, number, f"the time {tokens[0]}", remedy))
            times.append(max(float(tokens.pop(0)), -TICKS) / TICKS)
        if in_first_alternative:
            begin, end = (time if time >= 0 else UNTIMED for time in [*times, -1, -1][:2])
            segments.append(Segment(id_from_name(_unquote(tokens[0])), begin, end))
    raise LipcueError(
        fault(path, start, "this entry never ends", "close it with a line of one `.`")
    )


def _unquote(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] and token[0] in "\"'":
        token = token[1:-1]

    def unescape(found: re.Match[bytes]) -> bytes:
        return bytes([int(found[1], 8)]) if len(found[1]) == 3 else found[1]

    def decode(found: re.Match[str]) -> str:
        content = re.sub(rb"\\([0-3][0-7]{2}|.)", unescape, found[0].encode())
        return content.decode(encoding_of(content) or "latin-1")

    # HTK writes a byte outside ASCII in octal, whatever encoding it was part of.
    return re.sub(r"(?:\\[0-3][0-7]{2})+|\\.", decode, token)
