"""Times one sentence's phones by its lips, and by its sound if that belongs to the pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lipcue.annotation.phone_times import PhoneTimes, Spoken, compute_correlation, phone_times
from lipcue.annotation.sentences import CuedSentence
from lipcue.annotation.signals import Signal, lip_signal, sound_signal
from lipcue.core.arrays import Floats
from lipcue.features.timing import interpolate

_MIN_LIP_CORRELATION = 0.45
_MIN_AUDIO_CORRELATION = 0.6
_SPREAD_AROUND_HAND_SECONDS = 0.13
_SPREAD_AROUND_AUDIO_SECONDS = 0.1
_TRAILING_SPEECH_SECONDS = 0.3
# Another take of the same sentence fits the transcript well, so synchrony is tested too. These
# limits were chosen on the second cuer's dev set, with its own sound and with other sentences'.
_MIN_MEDIAN_LEAD_SECONDS = -0.15
_MAX_MEDIAN_LEAD_SECONDS = 0.5
_MAX_MEDIAN_LEAD_DEVIATION_SECONDS = 0.15
_MIN_LIP_CORRELATION_AT_AUDIO_TIMES = 0.35
_LIP_OFFSETS_SECONDS = np.linspace(-0.2, 0.1, 16)


@dataclass(frozen=True)
class SentenceTimer:
    """Aligns `templates`, the transcript's phones at `phone_indices`, with one sentence."""

    sentence: CuedSentence
    phone_indices: range
    templates: Sequence[Spoken]
    targets: Floats  # each cue's target time at its syllable's last phone, and NaN elsewhere

    def time_by_audio(self, samples: Floats) -> PhoneTimes | None:
        """Return None unless `samples` fit the phones, in synchrony with the hand and the lips."""
        start, end = self.sentence.landmarks.times[[0, -1]]
        signal = sound_signal(samples, start, end + _TRAILING_SPEECH_SECONDS)
        times = self._align_signal(signal, self.targets, _SPREAD_AROUND_HAND_SECONDS)
        if times is None or times.fit < _MIN_AUDIO_CORRELATION:
            return None
        return times if self._matches_hand(times) and self._matches_lips(times) else None

    def time_by_lips(self, audio_times: PhoneTimes | None) -> PhoneTimes | None:
        """Return None unless the lips fit. They are anchored to the sound, or else to the hand."""
        if audio_times:
            times = self._align_signal(
                self._lips, audio_times.middles, _SPREAD_AROUND_AUDIO_SECONDS
            )
        else:
            times = self._align_signal(self._lips, self.targets, _SPREAD_AROUND_HAND_SECONDS)
        return times if times and times.fit >= _MIN_LIP_CORRELATION else None

    def has_face_at(self, time: float) -> bool:
        """Return whether the lips were tracked at `time`, and not interpolated."""
        landmarks = self.sentence.landmarks
        index = int(np.abs(landmarks.times - time).argmin())
        return bool(landmarks[index : index + 1].face_seen[0])

    @cached_property
    def _speech_span(self) -> tuple[float, float]:
        cues = self.sentence.cues
        return cues[0].target, cues[-1].target + _TRAILING_SPEECH_SECONDS

    @cached_property
    def _lips(self) -> Signal | None:
        return lip_signal(self.sentence.landmarks, self._speech_span)

    def _align_signal(
        self, signal: Signal | None, anchors: Floats, spread: float
    ) -> PhoneTimes | None:
        if signal is None:
            return None
        templates = [
            template._replace(expected=template.expected[signal.columns])
            for template in self.templates
        ]
        start, end = self._speech_span
        return phone_times(signal, templates, end - start, anchors, spread)

    def _matches_hand(self, audio_times: PhoneTimes) -> bool:
        """Return whether the hand's lead over `audio_times` is plausible and consistent."""
        leads = (audio_times.middles - self.targets)[np.isfinite(self.targets)]
        if not len(leads):
            return False
        median_lead = np.median(leads)
        return bool(
            _MIN_MEDIAN_LEAD_SECONDS <= median_lead <= _MAX_MEDIAN_LEAD_SECONDS
            and np.median(np.abs(leads - median_lead)) <= _MAX_MEDIAN_LEAD_DEVIATION_SECONDS
        )

    def _matches_lips(self, audio_times: PhoneTimes) -> bool:
        """Return whether the lips, if visible, show the phones at one offset from `audio_times`."""
        if (lips := self._lips) is None:
            return True
        frame_times = lips.start + lips.period * np.arange(len(lips.values))
        expected = np.array([template.expected[lips.columns] for template in self.templates])
        observations = (
            interpolate(frame_times, lips.values, audio_times.middles + offset)
            for offset in _LIP_OFFSETS_SECONDS
        )
        correlation = max(compute_correlation(observed, expected) for observed in observations)
        return correlation >= _MIN_LIP_CORRELATION_AT_AUDIO_TIMES
