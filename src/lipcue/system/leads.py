"""Measures how far each hand stream leads the lips, from transcripts alone.

The lips give the phone times. The cue chart then says what the hand should show at each moment,
and the lead is the delay at which a classifier reads those cues best from the hand.
"""

import logging
import math
import statistics
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import LipcueError, UtteranceError, fault
from lipcue.core.files import write_json
from lipcue.core.parallel import thread_map
from lipcue.data.ctm import Segment
from lipcue.data.datadir import speaker_utterances
from lipcue.data.dataset import Dataset, MemoryDataset
from lipcue.data.streams import Features
from lipcue.data.validate import DataLike, as_dataset
from lipcue.evaluate.significance import Interval
from lipcue.features.projection import principal_components
from lipcue.features.resync import HAND_STREAMS, Resync
from lipcue.features.shift_curves import CuedSentence, shift_curve
from lipcue.hmm.scorer import Labelled
from lipcue.hmm.topology import STATES, Topology, Tree
from lipcue.hmm.training import TrainOptions
from lipcue.jobs.workers import Job, Workers
from lipcue.lang.chart import CueChart
from lipcue.lang.lang import Lang, LangLike, as_lang
from lipcue.system.gmm_training import Training, baum_welch

log = logging.getLogger(__name__)
_FEWEST_SENTENCES, _MOST_SENTENCES = 15, 250  # for each cuer; more would not move the estimate
LEADS = np.arange(-120, 441, 20)  # milliseconds
_FIRST_GUESS = dict.fromkeys(HAND_STREAMS, 120.0)
_ROUNDS = 3
# The interval comes from measuring all over again on random halves, since the alignment has errors
# that all its sentences share. Halves would differ by 4 times the whole's variance if more data
# always helped, and by twice if it never did.
_HALVINGS, _SHRINKAGE, _RESOLUTION = 4, 2, 10.0
# A narrow stream has often been whitened, which leaves it no principal components to choose.
_WIDEST, _DIMENSIONS = 24, 8
_ALL_STREAMS = TrainOptions(passes=8, deltas=0)
_LIPS_ALONE = TrainOptions(passes=4, deltas=0)


@dataclass(frozen=True)
class Lead:
    peak: float  # milliseconds
    interval: Interval
    leads: list[int]
    scores: list[float]  # percent of the frames right, at each of them


Measured = dict[str, dict[str, Lead]]  # by cuer, and then by stream


def measure_leads(data: DataLike, lang: LangLike, *, workers: Workers | None = None) -> Measured:
    """For each cuer who has enough sentences; or else for all of them together."""
    dataset, lang, workers = as_dataset(data), as_lang(lang), workers or Workers()
    dataset.layout.require(HAND_STREAMS)
    lang.require_words(dataset)
    if len(dataset.utterances) < _FEWEST_SENTENCES:
        problem = f"under {_FEWEST_SENTENCES} sentences are too few to measure leads"
        raise LipcueError(fault(dataset, None, problem, "give --shift in milliseconds"))
    speakers = speaker_utterances({key: dataset.speaker(key) for key in dataset.utterances})
    cuers = {name: own for name, own in speakers.items() if len(own) >= _FEWEST_SENTENCES}
    cuers = cuers or {"all cuers": dataset.utterances}
    count, measured = min(workers.nj, len(cuers)), Measured()
    for part in workers.jobs("leads", count, _leads_job, data=dataset, lang=lang, cuers=cuers):
        measured |= part
    for cuer, own in measured.items():
        for stream, lead in own.items():
            interval = "95%: {} to {}".format(*lead.interval)
            log.info("%s: %s leads by %d ms (%s)", cuer, stream, lead.peak, interval)
    return measured


def resync_by(measured: Measured) -> Resync:
    """A cuer who was not measured gets the median of the others' leads."""
    by_cuer = {cuer: {s: own[s].peak for s in HAND_STREAMS} for cuer, own in measured.items()}
    usual = {s: statistics.median(own[s] for own in by_cuer.values()) for s in HAND_STREAMS}
    return Resync(usual, by_cuer if len(by_cuer) > 1 else {})


def _leads_job(job: Job, data: Dataset, lang: Lang, cuers: Mapping[str, list[str]]) -> Measured:
    measured = {}
    for cuer in job.share(list(cuers)):
        step = math.ceil(len(cuers[cuer]) / _MOST_SENTENCES)
        usable = data.usable_features(cuers[cuer][::step])
        sentences = [(features, data.words(key)) for key, features in usable]
        measured[cuer] = leads_of_one_cuer(sentences, lang)
    return measured


