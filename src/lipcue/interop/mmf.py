"""A multi-stream HMM as HTK's master macro file, with the list that ties its triphones."""

from collections.abc import Iterator

import numpy as np

from lipcue.core.errors import LipcueError
from lipcue.data.mlf import quote
from lipcue.hmm.gmm import GmmHmm
from lipcue.hmm.mixtures import Mixtures
from lipcue.hmm.topology import STATES, Topology
from lipcue.interop.kaldi import as_text
from lipcue.lang.lang import SILENCE_ID

MOST_STREAMS = 4
Units = tuple[int, ...]


def logical_models(topology: Topology) -> dict[str, Units]:
    """Every name that HTK may ask for. A context that a name leaves out is silence."""
    phones, table = topology.phones, topology.table
    models = {
        name: tuple(table[SILENCE_ID, n, SILENCE_ID].tolist()) for n, name in enumerate(phones)
    }
    if not any(topology.has_context):
        return models
    if unclear := " ".join(name for name in phones if {"-", "+"} & set(name)):
        raise LipcueError(f"HTK would read the - or + in {unclear} as a context; rename the phone")
    lefts = [("", SILENCE_ID), *((f"{name}-", n) for n, name in enumerate(phones))]
    rights = [("", SILENCE_ID), *((f"+{name}", n) for n, name in enumerate(phones))]
    return models | {
        before + name + after: tuple(table[left, centre, right].tolist())
        for centre, name in enumerate(phones)
        if centre != SILENCE_ID
        for before, left in lefts
        for after, right in rights
    }


def physical_models(logical: dict[str, Units]) -> dict[Units, str]:
    """Each distinct model takes the first of its names."""
    physical: dict[Units, str] = {}
    for name, units in logical.items():
        physical.setdefault(units, name)
    return physical


def tied_list_lines(logical: dict[str, Units]) -> Iterator[str]:
    physical = physical_models(logical)
    for name, units in logical.items():
        yield " ".join(map(quote, dict.fromkeys([name, physical[units]])))


def mmf_lines(model: GmmHmm, logical: dict[str, Units]) -> Iterator[str]:
    widths = [stream.means.shape[1] for stream in model.mixtures]
    if len(widths) > MOST_STREAMS:
        raise LipcueError(f"HTK takes {MOST_STREAMS} streams, not {len(widths)}; join some")
    yield f"~o <STREAMINFO> {len(widths)} {as_text(widths)}"
    yield f"<VECSIZE> {sum(widths)} <NULLD> <USER> <DIAGC>"
    yield f'~w "weights" <SWEIGHTS> {len(widths)} {as_text(model.stream_weights)}'
    sizes = np.column_stack([stream.sizes for stream in model.mixtures])
    for unit, counts in enumerate(sizes):
        yield f'~s "s{unit}" <NUMMIXES> {as_text(counts)} ~w "weights"'
        for number, stream in enumerate(model.mixtures, 1):
            yield f"<STREAM> {number}"
            yield from _mixture_lines(stream, unit)
    for units, name in physical_models(logical).items():
        yield f"~h {quote(name, always=True)} <BEGINHMM> <NUMSTATES> {STATES + 2}"
        yield from (f'<STATE> {state} ~s "s{unit}"' for state, unit in enumerate(units, 2))
        stay = model.stay[list(units)]
        yield f"<TRANSP> {STATES + 2}"
        yield from map(as_text, np.diag([0, *stay, 0]) + np.diag([1, *(1 - stay)], 1))
        yield "<ENDHMM>"


def _mixture_lines(stream: Mixtures, unit: int) -> Iterator[str]:
    own = range(stream.first[unit], stream.first[unit + 1])
    for number, gaussian in enumerate(own, 1):
        mean, variance = stream.means[gaussian], stream.variances[gaussian]
        if len(own) > 1:
            yield f"<MIXTURE> {number} {stream.weights[gaussian]:.9g}"
        yield f"<MEAN> {len(mean)}\n{as_text(mean)}"
        yield f"<VARIANCE> {len(variance)}\n{as_text(variance)}"
        yield f"<GCONST> {np.log(2 * np.pi * variance).sum():.9g}"
