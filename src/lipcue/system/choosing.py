"""Chooses the best of a recipe's systems on dev, and copies it."""

import logging
import shutil
from pathlib import Path

from lipcue.core.errors import LipcueError, fault, raise_faults
from lipcue.core.files import read_json, require_inside, write_json, write_lines
from lipcue.data.tables import read_text
from lipcue.evaluate.selection import EXPLANATION_FILE, select_system
from lipcue.jobs.pages import Sources
from lipcue.jobs.stage import Stage
from lipcue.system.graph_dir import GRAPH_FILE, TUNED_FILE, TUNING
from lipcue.system.model_files import SUMMARY_FILE, describe_graph

log = logging.getLogger(__name__)
# Each part of a system, and the file by which it is judged.
_PARTS = {
    ".": "model.json",
    "graph": GRAPH_FILE,
    f"graph/{TUNING}": TUNED_FILE,
    "decode_dev": "score.json",
    "decode_test": "score.json",
}
_UNCOPIED_FILES = ("curve.json", "chosen", "options", EXPLANATION_FILE)


def copy_best(stage: Stage, systems: list[Path]) -> None:
    for system in systems:
        require_inside(system, *_PARTS.keys() - {"."}, *(f"{part}/*" for part in _PARTS))
    stage.depends_on(*(system / part for system in systems for part in _PARTS))
    files = {system: system / "decode_dev/score.json" for system in systems}
    missing = [file for file in files.values() if not file.exists()]
    raise_faults([fault(file, None, "missing", "decode dev first") for file in missing])
    sources = Sources(stage.output.parents[1], stage)
    scores = {system: read_json(file) for system, file in files.items() if sources.has(file)}
    if not scores:
        raise LipcueError(f"every system is out of date: {min(sources.left_out())}")
    _require_same_references(scores)
    best, explanation = select_system(list(scores))
    for part, judged in _PARTS.items():
        if sources.has(best / part / judged):
            (stage.work / part).mkdir(parents=True, exist_ok=True)
            for file in (best / part).glob("[!.]*"):
                if file.is_file() and file.name not in _UNCOPIED_FILES:
                    shutil.copyfile(file, stage.work / part / file.name)
    if (summary_file := stage.work / SUMMARY_FILE).exists():
        write_json(summary_file, read_json(summary_file) | describe_graph(stage.work))
    write_lines(stage.work / "chosen", [best.name])
    write_lines(stage.work / EXPLANATION_FILE, [explanation])
    write_lines(stage.work / "options", sources.runs())
    sources.warn()
    log.info("%s", explanation)


def _require_same_references(scores: dict[Path, dict[str, float]]) -> None:
    files = (system / "decode_dev/ref.txt" for system in scores)
    references = [read_text(file) for file in files if file.exists()]
    sizes = {score["N"] for score in scores.values()}
    if len(sizes) > 1 or any(each != references[0] for each in references):
        raise LipcueError(
            "the systems were scored on different references; decode the same dev set"
        )
