"""Fills the page. A section appears only when the work directory has its data."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import jinja2

from lipcue import __version__
from lipcue.core.errors import LipcueError
from lipcue.core.files import read_json
from lipcue.evaluate.caveats import caveats, is_simulated, read_selection_explanation
from lipcue.evaluate.scoring import GAP, operation
from lipcue.jobs.pages import Sources
from lipcue.lang.chart import CueChart
from lipcue.report import figures, sources
from lipcue.report.cues import with_tables
from lipcue.report.decodes import Decode, read_decodes
from lipcue.report.figures import as_url
from lipcue.report.sentences import ShiftedStreams
from lipcue.report.twins import resync_pairs

log = logging.getLogger(__name__)
_MOST_JUDGED = 4
Consulted = Callable[..., None]  # told of other paths that the page depends on


def render(found: Sources) -> str:
    work_dir, consulted = found.work_dir, found.consulted

    def current(*patterns: str) -> list[Path]:
        return list(filter(found.has, sources.find(work_dir, *patterns)))

    def files(*patterns: str) -> dict[str, Any]:
        names = {
            file: "/".join(file.relative_to(work_dir).parts[1:-1]) for file in current(*patterns)
        }
        return {name: read_json(file) for file, name in names.items()}

    sets = read_decodes(current(sources.SCORES))
    ideal = read_decodes(current(f"{sources.TRUE_POSITIONS}/{sources.SCORES}"))
    # Errors are studied on dev where there is one, so that test stays unseen.
    studied = [d for d in next(iter(sets.values()), []) if (d.path / "ref.txt").exists()]
    consulted(*(decode.path for decode in studied))
    studied.sort(key=lambda decode: (decode.is_chosen, decode.numbers["acc"]), reverse=True)
    curves = {name: curve for name, curve in files(*sources.CURVES).items() if curve}
    judged = _with_confidences(sets)
    shifts = files(sources.SHIFTS)
    for name, cuers in files(sources.LEADS).items():
        shifts |= {f"{cuer} in {name}": leads for cuer, leads in cuers.items()}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with figures.styled():
        return environment.get_template("page.html").render(
            name=work_dir.name,
            version=__version__,
            simulated=is_simulated(found),
            sets=sets,
            bars=dict(_resync_bars(work_dir, sets, ideal, files(sources.SPLITS))),
            shifts=shifts and as_url(figures.shift_curves(shifts)),
            cues={name: with_tables(own) for name, own in files(sources.CUES).items()},
            studied=studied,
            confidences=judged and as_url(figures.confidence_curves(judged)),
            order=_chart_order(work_dir / "data/lang/chart.txt", consulted),
            visemes=files(sources.VISEMES),
            curves=curves and as_url(figures.training_curves(curves)),
            **_worst(found, studied) if studied else {"worst": {}},
            selection_explanation=read_selection_explanation(found),
            caveats=list(caveats(found)),
            runs=found.runs(),
            commands=[found.command(step) for step in found.steps()],
            operation=operation,
            GAP=GAP,
        )


def _resync_bars(
    work_dir: Path,
    sets: dict[str, list[Decode]],
    ideal: dict[str, list[Decode]],
    splits: dict[str, Any],
) -> Iterator[tuple[str, str]]:
    # For each figure's title: the directory that holds its systems, and their scores.
    tables = {
        f"Mean over random splits ({name})": (work_dir / "exp" / name / "1/exp", scores)
        for name, scores in splits.items()
    }
    for remark, found in (("", sets), (", with true hand positions", ideal)):
        if name := next(filter(found.get, ("test", "dev")), None):
            scores = {decode.system: decode.numbers for decode in found[name]}
            tables[f"On {name}{remark}"] = found[name][0].path.parents[1], scores
    for title, (exp, scores) in tables.items():
        if pairs := resync_pairs(exp, scores):
            yield title, as_url(figures.resync_bars(scores, pairs))


def _with_confidences(sets: dict[str, list[Decode]]) -> dict[str, Any]:
    """The best few systems of each set but dev, on which confidences were fitted."""
    judged: dict[str, Any] = {}
    for name in [name for name in sets if name != "dev"] or sets:
        decodes = [decode for decode in sets[name] if "confidence_curve" in decode.numbers]
        judged |= {f"{each.system}, {name}": each.numbers for each in decodes[-_MOST_JUDGED:]}
    return judged


def _chart_order(path: Path, consulted: Consulted) -> list[str]:
    """Phones that share a cue, and so differ only on the lips, side by side."""
    consulted(path)
    if not path.exists():
        return []
    chart = CueChart.read(path)
    return [
        phone for group in (*chart.shapes.values(), *chart.positions.values()) for phone in group
    ]


def _worst(found: Sources, decodes: list[Decode]) -> dict[str, Any]:
    """The first decode's worst sentences, each with its figure where one can be drawn."""
    worst = dict.fromkeys(decodes[0].worst(), "")
    try:
        streams = ShiftedStreams.find(found.work_dir, decodes, decodes[0].subset, found.has)
    except LipcueError as error:
        log.debug("no streams are drawn: %s", error)
        return {"worst": worst, "aligner": ""}
    for utterance in worst:
        try:
            worst[utterance] = as_url(figures.streams(streams.of(utterance)))
        except LipcueError as error:
            log.warning("the streams of %s are not drawn: %s", utterance, error)
    return {"worst": worst, "aligner": streams.system}
