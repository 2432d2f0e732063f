"""Alignments as Praat TextGrids, with tiers for the cues that the chart expects."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from lipcue.core.errors import LipcueError, fault, one_file
from lipcue.core.parallel import thread_map
from lipcue.data.ctm import Segment
from lipcue.data.datadir import DataDir
from lipcue.data.label_times import read_label_times
from lipcue.data.recordings import RecordingOptions
from lipcue.data.tables import name_from_id
from lipcue.data.textgrid import write_textgrid
from lipcue.features.chain import Chain
from lipcue.jobs.stage import Stage
from lipcue.lang.chart import Cue, CueChart

log = logging.getLogger(__name__)


def write_textgrids(
    stage: Stage,
    source: DataDir,
    chart: CueChart | None,
    ali: Path,
    shift: Mapping[str, float] | None,
    recording_options: RecordingOptions = RecordingOptions(),
) -> None:
    """One for each recording. `shift` gives the leads, in place of those of the data's chain."""
    data, chain = source.path, Chain.of(source)
    if shift and shift.keys() != set(Cue._fields):
        raise LipcueError("--shift names both leads, as in position=140,shape=60")
    if chart and not (shift or leads_in(chain, None) is not None):
        log.warning("no hand tiers: %s was not resynchronised; give the leads with --shift", data)
    phones, words = (read_label_times(ali / f"{name}.ctm", source) for name in ("phones", "words"))
    if chain:
        stage.depends_on(data / chain.front_end.table)
    recordings = defaultdict(list)
    for key in sorted(phones.keys() & source.utterances, key=source.segment):
        recordings[source.segment(key)[0]].append(key)
    if not recordings:
        raise LipcueError(fault(ali, None, f"it has no utterance of {data}", "align the same set"))
    ends = thread_map(
        lambda recording: _end_of(recording, source, chain, recording_options), recordings
    )
    for (recording, keys), end in zip(recordings.items(), ends, strict=True):
        tiers: dict[str, list[Segment]] = defaultdict(list)
        for key in keys:
            leads = shift or leads_in(chain, source.speaker(key))
            hand = cue_tiers(phones[key], chart, leads) if chart and leads is not None else {}
            for name, tier in ({"phones": phones[key], "words": words.get(key, [])} | hand).items():
                tiers[name] += tier
        write_textgrid(stage.work / f"{name_from_id(recording)}.TextGrid", tiers, end)


def _end_of(
    recording: str, data: DataDir, chain: Chain, recording_options: RecordingOptions
) -> float:
    """Zero where the recording cannot be found: the grid then ends with its last label."""
    with suppress(LipcueError):
        source = data.recording(chain.front_end.table, recording)
        with one_file(source):
            front_end = chain.front_end
            return front_end.duration(
                Path(source), front_end.complete_recording_options(recording_options)
            )
    return 0.0


def leads_in(chain: Chain, speaker: str | None) -> dict[str, float] | None:
    """By how many milliseconds the chain delayed each stream; None if it never did."""
    links = chain.links_named("resync")
    each = [link.speaker_leads.get(speaker or "", link.leads) for link in links]
    streams = {stream for leads in each for stream in leads}
    return {s: sum(leads.get(s, 0.0) for leads in each) for s in streams} if links else None


def cue_tiers(
    phones: Sequence[Segment], chart: CueChart, leads: Mapping[str, float]
) -> dict[str, list[Segment]]:
    """Each cue lasts for its consonant and vowel, and is made earlier by its stream's lead."""
    spans = chart.timed_syllables(phones)
    tiers = {}
    for stream in Cue._fields:
        lead = leads.get(stream, 0.0) / 1000
        tiers[f"hand {stream}s"] = [
            Segment(getattr(cue, stream), start - lead, end - lead) for cue, start, end in spans
        ]
    return tiers
