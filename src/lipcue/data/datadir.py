"""Data directories: Kaldi's tables, and the description of the streams in `feats.scp`."""

import hashlib
import math
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from lipcue.core import format1, storage
from lipcue.core.errors import LipcueError, UtteranceError, fault
from lipcue.core.files import (
    InputFileError,
    StrPath,
    numbered_lines,
    require_inside,
    symbols,
    whole_text,
    write_lines,
)
from lipcue.data.archive import ArchiveError, OversizeError, archive_of, read_matrix
from lipcue.data.dataset import Dataset
from lipcue.data.streams import Features, Layout, Origin, unusable
from lipcue.data.tables import Row, read_keyed_rows, write_table
from lipcue.jobs.inputs import Relocation
from lipcue.jobs.record import stamp_of

Tables = dict[str, dict[str, str]]

# Keyed by recording where there is a `segments` file, and otherwise by utterance.
RECORDING_TABLES = (
    "wav.scp", "video.scp", "landmarks.scp", "reco2dur", "reco2file_and_channel",
)  # fmt: skip
FEATURE_TABLES = ("feats.scp", "utt2num_frames", "utt2offset", "utt2dur", "vad.scp")
UTTERANCE_TABLES = ("utt2spk", "text", "segments", "utt2uniq", *FEATURE_TABLES)
SPEAKER_TABLES = ("spk2gender", "cmvn.scp")
# Utterances that a stage had to drop: why, and who said what, so that they are still scored.
SKIPPED_TABLES = ("skipped", "skipped_text", "skipped_utt2spk")
TABLES = UTTERANCE_TABLES + RECORDING_TABLES + SPEAKER_TABLES + SKIPPED_TABLES
CHAIN_FILES = "chain.*.safetensors"
ALIASES = "chain_aliases"  # the digests of like chains, whose archives were combined with these
_DESCRIPTION = ("streams", "frame_shift", CHAIN_FILES, ALIASES)  # what holds for every utterance

_STREAM = re.compile(r"([0-9]{1,9})(\s+picture)?", re.IGNORECASE)


