"""Writes a GMM-HMM, its features and its alignments as HTK reads them."""

import logging
from dataclasses import replace
from pathlib import Path

from lipcue.core.files import write_lines
from lipcue.data import htk
from lipcue.data.ctm import Segment, read_ctm
from lipcue.data.datadir import DataDir
from lipcue.data.mlf import UNTIMED, mlf_lines
from lipcue.data.tables import name_from_id
from lipcue.features.resync import Resync
from lipcue.hmm.gmm import GmmHmm, observations
from lipcue.interop import mmf
from lipcue.interop.exchange import read_gmm
from lipcue.jobs.stage import Stage
from lipcue.system.model import Model

log = logging.getLogger(__name__)


def export_htk(stage: Stage, model: Path, data: Path | None, ali: Path | None) -> None:
    gmm, extra = read_gmm(stage, model)
    if (width := sum(stream.means.shape[1] for stream in gmm.mixtures)) > htk.WIDEST:
        log.warning("HTK reads %d numbers a frame, and this model has %d", htk.WIDEST, width)
    if data:
        Model.read_without_graph(model).require_features(DataDir(data))
    logical = mmf.logical_models(gmm.topology)
    write_lines(stage.work / "hmmdefs", mmf.mmf_lines(gmm, logical))
    write_lines(stage.work / "tiedlist", mmf.tied_list_lines(logical))
    if data:
        _write_data(stage, DataDir(data), gmm, extra)
    if ali:
        aligned = read_ctm(ali / "phones.ctm")
        entries = {name_from_id(key): _from_first_frame(own) for key, own in aligned.items()}
        write_lines(stage.work / "phones.mlf", mlf_lines(entries))


def _write_data(stage: Stage, data: DataDir, gmm: GmmHmm, extra: Resync) -> None:
    (stage.work / "feats").mkdir(exist_ok=True)
    files, text = [], {}
    for key, features in data.usable_features():
        files.append(Path("feats", f"{name_from_id(key)}.htk"))
        frames = observations(extra.apply(features), gmm.deltas, gmm.delta_window)
        htk.write_parameters(stage.work / files[-1], frames, features.frame_shift)
        if data.has("text"):
            text[name_from_id(key)] = [Segment(w, UNTIMED, UNTIMED) for w in data.words(key)]
    paths = (str(stage.output / file) for file in files)
    write_lines(stage.work / "feats.list", (f'"{p}"' if " " in p else p for p in paths))
    if text:
        write_lines(stage.work / "words.mlf", mlf_lines(text))


def _from_first_frame(phones: list[Segment]) -> list[Segment]:
    """HTK counts time in the parameter file, and not in the recording."""
    origin = phones[0].start
    return [replace(phone, start=phone.start - origin, end=phone.end - origin) for phone in phones]
