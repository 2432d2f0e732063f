"""Tables as people keep them: in a CSV or TSV file, or in a workbook."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import LONGEST_LINE, numbered_lines

WORKBOOK_SUFFIXES = (".ods", ".xls", ".xlsb", ".xlsm", ".xlsx")
SEPARATORS = "\t;,|"
Lines = Iterable[tuple[int, str]]
Rows = list[tuple[int, list[str]]]  # those that are not empty, with their line numbers
Cells = Sequence[str | float | None]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LARGEST_WORKBOOK = 2**28  # bytes, unpacked
_MOST_CELLS = 10**7  # in the rectangle that a sheet uses


def csv_lines(rows: Iterable[Cells]) -> Iterator[str]:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
            for cell in row
        )
        yield line.getvalue().removesuffix("\r\n")


def sheets_of(path: Path, longest: int = LONGEST_LINE) -> list[Lines]:
    """A text file is one sheet. A workbook's are given as they would be saved, with tabs."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return [lines for lines in _workbook_sheets(path) if lines]
    return [numbered_lines(path, longest)]


def table_lines(path: Path, longest: int = LONGEST_LINE) -> Iterator[tuple[int, str]]:
    """The lines of a file that holds one table."""
    sheets = sheets_of(path, longest)
    if len(sheets) > 1:
        raise LipcueError(fault(path, None, "several sheets", "save the one to read by itself"))
    return (line for lines in sheets for line in lines)


def divided(lines: Sequence[tuple[int, str]], separator: str) -> Rows:
    """The rows under one separator. A space divides each line into its first word and the rest."""
    if separator == " ":
        return [(number, line.strip().split(maxsplit=1)) for number, line in lines]
    texts = (re.sub(r'(?<=") +(?=[\t;,|]|$)', "", line) + "\n" for _, line in lines)
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True, strict=True)
    rows, start = [], 0
    try:
        for cells in reader:
            rows.append((lines[start][0], _trimmed(cells)))
            start = reader.line_num
    except csv.Error:  # its quotation marks belong to the text
        rows = [(number, _trimmed(line.split(separator))) for number, line in lines]
    return [(number, cells) for number, cells in rows if cells]


def plain_name(name: str) -> str:
    """A heading or a folder's name, however it was typed."""
    return re.sub(r"\W+", "_", unicodedata.normalize("NFKC", name)).strip("_").casefold()


def headed(headings: Sequence[str], pattern: str, wanted: str | None = None) -> list[int]:
    """The places of the heading that the user wants; else of those that fit, or whose end does."""
    names = list(map(plain_name, headings))
    for form in [re.escape(plain_name(wanted))] if wanted else [pattern, f".*_({pattern})"]:
        if places := [place for place, name in enumerate(names) if re.fullmatch(form, name)]:
            return places
    return []


def cell(cells: Sequence[str], place: int | None) -> str:
    return cells[place] if place is not None and place < len(cells) else ""


def _trimmed(cells: Sequence[str]) -> list[str]:
    kept = [text.strip() for text in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept


def _workbook_sheets(path: Path) -> Iterator[list[tuple[int, str]]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    too_large = LipcueError(fault(path, None, "too large a workbook", "save the table as CSV"))
    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                size = sum(member.file_size for member in packed.infolist())
        if size > _LARGEST_WORKBOOK:
            raise too_large
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for about in workbook.sheets_metadata:
                if about.visible == SheetVisibleEnum.Visible:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                    if sheet.total_height * sheet.total_width > _MOST_CELLS:
                        raise too_large
                    rows = map(_as_line, sheet.to_python(skip_empty_area=False))
                    yield [(number, line) for number, line in enumerate(rows, 1) if line.strip()]
    except (CalamineError, NotImplementedError, ValueError, zipfile.BadZipFile) as error:
        problem = f"not a readable workbook ({error})"
        raise LipcueError(fault(path, None, problem, "save it again, or as CSV")) from None


def _as_line(values: Sequence[object]) -> str:
    shown = (int(v) if isinstance(v, float) and v.is_integer() else v for v in values)
    texts = (" ".join(str(value).split()) for value in shown)
    return "\t".join('"' + text.replace('"', '""') + '"' if '"' in text else text for text in texts)