@dataclass(eq=False)
class DataDir(Dataset):
    path: Path

    def __init__(self, path: StrPath) -> None:
        self.path = Path(path)
        if not (self.path / "utt2spk").is_file():
            problem, remedy = "it has no utt2spk", "check the path, or run earlier stages"
            raise LipcueError(fault(self.path, None, f"not a data directory: {problem}", remedy))
        require_inside(self.path, *TABLES, "spk2utt", *_DESCRIPTION)
        self._rows: dict[str, dict[str, Row]] = {}

    def __str__(self) -> str:
        return str(self.path)

    def has(self, name: str) -> bool:
        return (self.path / name).exists()

    def rows(self, name: str) -> dict[str, Row]:
        if name not in self._rows:
            if not self.has(name):
                raise LipcueError(fault(self.path, None, f"no {name}", "this step needs one"))
            self._rows[name] = read_list(self.path / name)
        return self._rows[name]

    def row(self, name: str, key: str) -> Row:
        if key not in self.rows(name):
            remedy = "add one, or drop the utterance with utils/fix_data_dir.sh"
            raise LipcueError(fault(self.path / name, None, f"no line for {key}", remedy))
        return self.rows(name)[key]

    def table(self, name: str) -> dict[str, str]:
        """An absent table is empty."""
        return {key: row.value for key, row in self.rows(name).items()} if self.has(name) else {}

    def tables(self) -> Tables:
        return {name: self.table(name) for name in TABLES if self.has(name)}

    @cached_property
    def utterances(self) -> list[str]:
        if not self.rows("utt2spk"):
            raise LipcueError(fault(self.path / "utt2spk", None, "empty", "list the utterances"))
        return sorted(self.rows("utt2spk"))

    @cached_property
    def failed(self) -> list[str]:
        """The utterances that a stage had to drop. Any subset must take its share of them."""
        dropped = self.table("skipped_text" if self.has("text") else "skipped")
        return sorted(dropped.keys() - self.rows("utt2spk").keys())

    def speaker(self, utterance: str) -> str:
        if utterance in self.rows("utt2spk") or utterance not in self.failed:
            return self.row("utt2spk", utterance).value
        if self.has("skipped_utt2spk") and utterance in self.rows("skipped_utt2spk"):
            return self.row("skipped_utt2spk", utterance).value
        # Where no table says, an id begins with its speaker.
        speakers = sorted(set(self.table("utt2spk").values()), key=len, reverse=True)
        only = speakers[0] if len(speakers) == 1 else utterance.partition("-")[0]
        return next((name for name in speakers if utterance.startswith(f"{name}-")), only)

    def recording(self, table: str, key: str) -> str:
        """An entry of a list of recordings. It names no pipe or device, which could block."""
        row = self.row(table, key)
        if not (row.value.endswith("|") or stamp_of(row.value) or Path(row.value).is_dir()):
            problem = f"there is no file {row.value}"
            raise UtteranceError(fault(self.path / table, row.line, problem, "correct the path"))
        return row.value

    def words(self, utterance: str) -> list[str]:
        return symbols(self.row("text", utterance).value)

    @property
    def has_text(self) -> bool:
        return self.has("text")

    def text_fault(self, utterance: str, problem: str, remedy: str) -> str:
        return fault(self.path / "text", self.row("text", utterance).line, problem, remedy)

    def reasons_skipped(self) -> dict[str, str]:
        return self.table("skipped")

    def references(self) -> dict[str, list[str]]:
        skipped = {key: symbols(text) for key, text in self.table("skipped_text").items()}
        return skipped | {utterance: self.words(utterance) for utterance in self.utterances}

    def segment(self, utterance: str) -> tuple[str, float, float]:
        if not self.has("segments"):
            return utterance, 0.0, np.inf
        recording, start, end = self.row("segments", utterance).value.split()[:3]
        return recording, float(start), float(end) if float(end) >= 0 else np.inf

    @cached_property
    def layout(self) -> Layout:
        self.rows("feats.scp")
        layout = read_layout(self.path)
        if self.origin and not layout.pictures:
            last_link = storage.description_of(self.origin[-1])
            pictures = format1.pictures(last_link, layout.names, layout.widths)
            return replace(layout, pictures=tuple(pictures))
        return layout

    @cached_property
    def origin(self) -> Origin:
        """Only if the archives are still the chain's own, which their names tell.

        A user may copy a data directory, chain files and all, and then list other features in it.
        """
        links = tuple(file.read_bytes() for file in chain_files(self.path))
        archives = {entry.rpartition(":")[0] for entry in self.table("feats.scp").values()}
        digests = [digest_of(links), *self.aliases()]
        names = (archive_of(archive).name for archive in archives)
        return links if all(any(digest in name for digest in digests) for name in names) else ()

    def aliases(self) -> list[str]:
        return symbols(whole_text(self.path / ALIASES)) if self.has(ALIASES) else []

    def features(self, utterance: str) -> Features:
        """A damaged archive is a LipcueError; unusable numbers are only an UtteranceError."""
        row, scp = self.row("feats.scp", utterance), self.path / "feats.scp"
        try:
            matrix = read_matrix(row.value)
        except OversizeError as error:
            raise UtteranceError(fault(scp, row.line, str(error), "use `segments`")) from None
        except ArchiveError as error:
            problem = f"{utterance}: {error}"
            raise LipcueError(fault(scp, row.line, problem, "make the features again")) from None
        if matrix.size and matrix.shape[1] != sum(self.layout.widths):
            problem = f"{utterance} has {matrix.shape[1]} columns, but `streams` says {self.layout}"
            raise LipcueError(fault(scp, row.line, problem, "correct `streams`"))
        has_offset = "utt2offset" in self._rows or self.has("utt2offset")
        offset = float(self.row("utt2offset", utterance).value) if has_offset else 0.0
        if problem := unusable(matrix, self.layout.frame_shift):
            raise UtteranceError(fault(scp, row.line, problem, "check the stage that made them"))
        return self.layout.split(matrix, offset, self.origin)

    def write_subset(self, destination: Path, utterances: Collection[str]) -> None:
        if self.rows("utt2spk").keys().isdisjoint(utterances):
            problem = f"every utterance chosen for {destination.name} was skipped"
            raise LipcueError(fault(self.path / "skipped", None, problem, "mend them first"))
        write_tables(destination, keep(self.tables(), utterances))
        self.copy_description(destination)

    def copy_description(self, destination: Path) -> None:
        for pattern in _DESCRIPTION:
            for file in self.path.glob(pattern):
                shutil.copyfile(file, destination / file.name)


def read_list(path: Path) -> dict[str, Row]:
    """A table. The paths in an scp follow it, if it was moved or copied along with their files."""
    rows = read_keyed_rows(path)
    if path.suffix == ".scp" and (from_here := Relocation(str(path))):
        return {key: row._replace(value=from_here(row.value)) for key, row in rows.items()}
    return rows


