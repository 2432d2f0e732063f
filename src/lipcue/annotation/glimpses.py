"""The cues that the networks agree on. Each may put a cue on another frame of its hold."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipcue.annotation.confidence import compute_confidence_features, predict_confidences
from lipcue.annotation.hand import Hand
from lipcue.annotation.names import PLACES, SHAPES, place_named
from lipcue.annotation.network import PERIOD
from lipcue.annotation.reader import CueReader
from lipcue.core.arrays import Floats
from lipcue.lang.chart import Cue, CueChart, place_of

_LONGEST_SLOT = 6  # frames
_USUAL_PACE, _SLOW_PACE = 0.33, 0.45  # seconds from one cue to the next
_MOST_HASTE = 4.0


class Glimpse(NamedTuple):
    cue: Cue
    time: float  # at some moment of its hold
    confidence: float
    confidence_features: tuple[float, ...]


def glimpses_of(reader: CueReader, hand: Hand, chart: CueChart) -> list[Glimpse]:
    """The cues of one sentence, among the chart's shapes and places.

    The networks know fluent cueing, so a slow sentence is read again, played faster.
    """
    glimpses = _read(reader, hand, chart, haste=1.0)
    times = [each.time for each in glimpses]
    if len(times) > 2 and (pace := float(np.median(np.diff(times)))) > _SLOW_PACE:
        return _read(reader, hand, chart, min(pace / _USUAL_PACE, _MOST_HASTE))
    return glimpses


def _read(reader: CueReader, hand: Hand, chart: CueChart, haste: float) -> list[Glimpse]:
    period = PERIOD * haste
    names = {place_named(position): place_of(position) for position in chart.positions}
    cues = [Cue(shape, names.get(place, "")) for shape in SHAPES for place in PLACES]
    hand = hand.at(np.arange(hand.times[0], hand.times[-1] + period / 2, period))
    probabilities = reader.compute_probabilities(hand, chart)
    visible_probabilities = probabilities.cues * (hand.visible > 0)[:, None]
    # CTC may hold one cue over several frames, so only an increase counts as a new cue.
    onsets = np.diff(visible_probabilities, axis=1, prepend=0).clip(min=0).mean(axis=0)
    detections, cue_probabilities, shape_probabilities = [], [], []
    for slot in _slots(onsets):
        counts = onsets[slot].sum(axis=0)
        cue_index = int(counts.argmax())
        weights = onsets[slot, cue_index]
        detections.append((cues[cue_index], float(np.average(hand.times[slot], weights=weights))))
        cue_probabilities.append(counts[cue_index] / max(counts.sum(), 1))
        frame_shapes = probabilities.shapes[slot, cue_index // len(PLACES)]
        shape_probabilities.append(float(np.average(frame_shapes, weights=weights)))
    if not detections:
        return []
    features = compute_confidence_features(cue_probabilities, shape_probabilities)
    confidences = predict_confidences(reader.confidence_weights, features).tolist()
    return [
        Glimpse(*detection, confidence, tuple(row))
        for detection, confidence, row in zip(
            detections, confidences, features.tolist(), strict=True
        )
    ]


def _slots(onsets: Floats) -> list[slice]:
    """The runs of frames, of one cue each, that give the fewest errors to be expected."""
    padded = np.pad(onsets, ((_LONGEST_SLOT - 1, 0), (0, 0)))
    # For each last frame and each length: how many times each cue is expected there.
    counts = sliding_window_view(padded, _LONGEST_SLOT, axis=0)[..., ::-1].cumsum(axis=2)
    # Naming a cue there saves a deletion if there is one, and a substitution if it is right.
    gains = counts.max(axis=1).clip(max=1) + counts.sum(axis=1).clip(max=1) - 1
    totals, lengths = [0.0], [0]
    for stop, own in enumerate(gains.tolist(), 1):
        ways = ((totals[stop - n] + gain, n) for n, gain in enumerate(own[:stop], 1))
        total, length = max((totals[-1], 0), *ways)
        totals.append(total)
        lengths.append(length)
    slots, stop = [], len(onsets)
    while stop:
        if lengths[stop]:
            slots.append(slice(stop - lengths[stop], stop))
        stop -= lengths[stop] or 1
    return slots[::-1]
