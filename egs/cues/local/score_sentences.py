"""Annotate recordings with their sentences in words, as `annotate --text` does, into words.json.

It gives the percentage of schwas that are marked as mismatches, and the cues' mean confidence.
"""

import logging
from pathlib import Path
from typing import Annotated

import numpy as np

from lipcue import Annotator, CorpusOptions, LipcueError, RecordingOptions
from lipcue.cli import run_script
from lipcue.core.files import write_json
from lipcue.data.datadir import DataDir
from lipcue.jobs.stage import Stage

log = logging.getLogger("lipcue")


def run(
    reader: Annotated[Path, "from steps/calibrate_cue_reader.sh"],
    data: Annotated[Path, "data directory whose `text` has French sentences"],
    stage: Annotated[Stage, "OUT", "directory to write"],
    *,
    recording_options: RecordingOptions,
) -> None:
    options = CorpusOptions(spelling="french", brackets="keep")
    annotator = Annotator(options, recording_options, reader=reader, misfit="keep")
    dataset, syllables, sentence_count = DataDir(data), [], 0
    for utterance_id, sentence in dataset.table("text").items():
        try:
            recording = dataset.recording("landmarks.scp", utterance_id)
            syllables += annotator.annotate(recording, sentence).syllables
            sentence_count += 1
        except LipcueError as error:
            log.warning("skipped %s: %s", utterance_id, error)
    schwas = [syllable for syllable in syllables if "ə" in syllable.phones]
    detected = [syllable for syllable in syllables if syllable.seen]
    metrics = {
        "sentence_count": sentence_count,
        "skipped_count": len(dataset.utterances) - sentence_count,
        "schwa_count": len(schwas),
        "schwa_mismatch_count": sum(bool(syllable.mismatch) for syllable in schwas),
        "confidence": round(100 * np.mean([syllable.seen.confidence for syllable in detected]), 1),
        "right": round(100 * np.mean([not syllable.mismatch for syllable in detected]), 1),
    }
    write_json(stage.work / "words.json", metrics)


if __name__ == "__main__":
    run_script()
