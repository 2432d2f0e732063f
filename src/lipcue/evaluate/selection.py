"""Model selection on a dev set that may be too small to rank the systems."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from lipcue.core.files import read_json
from lipcue.evaluate.scoring import Score
from lipcue.evaluate.significance import SIGNIFICANCE_LEVEL, is_significantly_better
from lipcue.evaluate.summary import read_scored

EXPLANATION_FILE = "choice.txt"
_TEST_NAME = f"paired t-test over sentences, p < {SIGNIFICANCE_LEVEL}"


class Selection(NamedTuple):
    system: Path
    explanation: str  # whole sentences, for the results pages


def select_system(systems: list[Path]) -> Selection:
    """Select the last of `systems` than which no other is significantly better in `decode_dev`.

    `systems` run from the one expected to be worst to the one expected to be best. If any lacks
    `ref.txt` or `hyp.txt`, no test is possible, and the highest accuracy decides.
    """
    decodes = {system: system / "decode_dev" for system in reversed(systems)}
    accuracies = {system: read_json(path / "score.json")["acc"] for system, path in decodes.items()}
    top = max(accuracies, key=accuracies.__getitem__)
    if not all(
        (path / name).exists() for path in decodes.values() for name in ("ref.txt", "hyp.txt")
    ):
        return Selection(top, f"{top.name} has the highest accuracy on dev; it was not tested.")
    scores = {system: read_scored(path) for system, path in decodes.items()}
    selected = next(system for system in scores if not _is_outperformed(system, scores))
    expected = systems[-1]

    def format_system(system: Path) -> str:
        return f"{system.name} ({accuracies[system]:.1f})"

    dev_name = f"dev's {len(scores[selected].alignments)} sentences"
    sentences = [f"{format_system(top)} has the highest accuracy on {dev_name}."]
    if selected != expected:
        sentences.append(
            f"{format_system(expected)} was expected to be best, but is significantly worse than "
            f"another system there ({_TEST_NAME})."
        )
    if selected == top:
        sentences.append(f"{selected.name} was chosen.")
    else:
        sentences.append(
            f"{format_system(selected)} was chosen, since it is expected to be better than "
            f"{top.name}, and no system is significantly better than it on dev ({_TEST_NAME})."
        )
    return Selection(selected, " ".join(sentences))


def _is_outperformed(system: Path, scores: Mapping[Path, Score]) -> bool:
    return any(is_significantly_better(other, scores[system]) for other in scores.values())
