"""The paper's Fig. 4: how well a hand stream tells the cue, against the lead that is assumed."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.streams import Features
from lipcue.lang.chart import CueChart

FOLDS = 4
_RIDGE = 0.02  # of the stream's variance


@dataclass(frozen=True)
class CuedSentence:
    frames: Floats  # one hand stream, not shifted
    times: Floats
    bounds: Floats  # of the phones
    classes: Ints  # during each phone, and before and after them all; -1 where there is no cue
    fold: int

    @classmethod
    def of(
        cls, features: Features, stream: str, phones: Sequence[Segment], chart: CueChart
    ) -> Self:
        names = list(chart.shapes if stream == "shape" else chart.positions)
        phones, cues = zip(*chart.timed(phones), strict=True)
        classes = [names.index(getattr(cue, stream)) if cue else -1 for cue in cues]
        bounds = np.array([*(phone.start for phone in phones), phones[-1].end])
        # By the text, so that repetitions of a sentence share a fold.
        text = " ".join(phone.label for phone, cue in zip(phones, cues, strict=True) if cue)
        fold = zlib.crc32(text.encode()) % FOLDS
        frames = features.streams[stream].copy()  # a view would keep the other streams alive
        return cls(frames, features.times, bounds, np.array([-1, *classes, -1]), fold)

    def labels(self, lead: float) -> Ints:
        """The cue that each frame shows, if the hand is `lead` ms ahead of the sound."""
        return self.classes[np.searchsorted(self.bounds, self.times + lead / 1000, "right")]


def shift_curve(sentences: Sequence[CuedSentence], leads: Iterable[float]) -> Floats:
    """Percent of the cued frames that one Gaussian per class gets right, in sentences held out."""
    frames = np.concatenate([sentence.frames for sentence in sentences], dtype=np.float64)
    frames = (frames - frames.mean(axis=0)) / (frames.std(axis=0) + 1e-12)
    folds = np.concatenate([np.full(len(s.frames), s.fold) for s in sentences])
    scores = []
    for lead in leads:
        labels = np.concatenate([sentence.labels(lead) for sentence in sentences])
        cued, right = labels >= 0, np.zeros(len(labels), int)
        if len(np.unique(folds[cued])) < 2:
            raise LipcueError("too few cued sentences to hold some out; check the chart and times")
        for fold in range(FOLDS):
            train, test = cued & (folds != fold), cued & (folds == fold)
            right[test] = _classify(frames[train], labels[train], frames[test]) == labels[test]
        scores.append(100 * right.sum() / cued.sum())
    return np.array(scores)


def _classify(train: Floats, labels: Ints, test: Floats) -> Ints:
    classes, scores = np.unique(labels), []
    for label in classes:
        own = train[labels == label]
        centred = own - (mean := own.mean(axis=0))
        root = np.linalg.cholesky(centred.T @ centred / len(own) + _RIDGE * np.eye(len(mean)))
        distances = (((test - mean) @ np.linalg.inv(root).T) ** 2).sum(axis=1)
        scores.append(np.log(len(own)) - np.log(root.diagonal()).sum() - distances / 2)
    return np.asarray(classes[np.argmax(scores, axis=0)])
