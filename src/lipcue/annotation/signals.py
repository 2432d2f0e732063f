"""What the lips and the sound do during a sentence, in the terms of lang/articulation.py."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lipcue.core.arrays import Floats, plane
from lipcue.data.landmarks import FACE_SIDES, Landmarks
from lipcue.features.audio import SAMPLE_RATE, is_like_speech
from lipcue.features.timing import frame_times, interpolate

_LIPS_PERIOD, _SOUND_PERIOD = 0.02, 0.01
# Pairs of points: across the face, down the outer lips, down the inner, and across the mouth.
_SPANS = (*FACE_SIDES, 0, 17, 13, 14, 61, 291)
_STILL_LIPS = 0.003  # face widths
_WINDOW = 400  # samples
_VOICE, _SPEECH, _HISS = (60, 500), (300, 8000), (3000, 8000)  # Hz
_RANGE = 40.0  # decibels below the loud frames, at which speech ends


@dataclass(frozen=True)
class Signal:
    start: float  # the time of the first frame
    period: float
    values: Floats  # (frames, measures), in deviations from their mean in speech
    resting: Floats  # each frame's log score as a pause
    columns: slice  # of the table
    deviation: float  # of the values around the table's
    weight: float  # of a frame, since its neighbours say much the same


def lip_signal(landmarks: Landmarks, speech: tuple[float, float]) -> Signal | None:
    """`speech` is roughly when there is some. None if the lips are lost, or still."""
    points = plane(landmarks.face_points(_SPANS)[..., :2] * landmarks.size)
    seen = np.isfinite(points).all(axis=1)
    if seen.mean() < 0.5 or seen.sum() < 2:
        return None
    face, outer, inner, width = np.abs(points[seen, 1::2] - points[seen, ::2]).T
    times = frame_times(landmarks.times[0], landmarks.times[-1], _LIPS_PERIOD)
    measures = np.column_stack([(outer + inner) / 2, width]) / np.median(face)
    values = interpolate(landmarks.times[seen], measures, times)
    speaking = values[(speech[0] <= times) & (times <= speech[1])]
    if len(speaking) < 2 or speaking[:, 0].std() < _STILL_LIPS:
        return None
    values = (values - speaking.mean(axis=0)) / (speaking.std(axis=0) + 1e-6)
    # Lips may rest in any pose, so a pause is told by their stillness.
    speeds = np.abs(np.gradient(values, _LIPS_PERIOD, axis=0)).sum(axis=1)
    resting = -0.6 - 0.25 * speeds
    return Signal(times[0], _LIPS_PERIOD, values, resting, slice(0, 2), 0.7, 0.3)


def sound_signal(samples: Floats, start: float, end: float) -> Signal | None:
    """Of a part of the samples. None if that is silent, or steady."""
    hop = round(_SOUND_PERIOD * SAMPLE_RATE)
    first = max(round(start * SAMPLE_RATE), 0)
    part = samples[first : round(end * SAMPLE_RATE)]
    if len(part) < 4 * _WINDOW or not is_like_speech(part):
        return None
    frames = sliding_window_view(part, _WINDOW)[::hop]
    power = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))) ** 2
    hertz = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE)
    voice, speech, hiss = (
        10 * np.log10(power[:, (low <= hertz) & (hertz < high)].sum(axis=1) + 1e-10)
        for low, high in (_VOICE, _SPEECH, _HISS)
    )
    level = np.maximum(voice, speech)
    quiet, loud = np.percentile(level, [3, 95])
    threshold = max(quiet + (loud - quiet) / 4, loud - _RANGE)
    values = np.column_stack([speech, voice, hiss - voice])
    speaking = values[level > threshold]
    values = (values - speaking.mean(axis=0)) / (speaking.std(axis=0) + 1e-6)
    resting = -1.5 - 0.5 * (level - threshold).clip(0, 24)
    middle = (first + _WINDOW / 2) / SAMPLE_RATE
    return Signal(middle, _SOUND_PERIOD, values.clip(-2.5, 3), resting, slice(2, 5), 0.6, 0.25)
