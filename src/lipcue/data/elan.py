"""ELAN's annotation files (EAF) and its tab-delimited export."""

import os
import re
import xml.etree.ElementTree as ElementTree
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import numbered_lines, replacing
from lipcue.data.ctm import Segment
from lipcue.data.sheets import cell, divided
from lipcue.data.textgrid import intervals_of

Tiers = dict[str, list[Segment]]
NumberedLines = Sequence[tuple[int, str]]
# The types that ELAN itself writes. It uses `video/*` and `audio/*` for every other format.
_MIME_TYPES = {
    ".m4v": "video/mp4",
    ".mov": "video/quicktime",
    ".mp4": "video/mp4",
    ".mpeg": "video/mpeg",
    ".mpg": "video/mpeg",
    ".wav": "audio/x-wav",
}
_MAX_EAF_BYTES = 2**28
_FRAMES_PER_SECOND = 25  # of an hh:mm:ss:ff time code; only pauses are measured with it
_TIME = re.compile(r"\d{1,12}(?:[.,]\d{1,9})?|\d+:\d\d:\d\d(?:[.,:]\d{1,3})?")
# ELAN translates "Begin Time" into the user's language, but not the name of the time format.
_TIME_HEADING = re.compile(r".* - (hh:mm:ss[.:]\w+|ss\.msec|msec|PAL(-50)?|NTSC)", re.IGNORECASE)
_FILE_HEADING = re.compile(r"file( path)?|fichier|chemin.*", re.IGNORECASE)


@dataclass(frozen=True)
class EafDocument:
    tiers: Tiers
    media_names: list[str]  # the file names of the linked recordings


def write_eaf(
    path: Path, tiers: Mapping[str, Iterable[Segment]], media_files: Sequence[Path]
) -> None:
    """Write `tiers`, with links to `media_files`.

    The links are not percent-encoded, because ELAN opens whatever follows `file://` as a path.
    """
    from pympi.Elan import Eaf

    from lipcue.data.recordings import SOUND_SUFFIXES

    document = Eaf(author="lipcue")
    document.remove_tier("default")
    for media_file in map(Path.resolve, media_files):
        relative_path = Path(os.path.relpath(media_file, path.resolve().parent)).as_posix()
        suffix = media_file.suffix.lower()
        document.add_linked_file(
            _to_xml_text(f"file:///{media_file.as_posix().lstrip('/')}"),
            _to_xml_text(
                relative_path if relative_path.startswith("../") else f"./{relative_path}"
            ),
            _MIME_TYPES.get(suffix, "audio/*" if suffix in SOUND_SUFFIXES else "video/*"),
        )
    for name, segments in tiers.items():
        document.add_tier(name)
        for start, end, label in intervals_of(segments):
            if (start_ms := round(1000 * start)) < (end_ms := round(1000 * end)):
                document.add_annotation(name, start_ms, end_ms, _to_xml_text(label))
    with replacing(path) as temporary:
        document.to_file(str(temporary))


