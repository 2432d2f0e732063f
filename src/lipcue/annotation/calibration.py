"""Calibrates a cue reader's confidence on labelled recordings that it was not trained on."""

import logging
from dataclasses import replace

import numpy as np

from lipcue.annotation.confidence import fit_confidence_weights, predict_confidences
from lipcue.annotation.measuring import AnnotationSettings, annotate_dataset
from lipcue.core import storage
from lipcue.core.errors import LipcueError, fault
from lipcue.data.datadir import DataDir
from lipcue.jobs.workers import Workers
from lipcue.lang.lang import Lang

log = logging.getLogger(__name__)
_MIN_CUE_COUNT = 200


def write_calibrated_reader(
    workers: Workers, data: DataDir, lang: Lang, settings: AnnotationSettings
) -> None:
    """Write the networks of `settings.reader` with confidence weights fitted on `data`."""
    utterances = annotate_dataset(workers, data, lang, replace(settings, ignore_sound=True))
    examples = [
        (syllable.seen.confidence_features, not syllable.mismatch)
        for _, syllables in sorted(utterances.items())
        for syllable in syllables
        if syllable.seen
    ]
    if len(examples) < _MIN_CUE_COUNT:
        message = f"{len(examples)} cues were detected, and calibration needs {_MIN_CUE_COUNT}"
        raise LipcueError(fault(data, None, message, "add recordings"))
    features = np.array([cue_features for cue_features, _ in examples])
    is_right = [outcome for _, outcome in examples]
    weights = fit_confidence_weights(features, is_right)

    from lipcue.annotation.reader import READER_FILE, CueReader  # after the jobs were forked

    reader = replace(CueReader.read(settings.reader), confidence_weights=weights)
    storage.save(workers.work / READER_FILE, reader)
    log.info(
        "of the %d cues that were fitted, %.1f%% are right, at a mean confidence of %.1f%%",
        len(examples),
        100 * np.mean(is_right),
        100 * predict_confidences(weights, features).mean(),
    )
