"""Reads any file of timed annotations as named tiers, and classifies tiers by their names.

The formats are subtitles, ELAN's EAF and tab-delimited export, TextGrids, CTM, the JSON of
`lipcue transcribe` and the CSV of `lipcue annotate`.
"""

import json
import re
from collections import defaultdict
from itertools import islice
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import numbered_lines, whole_text
from lipcue.data.ctm import Segment, read_ctm
from lipcue.data.elan import NumberedLines, Tiers, read_eaf, read_elan_export
from lipcue.data.sheets import SEPARATORS, cell, divided
from lipcue.data.subtitle_text import SUBTITLE_FORMATS, join_fragments, read_subtitle_turns
from lipcue.data.textgrid import read_textgrid

TIER_SUFFIXES = frozenset({".ctm", ".eaf", ".json", ".textgrid", *SUBTITLE_FORMATS})
WORD_HEADINGS = (
    r"texte?s?|transcript(ion)?s?|sentences?|phrases?|words?|mots?|labels?|orthograph[ey]|énoncé"
)
REMARK_HEADINGS = r"comment(aire)?s?|remar(k|que)s?|notes?|observations?"
# The tiers that lipcue writes beside a transcript, and the usual ones of other annotators.
NON_TRANSCRIPT_HEADINGS = (
    rf"{REMARK_HEADINGS}|shapes?|positions?|confidence|phase|expected|mismatch|lead_over_\w+"
    r"|unobserved|syllab(le|e)s?|formes?|clés?|translations?|traductions?|gloss(es)?|gloses?"
    r"|gest(ure|e)s?"
)
_CUE_TABLE_COLUMNS = frozenset({"file", "start", "target", "end", "shape", "position"})
_HEAD_LINE_COUNT = 10  # by which a table's format is recognised
_MAX_JSON_BYTES = 2**26


def read_tiers_by_recording(path: Path) -> dict[str, Tiers] | None:
    """Return the tiers of each recording that `path` describes, or None for another format.

    The key is "" where the file does not name its recording, and so is the name of the only tier
    of a format that has no tiers.
    """
    suffix = path.suffix.lower()
    if suffix in SUBTITLE_FORMATS:
        segments = [segment for segment, _ in read_subtitle_turns(path)]
        text = join_fragments([segment.label for segment in segments])
        return {"": {"": [Segment(text, segments[0].start, segments[-1].end)] if text else []}}
    if suffix == ".eaf":
        document = read_eaf(path)
        return {next(iter(document.media_names), ""): document.tiers}
    if suffix == ".textgrid":
        return {"": read_textgrid(path)}
    if suffix == ".ctm":
        return {name: {"": segments} for name, segments in read_ctm(path).items()}
    if suffix == ".json":
        return _read_json_transcripts(path)
    head = list(islice(numbered_lines(path), _HEAD_LINE_COUNT))
    return _read_cue_table(path, head) or read_elan_export(path, head)


def _read_json_transcripts(path: Path) -> dict[str, Tiers]:
    """Read consecutive JSON objects, each with a `text` and optionally a `file`."""
    error = LipcueError(fault(path, None, "not a JSON transcript", 'give each object a "text"'))
    if path.stat().st_size > _MAX_JSON_BYTES:
        raise error
    content, decoder, offset = whole_text(path), json.JSONDecoder(), 0
    tiers: dict[str, Tiers] = defaultdict(lambda: {"": []})
    while start := re.compile(r"\S").search(content, offset):
        try:
            record, offset = decoder.raw_decode(content, start.start())
        except RecursionError, ValueError:
            raise error from None
        if not (isinstance(record, dict) and isinstance(record.get("text"), str)):
            raise error
        if record.get("final", True):  # `lipcue live --partial` also prints unfinished sentences
            tiers[str(record.get("file", ""))][""].append(Segment(record["text"], 0, 0))
    return dict(tiers)


def _read_cue_table(path: Path, head: NumberedLines) -> dict[str, Tiers] | None:
    """Read the phones of the CSV that `lipcue annotate` writes, with a row for each syllable.

    Its `word` column cannot give the transcript, since one syllable may span two words.
    """
    headers = (
        (separator, line_number, cells)
        for separator in SEPARATORS
        for line_number, cells in divided(head, separator)
        if _CUE_TABLE_COLUMNS.issubset(map(str.lower, cells))
    )
    if not (match := next(headers, None)):
        return None
    separator, header_line_number, header_cells = match
    header = [heading.lower() for heading in header_cells]
    phone_column = header.index("phones") if "phones" in header else None
    tiers: dict[str, Tiers] = defaultdict(lambda: {"phones": []})
    for line_number, cells in divided(list(numbered_lines(path)), separator):
        if line_number <= header_line_number or cells == header_cells:
            continue
        syllables = tiers[cell(cells, header.index("file"))]["phones"]
        label = re.sub(r"^'(?=[-=+@])", "", cell(cells, phone_column))  # undoes `csv_lines`
        # A diphthong has two cues, and the row of the second repeats it.
        is_diphthong = " " not in label and sum(map(str.isalpha, label)) > 1
        if label and not (is_diphthong and syllables and syllables[-1].label.endswith(label)):
            syllables.append(Segment(label, 0, 0))
    return dict(tiers) or {"": {}}
