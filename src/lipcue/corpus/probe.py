"""A quick look at each recording: whether it can be read, and shows a face and any hand."""

from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np

from lipcue.core.errors import UtteranceError, fault, one_file
from lipcue.core.parallel import progress
from lipcue.corpus.corpus import Corpus
from lipcue.corpus.folder import Recording
from lipcue.corpus.pairing import Fault
from lipcue.data.frame_rate import FrameRateError
from lipcue.data.frames import TICK
from lipcue.data.landmarks import Landmarks, landmark_blocks, warn_if_untimed
from lipcue.data.recordings import RecordingOptions, joined_within
from lipcue.data.streams import LONGEST_UTTERANCE, too_long_for
from lipcue.jobs.workers import Job, Workers

_PROBED_FPS = 3  # of a video; a landmark file is read whole
_POOR = 0.7  # share of the frames
_SHORTEST_PHONE = 0.04  # seconds, on average: over twice the rate of fast speech
# So few rate mismatches are outliers. They are skipped later, and do not stop the import.
_MAX_RATE_OUTLIER_FRACTION = 0.05


def probe(workers: Workers, corpus: Corpus, recording_options: RecordingOptions) -> list[str]:
    """Adds to the corpus's faults and its sounds. Returns the cautions that are no faults."""
    recordings, cautions = list(corpus.entries), []
    if not recording_options.untimed.source_fps:
        warn_if_untimed((recording.path for recording in recordings), recording_options.untimed)
    cases = [(recording, corpus.transcribed.fewest_phones(recording)) for recording in recordings]
    arguments = {
        "cases": cases,
        "recording_options": recording_options.with_default_image_fps(
            recording.path for recording in recordings
        ),
        "is_cued": corpus.is_cued,
    }
    parts = workers.jobs("check", workers.job_count(len(cases)), _probe_job, (), **arguments)
    findings = [finding for part in parts for finding in part]
    mismatch_count = sum(is_rate_mismatch for *_, is_rate_mismatch in findings)
    are_outliers = mismatch_count <= _MAX_RATE_OUTLIER_FRACTION * len(findings)
    is_voiced = {}
    for recording, finding in zip(recordings, findings, strict=True):
        is_fault, message, has_voice, is_rate_mismatch = finding
        if is_fault and not (is_rate_mismatch and are_outliers):
            corpus.faults.append(Fault(message, [recording]))
            continue
        is_voiced[recording] = has_voice
        if message:
            cautions.append(message)
    if all(is_voiced.values()) and not corpus.sounds:
        corpus.sounds |= {each: each.soundtrack for each in recordings if each.soundtrack}
    elif any(is_voiced.values()) and not corpus.sounds:
        silent = min(recording.path for recording in is_voiced if not is_voiced[recording])
        problem = "no voice is heard in it, so no recording's sound is used"
        cautions.append(fault(silent, None, problem, "leave it out, or give --audio-dir"))
    return cautions


def _probe_job(
    job: Job,
    cases: list[tuple[Recording, int]],
    recording_options: RecordingOptions,
    is_cued: bool,
) -> list[tuple[bool, str, bool, bool]]:
    """Return (is_fault, message, has_voice, is_rate_mismatch) for each of this job's `cases`."""
    findings = []
    for recording, phones in progress(job.share(cases), f"check.{job.number}"):
        try:
            with one_file(recording.path):
                caution = _caution(recording, phones, recording_options, is_cued)
                findings.append((False, caution, _is_voiced(recording.soundtrack), False))
        except UtteranceError as error:
            findings.append((True, str(error), False, isinstance(error, FrameRateError)))
    return findings


def _caution(
    recording: Recording, phones: int, recording_options: RecordingOptions, is_cued: bool
) -> str:
    path = recording.path
    if recording.is_video:
        found = _sample(path, recording_options, is_cued)
    else:
        found = joined_within(
            path,
            landmark_blocks(
                path,
                recording_options.untimed,
                hand_side=recording_options.hand_side,
                needs_cue_points=is_cued,
            ),
            LONGEST_UTTERANCE,
        )
    seen = np.flatnonzero(found.hand_seen)
    cueing = found[seen[0] : seen[-1] + 1] if len(seen) else found
    rates = [(cueing.face_seen.mean(), "face"), (cueing.hand_seen.mean(), "hand")]
    rate, part = min(rates) if is_cued else rates[0]
    seconds = np.ptp(found.times) + recording.is_video / _PROBED_FPS
    if not rate:
        raise UtteranceError(fault(path, None, f"no {part} was found", "check the view and light"))
    problem = too_long_for(float(np.ptp(cueing.times)), phones) if phones else ""
    if seconds < phones * _SHORTEST_PHONE:
        problem = f"{seconds:.1f} s is too short for {phones} phones"
    if problem:
        raise UtteranceError(fault(path, None, problem, "check that it fits its transcript"))
    problem = f"poor detection: the {part} is seen in {rate:.0%} of the frames"
    return fault(path, None, problem, "check the framing and the light") if rate < _POOR else ""


def _is_voiced(video: Path | None) -> bool:
    if not video:
        return False
    from lipcue.features.audio import has_sound, is_like_speech, read_sound

    with suppress(UtteranceError):  # damaged sound need not cost the pictures
        return has_sound(video) and is_like_speech(read_sound(video))
    return False


def _sample(video: Path, recording_options: RecordingOptions, is_cued: bool) -> Landmarks:
    from lipcue.video.reader import read_frames
    from lipcue.video.tracker import TrackerOptions, track_frames

    frames = read_frames(
        video,
        recording_options.image_fps,
        LONGEST_UTTERANCE,
        source_fps=recording_options.untimed.source_fps,
    )
    periods = groupby(frames, lambda frame: int(frame.time * _PROBED_FPS + TICK))
    options = TrackerOptions(
        face_only=not is_cued,
        hand_side=recording_options.hand_side or "auto",
        person=recording_options.person,
    )
    return Landmarks.join(track_frames((next(each) for _, each in periods), options))