def _to_xml_text(text: str) -> str:
    """Replace the control characters and undecodable bytes that XML 1.0 cannot represent."""
    return re.sub("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def read_eaf(path: Path) -> EafDocument:
    """Read the non-empty annotations of every tier, in time order."""
    from pympi.Elan import Eaf

    if (size := path.stat().st_size) > _MAX_EAF_BYTES:
        message = f"size of {size:,} bytes exceeds the limit of {_MAX_EAF_BYTES:,}"
        raise LipcueError(fault(path, None, message, "export the transcript's tier as text"))
    try:
        document = Eaf(str(path.absolute()), suppress_version_warning=True)
        tiers = {name: _read_eaf_tier(document, name) for name in document.get_tier_names()}
    except OSError, MemoryError:
        raise
    except Exception as error:  # pympi raises a bare Exception for invalid XML
        cause = error.__context__ if isinstance(error.__context__, ElementTree.ParseError) else None
        message = f"invalid ELAN file ({cause or repr(error)})"
        raise LipcueError(fault(path, None, message, "save it again from ELAN")) from None
    urls = (descriptor.get("MEDIA_URL") or "" for descriptor in document.get_linked_files())
    return EafDocument(tiers, [PurePosixPath(unquote(url)).name for url in urls if url])


def _read_eaf_tier(document: Any, name: str) -> list[Segment]:
    """A dependent annotation takes its parent's times, and an unaligned one the latest time.

    pympi's own accessors fail on a symbolic tier whose parent is a time subdivision.
    """
    aligned, references = document.tiers[name][:2]
    segments, latest_seconds = [], 0.0
    for annotation_id in [*aligned, *references]:
        is_aligned = annotation_id in aligned
        label = aligned[annotation_id][2] if is_aligned else references[annotation_id][1]
        for _ in document.tiers:  # bounded, in case the references form a cycle
            tier_name = document.annotations[annotation_id]
            parent_aligned, parent_references = document.tiers[tier_name][:2]
            if annotation_id in parent_aligned:
                break
            annotation_id = parent_references[annotation_id][0]
        times = []
        for slot in parent_aligned[annotation_id][:2]:
            if (milliseconds := document.timeslots[slot]) is not None:
                latest_seconds = milliseconds / 1000
            times.append(latest_seconds)
        if label := " ".join(label.split()):
            segments.append(Segment(label, times[0], times[1]))
    return sorted(segments, key=lambda segment: segment.start)


def read_elan_export(path: Path, head: NumberedLines) -> dict[str, Tiers] | None:
    """Read a tab-delimited export, or return None if `path` is another kind of text file.

    `head` is the first few lines of `path`, by which the format is recognised. The keys of the
    result are the names of the exported EAF files, or "" if the export has no such column.
    Rows are either `[TIER [PARTICIPANT]] TIME TIME... ANNOTATION [FILE]`, or follow a header with
    one column for each tier.
    """
    for separator in "\t,;" if path.suffix.lower() in (".csv", ".tsv") else "\t":
        if _parse_export(_split_rows(head, separator)) is not None:
            return _parse_export(_split_rows(list(numbered_lines(path)), separator))
    return None


def _split_rows(lines: NumberedLines, separator: str) -> list[list[str]]:
    """Skip the optional lines above the table, which describe the media files."""
    lines = [line for line in lines if not line[1].startswith(("#", '"#', "sep="))]
    rows = [cells for _, cells in divided(lines, separator)]
    title_count = len(list(takewhile(lambda cells: len(cells) == 1, rows)))
    return rows[title_count:]


def _parse_export(rows: list[list[str]]) -> dict[str, Tiers] | None:
    if not rows:
        return None
    header = rows[0] if any(map(_TIME_HEADING.fullmatch, rows[0])) else []
    rows = [cells for cells in rows if cells != header]
    time_columns = [
        column
        for column in range(len(header) or min(map(len, rows)))
        if (_TIME_HEADING.fullmatch(header[column]) if header else True)
        and all(_TIME.fullmatch(cell(cells, column)) for cells in rows)
    ]
    if not header:
        # A tier or a participant may be named by a number, so the times are the last run.
        run_start = max((c for c in time_columns if c - 1 not in time_columns), default=0)
        time_columns = [column for column in time_columns if column >= run_start]
    if len(time_columns) < (1 if header else 2) or time_columns[0] > 2:
        return None
    first_text_column = time_columns[-1] + 1
    if header and time_columns[0] == 0:
        tier_names = {
            column: name
            for column, name in enumerate(header)
            if column >= first_text_column and not _FILE_HEADING.fullmatch(name)
        }
    else:
        tier_names = {first_text_column: ""}
    if not header and any(
        not text.lower().endswith(".eaf")
        for cells in rows
        for text in cells[first_text_column + 1 :]
    ):
        return None
    documents: dict[str, Tiers] = defaultdict(lambda: defaultdict(list))
    for cells in rows:
        start, end = _parse_span([cells[column] for column in time_columns])
        file_names = (text for text in cells[first_text_column:] if text.lower().endswith(".eaf"))
        file_name = next(file_names, "")
        for column, name in tier_names.items():
            if (label := cell(cells, column)) and label != file_name:
                tier_name = name or (cells[0] if time_columns[0] else "")
                documents[file_name][tier_name].append(Segment(label, start, end))
    return {
        file_name: {
            name: sorted(segments, key=lambda segment: segment.start)
            for name, segments in tiers.items()
        }
        for file_name, tiers in documents.items()
    } or None


def _parse_span(time_cells: list[str]) -> tuple[float, float]:
    """Return the begin and end time in seconds. Each may be exported in several formats."""
    first_format = re.sub(r"\d", "", time_cells[0])
    times = [_parse_time(text) for text in time_cells if re.sub(r"\d", "", text) == first_format]
    return times[0], max(times[:2])


def _parse_time(text: str) -> float:
    if text.isdigit():
        return int(text) / 1000
    fields = [float(field) for field in text.replace(",", ".").split(":")]
    frame_seconds = fields.pop() / _FRAMES_PER_SECOND if len(fields) == 4 else 0.0
    return frame_seconds + sum(field * 60.0**power for power, field in enumerate(reversed(fields)))
