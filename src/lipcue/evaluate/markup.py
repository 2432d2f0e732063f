"""Tables in Markdown and LaTeX, in which every cell stays text."""

import re
from collections.abc import Iterator, Sequence

Cells = Sequence[str]
_LATEX = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def markdown_table(header: Cells, rows: Sequence[Cells], notes: Cells) -> Iterator[str]:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", _on_one_line(text))

    for cells in (header, ["---"] * len(header), *rows):
        yield f"| {' | '.join(map(escaped, cells))} |"
    yield ""
    yield from (f"- {escaped(note)}" for note in notes)


def latex_table(header: Cells, rows: Sequence[Cells], notes: Cells) -> Iterator[str]:
    """It needs no package. The notes are comments, for the caption."""

    def line(cells: Cells) -> str:
        return " & ".join(_on_one_line(cell).translate(_LATEX) for cell in cells) + r" \\"

    yield from (f"% {_on_one_line(note)}" for note in notes)
    yield rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
    yield from (r"\hline", line(header), r"\hline", *map(line, rows), r"\hline")
    yield r"\end{tabular}"


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
