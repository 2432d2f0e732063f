"""Sound, from a file or a command, and its MFCCs. They serve only to find phone times."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import av
import kaldi_native_fbank
import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError, UtteranceError, fault
from lipcue.core.registry import register
from lipcue.data.recordings import Command, Recording, RecordingOptions, validate_duration
from lipcue.data.streams import LONGEST_RECORDING, Features
from lipcue.features.front_end import FrontEnd
from lipcue.video.container import Clock, audio_stream, open_recording

SAMPLE_RATE = 16000
_FULL_SCALE = 32768  # Kaldi's features assume 16-bit samples
_GAP = SAMPLE_RATE // 50  # timestamps may jitter by this many samples
_LEAST_RANGE = 15.0  # decibels
_NO_SOUND = "give the sound in wav.scp, or take phone times from an MLF or the visual model"


@register("mfcc_settings")
@dataclass(frozen=True)
class MfccSettings:
    """The rest are Kaldi's defaults."""

    cepstra: int = 13
    mel_bins: int = 23
    frame_length: float = 25.0  # milliseconds, as is the next
    frame_shift: float = 10.0
    dither: float = 1.0


@register("mfcc")
@dataclass(frozen=True)
class SoundFrontEnd(FrontEnd):
    table: ClassVar[str] = "wav.scp"
    settings: MfccSettings = MfccSettings()

    def extract(self, recording: Recording, given: RecordingOptions, longest: float) -> Features:
        if not isinstance(recording, Path | Command):
            raise LipcueError(f"this model reads sound, and was given {recording}; give it a file")
        if isinstance(recording, Path) and recording.is_dir():
            raise UtteranceError(fault(recording, None, "images have no sound", _NO_SOUND))
        return mfcc(read_sound(recording, longest), self.settings)


@register("soundtrack_mfcc")
@dataclass(frozen=True)
class SoundtrackFrontEnd(SoundFrontEnd):
    table: ClassVar[str] = "video.scp"

    def extract(self, recording: Recording, given: RecordingOptions, longest: float) -> Features:
        if isinstance(recording, Command):
            raise UtteranceError(f"`{recording}` is a command; only wav.scp may hold one")
        return super().extract(recording, given, longest)


def has_sound(video: Path) -> bool:
    if video.is_dir():
        return False
    with open_recording(video) as recording:
        return audio_stream(recording) is not None


def is_like_speech(samples: Floats) -> bool:
    """Its loudness rises and falls, as that of silence, hum or a room does not."""
    windows = samples[: len(samples) // _GAP * _GAP].reshape(-1, _GAP)
    quiet, loud = 10 * np.log10(np.percentile(windows.var(axis=1), [3, 95]) + 1e-9)
    return bool(loud - quiet >= _LEAST_RANGE)


def read_sound(source: Path | Command, longest: float = LONGEST_RECORDING) -> Floats:
    """Returns mono samples from -1 to 1."""
    if isinstance(source, Path):
        return _decode(source, longest)
    with tempfile.NamedTemporaryFile() as output:
        shell = ["bash", "-o", "pipefail", "-c", source.line.removesuffix("|")]
        done = subprocess.run(
            shell, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
        )
        if done.returncode:
            raise UtteranceError(
                f"`{source}` failed: {done.stderr.decode(errors='replace').strip()}"
            )
        try:
            return _decode(Path(output.name), longest)
        except UtteranceError as error:
            problem = str(error).removeprefix(f"{output.name}: ").partition(";")[0]
            raise UtteranceError(
                f"`{source}` gave no sound to use ({problem}); have it write WAV to its output"
            ) from None


def _decode(path: Path, longest: float) -> Floats:
    """Puts silence where timestamps skip, so that a video's sound keeps step with its pictures."""
    parts: list[Floats] = []
    with open_recording(path) as recording:
        resampler, length = av.AudioResampler("flt", "mono", SAMPLE_RATE), 0
        stream, clock = audio_stream(recording), Clock(recording)
        try:
            for block in recording.decode(stream) if stream else ():
                time = clock.time_of(block.time, length / SAMPLE_RATE, slack=0)
                validate_duration(path, time, longest)
                if (missing := round(time * SAMPLE_RATE) - length) > (_GAP if parts else 0):
                    parts.append(np.zeros(missing, np.float32))
                    length += missing
                for resampled in resampler.resample(block):
                    parts.append(resampled.to_ndarray()[0].astype(np.float32))
                    length += len(parts[-1])
            parts += [rest.to_ndarray()[0].astype(np.float32) for rest in resampler.resample(None)]
        except av.FFmpegError as error:
            problem = f"its sound is damaged ({error.strerror})"
            raise UtteranceError(fault(path, None, problem, "give another copy")) from None
    if length < _GAP:
        raise UtteranceError(fault(path, None, "no sound", _NO_SOUND))
    return np.concatenate(parts)


def mfcc(samples: Floats, chosen: MfccSettings = MfccSettings()) -> Features:
    """Kaldi's MFCCs, less their mean, as the stream `audio`.

    Each window is centred in its frame, so that a phone begins at the time of its first frame.
    """
    settings = kaldi_native_fbank.MfccOptions()
    settings.frame_opts.samp_freq = SAMPLE_RATE
    settings.num_ceps, settings.mel_opts.num_bins = chosen.cepstra, chosen.mel_bins
    settings.frame_opts.frame_length_ms = chosen.frame_length
    settings.frame_opts.frame_shift_ms = chosen.frame_shift
    settings.frame_opts.snip_edges = False
    settings.frame_opts.dither = 0  # its own is unseeded
    noise = np.random.default_rng(0).standard_normal(len(samples))
    dithered = samples * _FULL_SCALE + chosen.dither * noise
    computer = kaldi_native_fbank.OnlineMfcc(settings)
    for start in range(0, len(samples), SAMPLE_RATE):
        computer.accept_waveform(SAMPLE_RATE, dithered[start : start + SAMPLE_RATE].tolist())
    computer.input_finished()
    frames = np.array([computer.get_frame(t) for t in range(computer.num_frames_ready)], np.float32)
    return Features({"audio": frames - frames.mean(axis=0)}, chosen.frame_shift / 1000)
