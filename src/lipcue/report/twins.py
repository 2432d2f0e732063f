"""Finds the systems that differ only by resynchronisation, whatever a recipe has called them."""

from collections.abc import Iterable
from pathlib import Path

from lipcue.features.chain import Chain
from lipcue.jobs.record import Record


def resync_pairs(exp: Path, systems: Iterable[str]) -> list[tuple[str, str]]:
    """Each system on raw streams, with one that was trained alike on those streams shifted."""
    chains = {name: Chain.read(exp / name) for name in sorted(systems)}
    return [
        (raw, twin)
        for twin, shifted in chains.items()
        if is_resynchronised(shifted)
        for raw, chain in chains.items()
        if chain.stored == shifted.stored[:-1] and _trained_alike(exp / raw, exp / twin)
    ]


def is_resynchronised(chain: Chain) -> bool:
    return chain.names[-1:] == ["resync"]


def _trained_alike(first: Path, second: Path) -> bool:
    """By the same tool, with the same options but for the data and its alignments."""
    methods = []
    for record in filter(None, (Record.read(str(first)), Record.read(str(second)))):
        options = {k: v for k, v in record.settings.items() if k not in ("data", "dev", "ali")}
        methods.append((record.tool, options))
    return len(methods) == 2 and methods[0] == methods[1]
