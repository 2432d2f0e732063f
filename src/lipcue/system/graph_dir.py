"""Graph directories.

GRAPH/graph.safetensors    the decoding graph, with its lexicon
GRAPH/tuning/search.json   the values tuned for one model and this graph
"""

import logging
import zlib
from pathlib import Path

from lipcue.core import storage
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import read_json, require_inside, write_json, write_lines
from lipcue.hmm.confidence import Calibration, Evidence
from lipcue.hmm.decoder import DecodingGraph, SearchOptions
from lipcue.lang.lang import symbol_table

GRAPH_FILE, TUNING, TUNED_FILE = "graph.safetensors", "tuning", "search.json"
_TUNED_VALUES = ("lm_weight", "insertion_penalty", "stream_weights", "blank_penalty")
log = logging.getLogger(__name__)


def own_graph(model: Path) -> Path:
    """The graph that is used when none is named."""
    require_inside(model, "graph")
    return model / "graph"


def search_files(model: Path) -> tuple[Path, Path]:
    """The directories that a model is read with, beside its own."""
    return own_graph(model), own_graph(model) / TUNING


def read_graph(directory: Path) -> DecodingGraph:
    if not (directory / GRAPH_FILE).is_file():
        raise LipcueError(fault(directory, None, "no graph", "build one with steps/mkgraph.sh"))
    require_inside(directory, GRAPH_FILE)
    return storage.load_as(directory / GRAPH_FILE, DecodingGraph)


def write_graph(directory: Path, graph: DecodingGraph) -> None:
    directory.mkdir(exist_ok=True)
    storage.save(directory / GRAPH_FILE, graph)
    write_lines(directory / "words.txt", symbol_table(graph.lang.words))


def write_tuned(directory: Path, tuned: SearchOptions, model_checksum: int, graph: Path) -> None:
    directory.mkdir(exist_ok=True)
    values = {name: getattr(tuned, name) for name in _TUNED_VALUES}
    values["calibration"] = tuned.calibration and vars(tuned.calibration)
    write_json(directory / TUNED_FILE, values | {"tuned_for": _identity(model_checksum, graph)})


def read_tuned(graph: Path, model_checksum: int) -> SearchOptions:
    """It sets nothing unless the graph was tuned, and for this very model."""
    path = graph / TUNING / TUNED_FILE
    require_inside(graph, GRAPH_FILE, TUNING, f"{TUNING}/{TUNED_FILE}")
    if not path.exists():
        return SearchOptions()
    match stored := read_json(path):
        case {
            "lm_weight": float() | int() | None as lm_weight,
            "insertion_penalty": float() | int() | None as penalty,
            "stream_weights": dict() | None as stream_weights,
            "tuned_for": tuned_for,
        } if isinstance(blank := stored.get("blank_penalty"), float | int | None):
            calibration = _calibration(path, stored.get("calibration"))
            tuned = SearchOptions(
                lm_weight, penalty, stream_weights, blank_penalty=blank, calibration=calibration
            )
        case _:
            raise LipcueError(fault(path, None, "not tuned values", "run steps/tune.sh again"))
    if tuned_for != _identity(model_checksum, graph):
        log.warning("ignoring %s, which was tuned for another model or graph", path)
        return SearchOptions()
    return tuned


def _calibration(path: Path, stored: object) -> Calibration | None:
    match stored:
        case None:
            return None
        case {
            "words": [*words],
            "phones": [*phones],
            "least": [known, stranger],
            "least_rate": rate,
        } if all(isinstance(n, float | int) for n in [*words, *phones, known, stranger, rate]):
            if len(words) == len(phones) == len(Evidence._fields):
                return Calibration(tuple(words), tuple(phones), (known, stranger), rate)
    raise LipcueError(fault(path, None, "its calibration is damaged", "run steps/tune.sh again"))


def _identity(model_checksum: int, graph: Path) -> str:
    return f"{model_checksum:08x}{zlib.crc32((graph / GRAPH_FILE).read_bytes()):08x}"
