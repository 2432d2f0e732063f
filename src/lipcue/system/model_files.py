"""Detects that a model directory has lost the graph or the tuned values it was written with."""

from pathlib import Path

from lipcue.core.checksum import compute_file_checksum
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import read_json
from lipcue.system.graph_dir import GRAPH_FILE, TUNED_FILE, TUNING, own_graph

SUMMARY_FILE = "model.json"


def describe_graph(model_directory: Path) -> dict[str, object]:
    """Return the entries of `model.json` that `get_validated_graph_directory` reads."""
    graph_directory = own_graph(model_directory)
    if not (graph_directory / GRAPH_FILE).is_file():
        return {}
    return {
        "graph_checksum": compute_file_checksum(graph_directory / GRAPH_FILE),
        "is_graph_tuned": (graph_directory / TUNING / TUNED_FILE).is_file(),
    }


def get_validated_graph_directory(model_directory: Path) -> Path:
    """Return `model_directory/graph`, or raise if a file that was written there is missing.

    Without the file, decoding would give other words. A graph that was rebuilt since the model was
    written needs no tuned values.
    """
    summary, graph_directory = read_json(model_directory / SUMMARY_FILE), own_graph(model_directory)
    graph_file, tuned_file = graph_directory / GRAPH_FILE, graph_directory / TUNING / TUNED_FILE
    message = f"missing, although {model_directory} was written with it"
    if "graph_checksum" in summary and not graph_file.is_file():
        hint = "copy the whole directory again, or build a graph with steps/mkgraph.sh"
        raise LipcueError(fault(graph_file, None, message, hint))
    lacks_tuning = summary.get("is_graph_tuned") and not tuned_file.is_file()
    if lacks_tuning and compute_file_checksum(graph_file) == summary.get("graph_checksum"):
        hint = "copy the whole directory again, or run steps/tune.sh"
        raise LipcueError(fault(tuned_file, None, message, hint))
    return graph_directory
