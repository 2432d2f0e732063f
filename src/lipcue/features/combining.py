"""Joins data directories whose features were made alike."""

import logging
from pathlib import Path

from lipcue.core.errors import fault, raise_faults
from lipcue.core.files import write_lines
from lipcue.data import datadir
from lipcue.data.datadir import DataDir
from lipcue.features.chain import Chain

log = logging.getLogger(__name__)


def write_combined(directory: Path, sources: list[DataDir]) -> None:
    """Only the tables that all of them have are kept."""
    tables: datadir.Tables = {}
    for name in datadir.TABLES:
        holders = [source for source in sources if source.has(name)]
        if len(holders) == len(sources) or name in datadir.SKIPPED_TABLES:
            tables[name] = _joined(name, holders)
        elif holders and name == "utt2offset":
            tables[name] = dict.fromkeys(tables["utt2spk"], "0") | _joined(name, holders)
        elif holders:
            log.warning("leaving out %s, which only some of the directories have", name)
    for name in datadir.SKIPPED_TABLES:  # another directory may have mended the utterance
        tables[name] = {k: v for k, v in tables[name].items() if k not in tables["utt2spk"]}
    if "feats.scp" in tables:
        first, *others = sources
        for source in others:
            Chain.of(first).require_same(source, first.layout, "first directory")
        first.copy_description(directory)
        digests = {d for source in sources for d in (Chain.of(source).digest, *source.aliases())}
        if all(source.origin for source in sources) and len(digests) > 1:
            write_lines(directory / datadir.ALIASES, sorted(digests))
    datadir.write_tables(directory, tables)


def _joined(name: str, sources: list[DataDir]) -> dict[str, str]:
    table: dict[str, str] = {}
    faults = []
    for source in sources:
        for key, row in source.rows(name).items():
            if (
                key in table
                and name != "skipped"
                and (name == "utt2spk" or table[key] != row.value)
            ):
                problem = f"{key} is also in an earlier directory"
                faults.append(fault(source.path / name, row.line, problem, "give it another id"))
            table[key] = row.value
    raise_faults(faults)
    return table
