"""What a user can say of a corpus. Each option settles something that its files leave open."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from lipcue.core.options import FRACTION, POSITIVE
from lipcue.data.landmarks import UntimedFiles
from lipcue.data.silences import SILENCES
from lipcue.lang.chart import ChartName, chart_file


@dataclass(frozen=True)
class CorpusOptions:
    spelling: Annotated[
        Literal["auto", "phones", "own", "words", "french"],
        "of the transcripts; `own` accepts phones without a cue, and `french` is French words",
    ] = "auto"
    language: Annotated[str | None, "of the words, as espeak-ng names it: fr, en, zh..."] = None
    lexicon: Annotated[Path | None, "your own entries (default: the corpus's lexicon.txt)"] = None
    ipa: Annotated[Path | None, "`SYMBOL IPA` lines (default: the corpus's ipa.txt)"] = None
    chart: Annotated[
        ChartName | Literal["none"] | Path | None,
        "none is for lipreading (default: the corpus's chart.txt, else its language's, or French)",
    ] = None
    transcripts: Annotated[str | None, "read only the files that match, as in '*.TextGrid'"] = None
    column: Annotated[
        str | None, "the table column, or the ELAN or TextGrid tier, that holds them"
    ] = None
    name_column: Annotated[str | None, "the table column that names the recordings"] = None
    silences: Annotated[tuple[str, ...], "labels that are no phone or word"] = SILENCES
    ignore: Annotated[tuple[str, ...], "further symbols to drop, such as noise marks"] = ()
    word_boundary: Annotated[str | None, "symbol that stands between words"] = None
    brackets: Annotated[
        Literal["ask", "drop", "keep"], "text in brackets: drop remarks, or keep what was cued"
    ] = "ask"
    audio_dir: Annotated[Path | None, "sound files (default: each video's own sound)"] = None

    @property
    def is_cued(self) -> bool:
        return self.chart != "none"

    @property
    def chart_file(self) -> Path | None:
        return chart_file(self.chart) if self.chart and self.is_cued else None


@dataclass(frozen=True)
class ImportOptions:
    skip_bad: Annotated[bool, "leave out the recordings at fault, and go on"] = False
    test_share: Annotated[float, "of the recordings", FRACTION] = 0.15
    dev_share: Annotated[float, "of the recordings", FRACTION] = 0.1
    seed: Annotated[int, "of the random sets"] = 0
    untimed: UntimedFiles = UntimedFiles()
    image_fps: Annotated[float | None, "frame rate of a directory of numbered images", POSITIVE] = (
        None
    )
