"""What Kaldi's and HTK's imports and exports have in common."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import write_lines
from lipcue.data.datadir import DataDir
from lipcue.data.streams import Features, Layout
from lipcue.features.chain import Chain
from lipcue.features.resync import Resync
from lipcue.features.writing import write_archive, write_data_dir
from lipcue.hmm.gmm import GmmHmm
from lipcue.jobs.stage import Stage
from lipcue.system.graph_dir import TUNING, own_graph
from lipcue.system.model import Model

log = logging.getLogger(__name__)


def read_gmm(stage: Stage, directory: Path) -> tuple[GmmHmm, Resync]:
    """The model as it decodes, with any tuned stream weights; and the delays that it first adds."""
    model = Model.read(directory)
    scorer, extra = model.scorer, model.adaptation or Resync({})
    if model.relabeller or not isinstance(scorer, GmmHmm):
        remedy = "name one that train_mono.sh or train_tri.sh made"
        raise LipcueError(fault(directory, None, "not a GMM-HMM", remedy))
    if any(extra.leads.values()):
        shift = ",".join(f"{stream}={lead:g}" for stream, lead in extra.leads.items())
        write_lines(stage.work / "resync_opts", [f"--shift={shift}"])
        log.info("it is adapted, so features for it need steps/resync.sh --shift=%s", shift)
    graph = own_graph(directory)
    stage.depends_on(graph, graph / TUNING)
    tuned = model.tuned.stream_weights
    return scorer.with_weights(tuned) if tuned else scorer, extra


def as_streams(
    matrix: Floats, streams: Mapping[str, int] | None, frame_shift: float, offset: float
) -> Features:
    """Unless they are divided, the columns are one stream."""
    streams = streams or {"feats": matrix.shape[1]}
    layout = Layout(tuple(streams), tuple(streams.values()), frame_shift)
    if matrix.size and sum(layout.widths) != matrix.shape[1]:
        raise LipcueError(
            f"--streams adds up to {sum(layout.widths)} columns, but the features have "
            f"{matrix.shape[1]}; give each stream's width, in order"
        )
    return layout.split(matrix, offset)


def write_imported(stage: Stage, data: DataDir, features_of: Callable[[str], Features]) -> None:
    """Copies the features, so that the new directory does not rest on relative paths."""
    written = write_archive(stage.work / "feats.ark", stage.output, data.utterances, features_of)
    write_data_dir(stage.work, data.tables(), Chain(), [written])
