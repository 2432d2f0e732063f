"""A CTM's labels for the utterances of a data directory, in seconds of their recordings.

lipcue's CTMs count from the start of the recording. Kaldi's count from the start of the utterance:
of its segment, or of its features. The file does not say which, but where its times lie does.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lipcue.core.errors import LipcueError, fault
from lipcue.data.ctm import Segment, read_ctm
from lipcue.data.datadir import DataDir
from lipcue.data.dataset import Dataset
from lipcue.jobs.record import writer_of

Labels = dict[str, list[Segment]]
ALIGNED_STREAMS = "aligned_streams.txt"  # beside an alignment's CTMs: the streams that it read
_SLACK = 0.1  # seconds


def read_label_times(path: Path, data: Dataset) -> Labels:
    listed = read_ctm(path)
    labels = {key: listed[key] for key in data.utterances if key in listed}
    if not isinstance(data, DataDir):
        return labels
    if data.has("segments") and not labels:
        return _cut_from_recordings(listed, data)
    if (writer := writer_of(str(path))) and writer[0].tool == "lipcue align":
        return labels
    origins = _segment_starts(path, labels, data) if data.has("segments") else {}
    origins = _first_frames(labels, data) or origins
    return {key: _delayed(segments, origins.get(key, 0)) for key, segments in labels.items()}


def _cut_from_recordings(listed: Mapping[str, list[Segment]], data: DataDir) -> Labels:
    labels = {}
    for key in data.utterances:
        recording, start, end = data.segment(key)
        if own := [s for s in listed.get(recording, ()) if start <= (s.start + s.end) / 2 < end]:
            labels[key] = own
    return labels


def _segment_starts(path: Path, labels: Labels, data: DataDir) -> dict[str, float]:
    """Empty unless the times count from them."""
    spans = {key: data.segment(key)[1:] for key in labels if data.segment(key)[1] > _SLACK}
    in_recording = sum(_lie_within(labels[key], start, end) for key, (start, end) in spans.items())
    in_segment = sum(
        _lie_within(labels[key], 0, end - start) for key, (start, end) in spans.items()
    )
    if spans and in_recording == in_segment:
        problem = f"by {data.path / 'segments'}, it is unclear where its times count from"
        remedy = "begin each line with the recording's id, and count from the recording's start"
        raise LipcueError(fault(path, None, problem, remedy))
    return {key: start for key, (start, _) in spans.items()} if in_segment > in_recording else {}


def _first_frames(labels: Labels, data: DataDir) -> dict[str, float]:
    """Empty unless the labels run from zero for exactly as long as the features do."""
    if not (data.has("utt2offset") and data.has("utt2num_frames")):
        return {}
    period = data.layout.frame_shift
    for key, segments in labels.items():
        length = float(data.row("utt2num_frames", key).value) * period
        if abs(segments[0].start) > period / 2 or abs(segments[-1].end - length) > 3 * period:
            return {}
    return {key: float(data.row("utt2offset", key).value) for key in labels}


def _lie_within(segments: list[Segment], start: float, end: float) -> bool:
    return start - _SLACK <= segments[0].start and segments[-1].end <= end + _SLACK


def _delayed(segments: list[Segment], delay: float) -> list[Segment]:
    return [replace(each, start=each.start + delay, end=each.end + delay) for each in segments]
