"""Makes a data directory from HTK parameter files and an MLF."""

import logging
from collections.abc import Mapping
from pathlib import Path

from lipcue.core.errors import fault, one_file, raise_faults
from lipcue.core.files import write_lines
from lipcue.data.ctm import ctm_lines
from lipcue.data.datadir import DataDir, write_tables
from lipcue.data.htk import read_script
from lipcue.data.mlf import read_mlf
from lipcue.data.silences import SILENCE_NAME, with_one_silence
from lipcue.data.streams import Features
from lipcue.data.tables import read_table
from lipcue.data.validate import require_readable
from lipcue.interop.exchange import as_streams, write_imported
from lipcue.jobs.stage import Stage

log = logging.getLogger(__name__)


def import_htk(
    stage: Stage,
    script: Path,
    mlf: Path | None,
    streams: Mapping[str, int] | None,
    speakers: Path | None,
    silences: tuple[str, ...],
) -> None:
    entries = read_script(script)
    stage.depends_on(*{entry.file for entry in entries.values()})
    labels = {k: with_one_silence(v, silences) for k, v in read_mlf(mlf).items()} if mlf else {}
    speaker_of = read_table(speakers) if speakers else dict.fromkeys(entries, "speaker")
    raise_faults(
        [
            fault(path, None, f"nothing for {stem}", f"add it, or remove it from {script}")
            for path, table in ((mlf, labels), (speakers, speaker_of))
            for stem in entries
            if path and stem not in table
        ]
    )
    # Kaldi needs the ids to sort as their speakers do.
    in_order = [speaker_of[stem] for stem in sorted(entries)]
    prefixed = in_order != sorted(in_order)
    stems = {f"{speaker_of[stem]}-{stem}" if prefixed else stem: stem for stem in entries}
    labelled = {key: labels[stem] for key, stem in sorted(stems.items()) if mlf}
    tables = {
        "utt2spk": {key: speaker_of[stem] for key, stem in stems.items()},
        "text": {
            k: " ".join(s.label for s in v if s.label != SILENCE_NAME) for k, v in labelled.items()
        },
    }
    write_tables(stage.scratch, tables)
    require_readable(stage.scratch)
    if labelled and all(0 <= s.start <= s.end for own in labelled.values() for s in own):
        lines = (line for key, own in labelled.items() for line in ctm_lines(key, own))
        write_lines(stage.work / "phones.ctm", lines)

    with_deltas = set[bool]()

    def features_of(key: str) -> Features:
        with one_file(entries[stems[key]].file):
            parameters = entries[stems[key]].read()
        with_deltas.add(parameters.has_deltas)
        return as_streams(parameters.frames, streams, parameters.frame_shift, 0.0)

    write_imported(stage, DataDir(stage.scratch), features_of)
    if True in with_deltas:
        log.info("these features hold their own derivatives, so train with --deltas 0")