def leads_of_one_cuer(sentences: Labelled, lang: Lang) -> dict[str, Lead]:
    """Their streams must not have been shifted."""
    chart = lang.cue_chart()
    streams = sentences[0][0].streams
    sizes = {name: _DIMENSIONS for name, stream in streams.items() if stream.shape[1] > _WIDEST}
    pca = principal_components((features for features, _ in sentences), sizes)
    sentences = [(pca.apply(features), words) for features, words in sentences]
    random = np.random.default_rng(0)
    orders = [random.permutation(len(sentences)) for _ in range(_HALVINGS)]
    halves = [[sentences[n] for n in order[first::2]] for order in orders for first in (0, 1)]
    curves, *of_halves = thread_map(lambda own: _curves(own, lang, chart), [sentences, *halves])
    peaks = np.array([[peak_of(LEADS, curve) for curve in own] for own in of_halves])
    differences = peaks[::2] - peaks[1::2]
    deviations = np.sqrt(np.mean(np.square(differences), axis=0) / _SHRINKAGE)
    margins = np.hypot(stdtrit(_HALVINGS, 0.975) * deviations, _RESOLUTION)
    leads = {}
    for stream, curve, margin in zip(HAND_STREAMS, curves, margins, strict=True):
        peak = peak_of(LEADS, curve)
        interval = round(peak - margin), round(peak + margin)
        leads[stream] = Lead(round(peak), interval, LEADS.tolist(), curve.round(2).tolist())
    return leads


def _curves(sentences: Labelled, lang: Lang, chart: CueChart) -> list[Floats]:
    """For each hand stream, the score at each lead. Each round starts from the last peaks."""
    guess = _FIRST_GUESS
    for _ in range(_ROUNDS):
        timed, curves = _timed_by_the_lips(sentences, lang, guess), []
        for stream in HAND_STREAMS:
            cued = [CuedSentence.of(features, stream, phones, chart) for features, phones in timed]
            curves.append(shift_curve(cued, LEADS))
        guess = {s: round(peak_of(LEADS, c)) for s, c in zip(HAND_STREAMS, curves, strict=True)}
    return curves


def write_leads(directory: Path, measured: Measured) -> None:
    """Writes leads.json and leads.png."""
    from matplotlib.figure import Figure

    numbers = {cuer: {s: vars(lead) for s, lead in own.items()} for cuer, own in measured.items()}
    write_json(directory / "leads.json", numbers)
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    for stream, axes in zip(HAND_STREAMS, figure.subplots(1, 2), strict=True):
        for cuer, streams in measured.items():
            lead = streams[stream]
            label = f"{cuer}: {lead.peak} ms".replace("$", r"\$")
            [line] = axes.plot(lead.leads, lead.scores, label=label)
            axes.axvspan(*lead.interval, color=line.get_color(), alpha=0.25)
        axes.set(title=stream, xlabel="Lead (ms)", ylabel="Held-out frames right (%)")
        axes.legend()
    figure.savefig(directory / "leads.png", dpi=130)


def peak_of(places: Ints, scores: Floats) -> float:
    """The top of a parabola through the best score and its neighbours."""
    best = int(scores.argmax())
    near = slice(max(best - 2, 0), best + 3)
    curvature, slope, _ = np.polyfit(places[near] - places[best], scores[near], 2)
    step = places[1] - places[0]
    return float(
        places[best] + (np.clip(-slope / curvature / 2, -step, step) if curvature < 0 else 0)
    )


def _timed_by_the_lips(
    sentences: Labelled, lang: Lang, guess: Mapping[str, float]
) -> list[tuple[Features, list[Segment]]]:
    """All streams find the phones; then the lips alone settle the times, free of the guess.

    A phone's three states share one mixture and there are no derivatives, since a model of
    movement could explain the lips equally well with every boundary a little early or late.
    """
    shift, phones = Resync(guess), np.arange(len(lang.phones))
    shifted = MemoryDataset(
        {str(number): shift.apply(features) for number, (features, _) in enumerate(sentences)},
        {str(number): words for number, (_, words) in enumerate(sentences)},
    )
    topology = Topology(lang.phones, Tree.without_context(np.tile(phones[:, None], STATES)))
    training = Training(shifted, lang, 0, _ALL_STREAMS, start=topology)
    model, _ = baum_welch(training, Workers())
    lips_alone = {name: float(name not in HAND_STREAMS) for name in shifted.layout.names}
    training = replace(training, options=_LIPS_ALONE, start=model.with_weights(lips_alone))
    model, _ = baum_welch(training, Workers())
    timed = []
    for features, words in sentences:
        try:
            aligned = model.align(features, words, lang).phones
        except UtteranceError:
            continue
        half = features.frame_shift / 2  # a change of phone lies between two frames
        timed.append((features, [Segment(p.label, p.start - half, p.end - half) for p in aligned]))
    return timed
