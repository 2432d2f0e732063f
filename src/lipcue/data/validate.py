"""Finds every fault in a data directory, and mends those that have only one remedy."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from lipcue.core.errors import LipcueError, fault, raise_faults
from lipcue.core.files import StrPath, encoding_of
from lipcue.data import datadir
from lipcue.data.datadir import DataDir
from lipcue.data.dataset import Dataset
from lipcue.data.tables import LONGEST_TRANSCRIPT, Row, read_rows, repeated_keys
from lipcue.jobs.inputs import Relocation
from lipcue.jobs.ownership import BACKUP, require_no_links

DataLike = StrPath | Dataset
_FIX = "run utils/fix_data_dir.sh"
_RESERVED = {"<s>", "</s>", "#0", "<eps>"}
_FILE_TABLES = ("wav.scp", "video.scp", "landmarks.scp")
_NUMBER_TABLES = ("utt2num_frames", "utt2offset", "utt2dur", "reco2dur")


def find_faults(directory: Path, *, read_features: bool = True) -> list[str]:
    DataDir(directory)
    tables, faults = _read(directory, (*datadir.TABLES, "spk2utt"))
    for name, rows in tables.items():
        path = directory / name
        faults += repeated_keys(path, rows)
        faults += _order_faults(path, rows)
        faults += _line_ending_faults(path)
        faults += _value_faults(path, rows)
        faults += _missing_files(path, rows)
    if "utt2spk" in tables:
        faults += _speaker_faults(directory, tables)
        faults += _key_faults(directory, tables)
    if "feats.scp" in tables:
        faults += _feature_faults(directory, tables["feats.scp"] if read_features else [])
    return list(dict.fromkeys(faults))


def require_readable(directory: Path) -> None:
    """Raises for the faults that would mislead a step. Order and line endings do not."""
    DataDir(directory)
    tables, faults = _read(directory, datadir.TABLES)
    for name, rows in tables.items():
        faults += repeated_keys(directory / name, rows)
        faults += _value_faults(directory / name, rows)
    if "utt2spk" in tables:
        faults += _key_faults(directory, tables)
    raise_faults(faults)


def as_dataset(data: DataLike) -> Dataset:
    """A data directory is first checked for the faults that would mislead."""
    dataset = data if isinstance(data, Dataset) else DataDir(data)
    if isinstance(dataset, DataDir):
        require_readable(dataset.path)
    return dataset


def as_data_dir(path: StrPath) -> DataDir:
    require_readable(Path(path))
    return DataDir(path)


def fix(directory: Path) -> tuple[int, int]:
    """Sorts, and keeps the utterances that every table has. Returns (kept, there were).

    The files as they were go to a new folder under `.backup`.
    """
    DataDir(directory)
    rows, faults = _read(directory, datadir.TABLES)
    for name, table in rows.items():
        distinct = list({(row.key, row.value): row for row in reversed(table)}.values())[::-1]
        faults += repeated_keys(directory / name, sorted(distinct))
        faults += _value_faults(directory / name, table)
    raise_faults(faults)
    tables = {name: {row.key: row.value for row in table} for name, table in rows.items()}
    kept = [key for key in tables["utt2spk"] if _is_complete(key, tables)]
    if not kept:
        raise LipcueError(f"{directory}: no utterance is in every table; compare their ids")
    # One that has its transcript is still to be scored.
    dropped = (tables["utt2spk"].keys() | tables.get("text", {}).keys()) - set(kept)
    mended = datadir.skip(tables, dict.fromkeys(dropped, "some of the tables lacked it"))

    require_no_links(directory, ())
    (directory / BACKUP).mkdir(exist_ok=True)
    backup = tempfile.mkdtemp(prefix="", dir=directory / BACKUP)
    for name in [*tables, "spk2utt"]:
        if (directory / name).exists():
            shutil.copy2(directory / name, backup)
    datadir.write_tables(directory, mended)
    return len(kept), len(tables["utt2spk"])


def _is_complete(utterance: str, tables: datadir.Tables) -> bool:
    recording = tables.get("segments", {}).get(utterance, utterance).split()[0]
    keys = (
        dict.fromkeys(datadir.UTTERANCE_TABLES, utterance)
        | dict.fromkeys(datadir.RECORDING_TABLES, recording)
        | dict.fromkeys(datadir.SPEAKER_TABLES, tables["utt2spk"][utterance])
    )
    return all(key in tables[name] for name, key in keys.items() if name in tables)


def _read(directory: Path, names: tuple[str, ...]) -> tuple[dict[str, list[Row]], list[str]]:
    tables, faults = {}, []
    for name in names:
        try:
            if (directory / name).exists():
                from_here = Relocation(str(directory / name)) if name.endswith(".scp") else str
                rows = read_rows(directory / name)
                tables[name] = [row._replace(value=from_here(row.value)) for row in rows]
        except LipcueError as error:
            faults.append(str(error))
    return tables, faults


def _order_faults(path: Path, rows: list[Row]) -> Iterator[str]:
    for earlier, row in pairwise(rows):
        if row.key < earlier.key:
            problem = f"{row.key} sorts before {earlier.key} on line {earlier.line}"
            yield fault(path, row.line, problem, _FIX)


def _line_ending_faults(path: Path) -> Iterator[str]:
    """lipcue reads these forms, but Kaldi's programs do not."""
    content = path.read_bytes()
    if encoding_of(content) != "utf_8":
        yield fault(path, None, "not UTF-8, which Kaldi expects", _FIX)
        return
    lines = content.splitlines(keepends=True)
    checks: dict[str, Callable[[bytes], bool]] = {
        "a byte-order mark": lambda line: line.startswith(b"\xef\xbb\xbf"),
        "a carriage return": lambda line: b"\r" in line,
        "an empty line": lambda line: not line.strip(),
        "no newline at the end": lambda line: not line.endswith((b"\n", b"\r")),
    }
    for problem, check in checks.items():
        if number := next((n for n, line in enumerate(lines, 1) if check(line)), None):
            yield fault(path, number, f"{problem}, which Kaldi rejects", _FIX)