def chain_files(directory: Path, count: int | None = None) -> list[Path]:
    """The files of a chain of `count` links; or else of the one that is there."""
    count = len(list(directory.glob(CHAIN_FILES))) if count is None else count
    return [directory / CHAIN_FILES.replace("*", str(index)) for index in range(count)]


def digest_of(origin: Origin) -> str:
    return hashlib.sha256(b"".join(origin)).hexdigest()[:8]


def read_layout(directory: Path) -> Layout:
    path = directory / "streams"
    if not path.exists():
        remedy = (
            "Kaldi's scripts drop it: copy it from the source, write `NAME WIDTH` lines, "
            "or use utils/import_kaldi.sh"
        )
        raise LipcueError(fault(path, None, "missing", remedy))
    widths, pictures = {}, []
    for name, row in read_keyed_rows(path).items():
        found = _STREAM.fullmatch(row.value)
        if not (found and int(found[1])):
            remedy = "write `NAME WIDTH`, as in `lips 10`, or `NAME WIDTH picture`"
            raise LipcueError(fault(path, row.line, "no width", remedy))
        widths[name] = int(found[1])
        if found[2] and math.isqrt(widths[name]) ** 2 != widths[name]:
            raise LipcueError(fault(path, row.line, "no square picture", "correct the width"))
        if found[2]:
            pictures.append(name)
    if not widths:
        raise LipcueError(fault(path, None, "empty", "write a `NAME WIDTH` line for each stream"))
    frame_shift = read_frame_shift(directory)
    return Layout(tuple(widths), tuple(widths.values()), frame_shift, tuple(pictures))


def read_frame_shift(directory: Path) -> float:
    path = directory / "frame_shift"
    try:
        [frame_shift] = [float(line) for _, line in numbered_lines(path)]
    except InputFileError, ValueError:
        frame_shift = 0
    if not 0 < frame_shift <= 1:
        raise LipcueError(fault(path, None, "no frame period", "write it in seconds, as in 0.02"))
    return frame_shift


def write_layout(directory: Path, layout: Layout) -> None:
    streams = zip(layout.names, layout.widths, strict=True)
    marks = dict.fromkeys(layout.pictures, " picture")
    write_lines(directory / "streams", (f"{n} {width}{marks.get(n, '')}" for n, width in streams))
    write_lines(directory / "frame_shift", [repr(layout.frame_shift)])


def write_tables(directory: Path, tables: Mapping[str, Mapping[str, object]]) -> None:
    """Writes a data directory's tables, with the `spk2utt` that goes with them."""
    directory.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        if table:
            write_table(directory / name, table)
    spk2utt = speaker_utterances({key: str(value) for key, value in tables["utt2spk"].items()})
    write_table(directory / "spk2utt", {key: " ".join(ids) for key, ids in spk2utt.items()})


def speaker_utterances(utt2spk: Mapping[str, str]) -> dict[str, list[str]]:
    speakers = defaultdict(list)
    for utterance in sorted(utt2spk):
        speakers[utt2spk[utterance]].append(utterance)
    return dict(speakers)


def keep(tables: Tables, utterances: Collection[str]) -> Tables:
    """The tables cut down to these utterances, their recordings and their speakers."""
    wanted = set(utterances)
    speakers = {speaker for key, speaker in tables["utt2spk"].items() if key in wanted}
    recordings = wanted
    if segments := tables.get("segments"):
        recordings = {value.split()[0] for key, value in segments.items() if key in wanted}
    keys = dict.fromkeys(SPEAKER_TABLES, speakers) | dict.fromkeys(RECORDING_TABLES, recordings)
    return {
        name: {key: value for key, value in table.items() if key in keys.get(name, wanted)}
        for name, table in tables.items()
    }


def skip(tables: Tables, reasons: Mapping[str, str]) -> Tables:
    """The tables without these utterances, which move to the SKIPPED_TABLES."""
    moved = {"skipped": {key: " ".join(reason.split()) for key, reason in reasons.items()}}
    for name in ("text", "utt2spk"):
        table = tables.get(name, {})
        moved[f"skipped_{name}"] = {key: table[key] for key in reasons if key in table}
    remaining = keep(tables, tables["utt2spk"].keys() - reasons.keys())
    return remaining | {name: tables.get(name, {}) | moved[name] for name in SKIPPED_TABLES}
