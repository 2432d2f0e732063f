"""Transcripts in each of their forms. Headings decide, and what they leave open is a fault."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.corpus.folder import key_of
from lipcue.corpus.options import CorpusOptions
from lipcue.corpus.timed_transcripts import (
    NoTranscriptError,
    find_transcript_columns,
    select_transcript,
)
from lipcue.data.ctm import Segment
from lipcue.data.mlf import is_mlf, mlf_entries
from lipcue.data.sheets import (
    SEPARATORS,
    WORKBOOK_SUFFIXES,
    Rows,
    cell,
    divided,
    headed,
    plain_name,
    sheets_of,
)
from lipcue.data.tables import id_from_name
from lipcue.data.tiers import REMARK_HEADINGS, TIER_SUFFIXES, WORD_HEADINGS, read_tiers_by_recording
from lipcue.lang.user_lexicon import PHONES

_NAME = (
    r"files?|file_?name|fichiers?|recording|enregistrement|vid[eé]o|clip|path|utt(erance)?(_?id)?"
)
_CUER = r"(cuer|speaker|spk|codeur|codeuse|locuteur|locutrice)(_?id)?"
_SET = r"set|split|subset|partition"
_ANY_HEADING = "|".join([PHONES, WORD_HEADINGS, _NAME, _CUER, _SET, REMARK_HEADINGS, "id|name|nom"])
_NUMBERS = re.compile(r"[-\d\s.,;:]*")
_WORD_OR_NUMBER = re.compile(r"[^\W\d_]+(?:[-'’][^\W\d_]+)*|[1-9]\d{0,3}")
# HTK's and Audacity's labels: two times, the label, and perhaps a score.
_TIME = r"\d{1,18}(?:[.,]\d+)?"
_TIMED = re.compile(rf"\s*({_TIME})[\s,;]+({_TIME})(?:$|[\s,;]+(.*?)(?:\s-?\d+\.\d+(?:\s.*)?)?$)")


@dataclass(frozen=True)
class Entry:
    """What one place in a file says of a recording."""

    file: Path
    line: int | None
    name: str  # as written
    text: str | None = None
    cuer: str = ""
    subset: str = ""
    timed: tuple[Segment, ...] = ()  # an MLF's labels
    problem: str = ""  # why its text cannot be read
    is_fallback: bool = False  # it is used only if its recording has no other transcript

    def fault(self, problem: str, remedy: str) -> str:
        return fault(self.file, self.line, problem, remedy)


def listed_entries(file: Path, keys: Collection[str], options: CorpusOptions) -> list[Entry]:
    """Those of a file that names recordings."""
    if file.suffix.lower() not in WORKBOOK_SUFFIXES and (file.suffix == ".mlf" or is_mlf(file)):
        return [
            Entry(file, line, name, " ".join(s.label for s in said), timed=tuple(said))
            for line, name, said in mlf_entries(file)
        ]
    entries, reason = [], f"there is no recording named {file.name!r}, and it lists none"
    for sheet in sheets_of(file):
        lines = [(number, line) for number, line in sheet if not line.startswith(("# ", "sep="))]
        tables = (_Table(file, lines, separator, keys, options) for separator in SEPARATORS + " ")
        if (table := max(tables, key=lambda table: table.fit)).fit > (False, 0):
            try:
                entries += list(table.entries())
            except NoTranscriptError as error:
                reason = str(error)
            except LipcueError as error:
                named = {key for column in table.named.values() for key in column.values()}
                entries += [Entry(file, None, key, problem=str(error)) for key in sorted(named)]
    if not entries:
        raise NoTranscriptError(reason)
    return entries


class _Table:
    """A file as one separator divides it."""

    def __init__(
        self,
        file: Path,
        lines: Sequence[tuple[int, str]],
        separator: str,
        keys: Collection[str],
        options: CorpusOptions,
    ) -> None:
        self.file, self.lines, self.separator, self.options = file, dict(lines), separator, options
        rows = divided(lines, separator)
        self.named: dict[int, dict[int, str]] = defaultdict(dict)  # by column, then by line
        for line, cells in rows if any(len(cells) > 1 for _, cells in rows) else ():
            for place, key in enumerate(map(key_of, cells)):
                if key in keys:
                    self.named[place][line] = key
        most = max(self.named.values(), key=len, default={})
        self.start = min(most, default=0)  # what lies above is the header, and titles
        self.header, self.rows = _header_of(rows, self.start or 20, separator, options)
        self.fit = (bool(most and self.header), len(most))

    def entries(self) -> Iterator[Entry]:
        name, width = self._name_column(), len(self.header) or 2
        if self.file.name == "utt2spk":
            yield from (Entry(self.file, line, row[0], cuer=row[-1]) for line, row in self.rows)
            return
        cuer, subset = (min(headed(self.header, role), default=None) for role in (_CUER, _SET))
        text = self._text_column(name, is_needed=cuer is None and subset is None)
        for line, cells in self.rows:
            is_title = len(cells) == 1 and line not in self.named[name]
            if cells == self.header or (is_title and self._may_be_title(line)):
                continue
            said = None if text is None else cell(cells, text)
            if len(cells) > width and text is not None:
                said = self._with_its_commas(line, text, width)
            entry = cell(cells, name) or cells[0], said, cell(cells, cuer), cell(cells, subset)
            yield Entry(self.file, line, *entry)

    def _may_be_title(self, line: int) -> bool:
        """Among the rows, a line without a separator could be the rest of a sentence."""
        return line < self.start or self.separator in self.lines[line]

    def _name_column(self) -> int:
        wanted = self.options.name_column
        places = headed(self.header, _NAME, wanted)
        if not (places or (wanted and self.header)):
            places = [p for p, found in self.named.items() if 2 * len(found) >= self.fit[1]]
        if len({str(self.named[place]) for place in places}) != 1:
            remedy = "head it `file`, or name it with --name-column"
            raise LipcueError(fault(self.file, None, "which column names the files?", remedy))
        return places[0]

    def _text_column(self, name: int, is_needed: bool) -> int | None:
        def has_text(place: int) -> bool:
            return not all(_NUMBERS.fullmatch(cell(cells, place)) for _, cells in self.rows)

        if self.header:
            headings = ["" if place == name else text for place, text in enumerate(self.header)]
            worded = [text if has_text(place) else "" for place, text in enumerate(headings)]
            wanted = self.options.column
            places = find_transcript_columns(worded, wanted) or find_transcript_columns(
                headings, wanted
            )
        else:
            places = [1 - name] if name < 2 and has_text(1 - name) else []
        remedy = "head it `text`, or name it with --column"
        if len(places) > 1:
            raise LipcueError(fault(self.file, None, "which column is the transcript?", remedy))
        if is_needed and not places:
            raise NoTranscriptError(f"no column holds transcripts; if one does, {remedy}")
        return places[0] if places else None

    def _with_its_commas(self, line: int, text: int, width: int) -> str:
        """A last column keeps the commas of a sentence, which are known by the space after them."""
        cells = re.split(r",(?! )", self.lines[line].rstrip(", "))
        if self.separator != "," or not len(cells) == text + 1 == width:
            remedy = "head every column, and put the transcript in double quotes"
            raise LipcueError(fault(self.file, line, f"more than {width} cells", remedy))
        return cells[-1]


def _header_of(
    rows: Rows, stop: int, separator: str, options: CorpusOptions
) -> tuple[list[str], Rows]:
    """The row above line `stop` with most headings, and the rows below it."""

    def headings(cells: list[str]) -> int:
        if len(cells) < 2 or (separator == " " and not headed(cells[:1], f"{_NAME}|id")):
            return 0
        return len({*headed(cells, _ANY_HEADING), *headed(cells, _ANY_HEADING, options.column)})

    above = [index for index, (line, cells) in enumerate(rows) if line < stop and headings(cells)]
    if not above:
        return [], rows
    index = max(above, key=lambda index: (headings(rows[index][1]), index))
    header = rows[index][1]
    if separator == " " and " " in header[1]:  # its columns cannot be told apart
        header = [header[0], "?"]
    return header, rows[index + 1 :]


def read_entries(file: Path, keys: Collection[str], options: CorpusOptions) -> list[Entry]:
    """Return what `file` says of the recordings, whose keys are `keys`.

    A file of timed annotations without a recording's name may name one within itself, or before a
    language code, as `s01.fr.srt` does. Its entries are fallbacks, named "" if it does neither.
    """
    suffix = file.suffix.lower()
    has_recording_name = key_of(file.name) in keys and suffix != ".mlf"
    try:
        is_binary = suffix in WORKBOOK_SUFFIXES
        tiers_by_recording = None if is_binary else read_tiers_by_recording(file)
    except LipcueError as error:
        if suffix == ".json" or (suffix in TIER_SUFFIXES and not has_recording_name):
            raise NoTranscriptError(str(error)) from None
        raise
    if tiers_by_recording is None:
        if has_recording_name:
            return [Entry(file, None, file.name, own_text(file, options))]
        return listed_entries(file, keys, options)
    if has_recording_name and len(tiers_by_recording) <= 1:
        [tiers] = (tiers_by_recording or {"": {}}).values()
        return [Entry(file, None, file.name, select_transcript(file, tiers, options.column))]
    if suffix not in TIER_SUFFIXES and tiers_by_recording.keys() == {""}:
        with suppress(NoTranscriptError):  # `NAME START END TEXT` rows resemble ELAN's export
            return listed_entries(file, keys, options)
    entries, reason = [], "it is empty"
    for name, tiers in tiers_by_recording.items():
        names = [name, file.stem.rpartition(".")[0]]
        name = next((candidate for candidate in names if key_of(candidate) in keys), "")
        entry = Entry(file, None, name, is_fallback=True)
        try:
            entries.append(replace(entry, text=select_transcript(file, tiers, options.column)))
        except NoTranscriptError as error:
            reason = str(error)
        except LipcueError as error:
            entries.append(replace(entry, problem=str(error)))
    if not entries:
        raise NoTranscriptError(reason)
    return entries


def own_text(file: Path, options: CorpusOptions) -> str:
    """Return the transcript in a text file, table or label file that has a recording's name."""
    lines = [(n, line) for sheet in sheets_of(file) for n, line in sheet if line[0] != "\\"]
    for separator in SEPARATORS if len(lines) > 1 else ():
        header, *rows = [cells for _, cells in divided(lines, separator)] or [[]]
        places = find_transcript_columns(header, options.column)
        is_header = len(places) == 1 and plain_name(header[places[0]]).isalpha()
        if is_header and all(len(cells) <= len(header) for cells in rows):
            return "\n".join(cell(cells, places[0]) for cells in rows)
    if len(lines) > 2 and all(_NUMBERS.fullmatch(line) for _, line in lines[1:]):
        raise NoTranscriptError("it holds numbers, and no transcript")
    timed = [found for _, line in lines if (found := _TIMED.match(line))]
    if len(timed) == len(lines) and (len(timed) > 1 or any(map(_is_surely_timed, timed))):
        return " ".join(found[3] or "" for found in timed)
    text = "\n".join(line for _, line in lines)
    return _remove_utterance_id(file, text) if len(lines) == 1 else text


def _remove_utterance_id(file: Path, line: str) -> str:
    """`lipcue transcribe` starts its line with the recording's name, which may also be a word."""
    first_token, *rest = line.split(maxsplit=1)
    if first_token != id_from_name(file.stem):
        return line
    if not _WORD_OR_NUMBER.fullmatch(first_token):
        return "".join(rest)
    if not rest or line.rstrip().endswith((".", "!", "?", "…")):
        return line
    message = f"{first_token!r} may be the recording's name, or may have been cued"
    raise LipcueError(fault(file, 1, message, "delete it, or keep it by adding a final full stop"))


def _is_surely_timed(label: re.Match[str]) -> bool:
    """One line alone may be a sentence that opens with numbers, such as `10 000 chats`."""
    start, end = label[1], label[2]
    return start == "0" or len(end) > 5 or not (start + end).isdigit() or "\t" in label[0]
