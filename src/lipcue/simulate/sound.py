"""Sound for the simulated cuer. It is not speech: each phone only has a timbre of its own."""

import zlib
from collections.abc import Collection, Iterable

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.data.ctm import Segment
from lipcue.features.audio import SAMPLE_RATE

_FORMANT_RANGES = np.array([(250, 900), (900, 2400), (2400, 6000)])  # Hz
_BANDWIDTHS = np.array([60, 110, 250])
_FADE = SAMPLE_RATE // 200  # samples on each side of a boundary
_LOUDNESS, _ROOM_NOISE = 0.08, 0.002


def synthesise(
    phones: Iterable[Segment], voiced: Collection[str], seconds: float, rng: np.random.Generator
) -> Floats:
    """Returns samples from -1 to 1. Whatever `phones` leave uncovered is silence."""
    length = round(seconds * SAMPLE_RATE)
    samples = _ROOM_NOISE * rng.standard_normal(length)
    pitch = rng.uniform(110, 220) * np.linspace(1.1, 0.9, length)
    pulses = np.diff(np.floor(np.cumsum(pitch) / SAMPLE_RATE), prepend=0)
    for phone in phones:
        start = max(round(phone.start * SAMPLE_RATE) - _FADE, 0)
        end = min(round(phone.end * SAMPLE_RATE) + _FADE, length)
        source = 0.01 * rng.standard_normal(end - start) + pulses[start:end] * (
            phone.label in voiced
        )
        frequencies = np.fft.rfftfreq(len(source), 1 / SAMPLE_RATE)[:, None]
        formants = _formants(phone.label) * rng.normal(1, 0.02, 3)
        envelope = (1 / (1 + ((frequencies - formants) / _BANDWIDTHS) ** 2)).sum(axis=1)
        sound = np.fft.irfft(np.fft.rfft(source) * envelope, len(source))
        from_edge = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1])
        fade = np.minimum(from_edge / (2 * _FADE), 1)
        samples[start:end] += sound * fade * _LOUDNESS * rng.uniform(0.7, 1.3) / sound.std()
    return samples.clip(-1, 1)


def _formants(phone: str) -> Floats:
    return np.asarray(np.random.default_rng(zlib.crc32(phone.encode())).uniform(*_FORMANT_RANGES.T))
