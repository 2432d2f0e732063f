"""Kaldi's directories: a model for its programs, and its features for lipcue."""

from collections.abc import Mapping
from itertools import accumulate, chain
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import write_lines
from lipcue.data.archive import ArchiveError, ArchiveWriter, read_matrix
from lipcue.data.datadir import DataDir, read_frame_shift
from lipcue.data.streams import Features
from lipcue.data.tables import name_from_id, write_table
from lipcue.data.validate import require_readable
from lipcue.hmm.alignment import AlignmentDir
from lipcue.interop import kaldi
from lipcue.interop.exchange import as_streams, read_gmm, write_imported
from lipcue.jobs.stage import Stage
from lipcue.lang.lang import Lang


def export_kaldi(stage: Stage, lang: Lang, model: Path, ali: Path | None) -> None:
    gmm, _ = read_gmm(stage, model)
    lang.require_phones(gmm.topology.phones, model)
    kaldi.write_lang(stage.work, lang)
    write_lines(stage.work / "tree", kaldi.tree_lines(gmm.topology))
    transitions, layout = kaldi.TransitionModel(gmm.topology), gmm.layout
    for name, mixtures in zip(layout.names, gmm.mixtures, strict=True):
        lines = chain(transitions.lines(gmm.transitions), kaldi.gmm_lines(mixtures))
        write_lines(stage.work / f"{name_from_id(name)}.mdl", lines)
    streams = zip(gmm.weights.items(), layout.widths, accumulate(layout.widths), strict=True)
    rows = (f"{name} {end - width}-{end - 1} {weight}" for (name, weight), width, end in streams)
    write_lines(stage.work / "streams", rows)
    deltas = f"--delta-order={gmm.deltas} --delta-window={gmm.delta_window}"
    write_lines(stage.work / "delta_opts", [deltas])
    if ali:
        alignments = AlignmentDir(ali)
        lang.require_phones(alignments.phones, ali)
        with (stage.work / "ali.ark").open("wb") as file:
            archive = ArchiveWriter(file, stage.output / "ali.ark")
            entries = {
                key: archive.add_integers(key, transitions.ids(alignments.states(key)))
                for key in sorted(alignments.rows)
            }
        write_table(stage.work / "ali.scp", entries)


def import_kaldi(
    stage: Stage, data: Path, streams: Mapping[str, int] | None, frame_shift: float | None
) -> None:
    """`frame_shift` is in milliseconds."""
    source = DataDir(data)
    require_readable(data)
    if not (frame_shift or source.has("frame_shift")):
        raise LipcueError(fault(data, None, "no frame_shift", "give it with --frame-shift"))
    if frame_shift and frame_shift < 1:
        raise LipcueError(f"--frame-shift is in milliseconds; did you mean {1000 * frame_shift:g}?")
    period = frame_shift / 1000 if frame_shift else read_frame_shift(data)

    def features_of(key: str) -> Features:
        row = source.row("feats.scp", key)
        try:
            matrix = read_matrix(row.value)
        except ArchiveError as error:
            remedy = "run this in the recipe that made it, or rewrite it with copy-feats"
            raise LipcueError(fault(data / "feats.scp", row.line, str(error), remedy)) from None
        _, start, _ = source.segment(key)
        return as_streams(matrix, streams, period, start)

    write_imported(stage, source, features_of)
