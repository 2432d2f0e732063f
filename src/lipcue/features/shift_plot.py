"""The paper's Fig. 4, as a step's files."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import numbered_lines, write_json
from lipcue.data.datadir import DataDir
from lipcue.data.label_times import ALIGNED_STREAMS, read_label_times
from lipcue.features.chain import Chain
from lipcue.features.resync import HAND_STREAMS
from lipcue.features.shift_curves import CuedSentence, shift_curve
from lipcue.lang.chart import CueChart

log = logging.getLogger(__name__)


def write_shift_curves(
    directory: Path, data: DataDir, chart: CueChart, ali: Path, leads: Sequence[int]
) -> None:
    """Writes shifts.json and shifts.png."""
    _require_no_lead_assumed(data, ali)
    phones = read_label_times(ali / "phones.ctm", data)
    data.layout.require(HAND_STREAMS)
    if not (timed := [key for key in data.utterances if key in phones]):
        raise LipcueError(fault(ali, None, f"no times for {data}", "align these utterances"))
    curves, figure = {}, Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for stream in HAND_STREAMS:
        utterances = data.usable_features(timed)
        sentences = [CuedSentence.of(f, stream, phones[key], chart) for key, f in utterances]
        scores = shift_curve(sentences, leads).round(2).tolist()
        peak = leads[int(np.argmax(scores))]
        curves[stream] = {"peak": peak, "leads": leads, "scores": scores}
        axes.plot(leads, scores, "o-", markevery=[leads.index(peak)], label=f"{stream}: {peak} ms")
        log.info("%s peaks at %d ms, with %.1f%% of the frames right", stream, peak, max(scores))
    axes.set(xlabel="Assumed lead of the hand (ms)", ylabel="Held-out frames right (%)")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(directory / "shifts.png", dpi=150)
    write_json(directory / "shifts.json", curves)


def _require_no_lead_assumed(data: DataDir, ali: Path) -> None:
    """Otherwise the peaks would only give back what was assumed."""
    file = ali / ALIGNED_STREAMS  # times from outside have none
    if file.exists() and any(name in HAND_STREAMS for _, name in numbered_lines(file)):
        remedy = "align the sound or the lips alone"
        raise LipcueError(fault(ali, None, "these times came from the hand itself", remedy))
    if {"resync", "tandem"}.intersection(Chain.of(data).names):
        problem = "its hand was shifted, or passed through networks that assume a lead"
        raise LipcueError(fault(data, None, problem, "give the features from before that"))