def _value_faults(path: Path, rows: list[Row]) -> Iterator[str]:
    for row in rows:
        if found := _check_value(path.name, row.value):
            yield fault(path, row.line, f"{row.key}: {found[0]}", found[1])


def _check_value(name: str, value: str) -> tuple[str, str] | None:
    fields = value.split()
    if name == "text":
        if bad := [word for word in fields if word in _RESERVED or not word.isprintable()]:
            return f"{bad[0]!r} is reserved or does not print", "remove it"
        if len(fields) > LONGEST_TRANSCRIPT:
            return f"over {LONGEST_TRANSCRIPT:,} symbols", "cut the utterance up with `segments`"
    elif not fields and name not in datadir.SKIPPED_TABLES:
        return "nothing follows the id", "write `ID VALUE`, with a space between"
    elif name == "utt2spk" and len(fields) > 1:
        return "more than two columns", "write `UTTERANCE SPEAKER`, with no space in either"
    elif name.endswith(".scp") and name != "wav.scp" and "|" in (value[0], value[-1]):
        return "a command", "only wav.scp may hold commands: name a file"
    elif name.endswith(".scp") and value.startswith("~"):
        return "a path that starts with ~", "write it in full"
    elif name in _NUMBER_TABLES and not (len(fields) == 1 and np.isfinite(_number(value))):
        return f"{value!r} is not a number", "write one, with a decimal point"
    elif name == "segments":
        start, end = map(_number, [*fields, "", ""][1:3])
        if not (start >= 0 and (end > start or end == -1)):
            return "bad segment", "write `UTTERANCE RECORDING START END`, in seconds"
    return None


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _missing_files(path: Path, rows: list[Row]) -> Iterator[str]:
    for row in rows if path.name in _FILE_TABLES else []:
        if not row.value.endswith("|") and not os.path.exists(row.value):  # noqa: PTH110 (any name)
            yield fault(path, row.line, f"there is no {row.value}", "correct the path")


def _speaker_faults(directory: Path, tables: dict[str, list[Row]]) -> Iterator[str]:
    path, rows = directory / "utt2spk", sorted(tables["utt2spk"], key=lambda row: row.key)
    if not rows:
        yield fault(path, None, "empty", "list the utterances")
    for earlier, row in pairwise(rows):
        if row.value < earlier.value:
            problem = (
                f"{row.key} sorts after {earlier.key} on line {earlier.line}, but its speaker "
                f"{row.value} sorts before {earlier.value}"
            )
            yield fault(path, row.line, problem, "begin each id with its speaker and a `-`")
    expected = datadir.speaker_utterances({row.key: row.value for row in rows})
    if {row.key: row.value.split() for row in tables.get("spk2utt", [])} != expected:
        yield fault(directory / "spk2utt", None, "missing, or not the inverse of utt2spk", _FIX)


def _key_faults(directory: Path, tables: dict[str, list[Row]]) -> Iterator[str]:
    utterances = {row.key: row for row in tables["utt2spk"]}
    sources = dict.fromkeys(
        datadir.UTTERANCE_TABLES + datadir.RECORDING_TABLES, ("utt2spk", utterances)
    ) | dict.fromkeys(
        datadir.SPEAKER_TABLES, ("utt2spk", {row.value: row for row in tables["utt2spk"]})
    )
    if "segments" in tables:
        recordings = {"".join(row.value.split()[:1]): row for row in tables["segments"]}
        sources |= dict.fromkeys(datadir.RECORDING_TABLES, ("segments", recordings))
    for name, (source, expected) in sources.items():
        if name not in tables:
            continue
        present = {row.key for row in tables[name]}
        for row in tables[name]:
            if row.key not in expected:
                problem = f"{row.key} is not in {source}"
                yield fault(directory / name, row.line, problem, f"add it there, or {_FIX}")
        for key, row in expected.items():
            if key not in present:
                problem = f"{key} is not in {name}"
                yield fault(directory / source, row.line, problem, f"add it there, or {_FIX}")


def _feature_faults(directory: Path, rows: list[Row]) -> Iterator[str]:
    data = DataDir(directory)
    try:
        datadir.read_layout(directory)
        data.rows("feats.scp")
    except LipcueError as error:
        yield str(error)
        return
    for row in rows:
        try:
            data.features(row.key)
        except (LipcueError, ValueError) as error:
            yield str(error)
