"""The people whom a model knows, and how anyone else's features are moved to meet theirs.

Most of what sets a person apart is an offset: thinner lips, a hand held further out. Taking away a
recording's own mean removes it, but also some of what was said. So that is done only for strangers.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError
from lipcue.core.registry import register
from lipcue.core.storage import require
from lipcue.data.dataset import Dataset
from lipcue.data.streams import Features

_FEWEST_RECORDINGS, _MOST_RECORDINGS = 3, 120  # of one person
_OTHERS = ""  # the name under which those with too few recordings are pooled
_MOVEMENT = 0.2  # seconds over which it is measured
_FULL_LENGTH = 4.0  # seconds of movement; the mean of a shorter recording says less of the person
_MOST_AXES, _VARIANCE_FLOOR = 150, 0.03
_LEAST_REACH, _SPARE_REACH = 0.5, 1.3
_ACQUAINTANCE = (120, 1500)  # seconds of training data: barely known, and well known
_CENTRED = 0.5  # real recordings give about 1 or more; centred ones 0.3, even after a delay
_STRANGER = 1.6  # reaches, at which the recording's own mean has wholly taken over
_MIN_RECORDING_COUNT_FOR_SPREAD = 30
_OUTLIER_DISTANCE_RATIO = 3.0  # to the median distance among one speaker's recordings


class Placed(NamedTuple):
    features: Features  # as the model should read them
    strangeness: float  # from 0, for someone whom it was trained on, to 1
    novelty: float  # the same, but it is above 0 for someone of whom it has seen only a little
    seconds: float  # of movement in the recording


@register("people")
@dataclass(frozen=True, eq=False)
class People:
    names: tuple[str, ...]
    means: Floats  # (people, dimensions)
    homes: Floats  # where each mean lay in training
    deviations: Floats  # (dimensions,) of the frames around their recording's mean
    pace: float  # in deviations; a frame that moves less counts for less
    whitening: Floats  # (dimensions, axes): magnifies what speaking does not move, such as a build
    reach: float  # after it: how far a recording's mean strays from its person's
    seconds: tuple[float, ...]  # of each one's movement that the model was trained on
    are_centred: bool = False  # each recording's mean was taken away, so it tells nobody apart

    @classmethod
    def of(cls, data: Dataset, keys: list[str] | None = None, *, pooled: bool = False) -> Self:
        """Those of a dataset. If `pooled`, they are moved to one mean, for training as one."""
        by_person = _by_person(data, data.utterances if keys is None else keys)
        samples = _samples(data, by_person)
        everyone = [features for own in samples.values() for features in own]
        variances = np.mean([features.matrix().var(axis=0) for features in everyone], axis=0)
        deviations = np.sqrt(variances + 1e-4 * np.median(variances) + 1e-12)
        speeds = np.concatenate([_speeds(features, deviations) for features in everyone])
        pace = max(float(np.median(speeds)) / 2, 1e-6)
        whitening, means, distances, seconds = _whitening(everyone, deviations), [], [], []
        for name, own in samples.items():
            centres = [_centre(features, deviations, pace) for features in own]
            means.append(np.average([c.mean for c in centres], 0, [c.seconds for c in centres]))
            seconds.append(float(np.mean([c.seconds for c in centres])) * len(by_person[name]))
            distances += [centre.distances(means[-1], whitening) for centre in centres]
        reach = max(_SPARE_REACH * float(np.percentile(distances, 99)), _LEAST_REACH)
        stacked = np.array(means, np.float32)
        homes = np.broadcast_to(stacked.mean(axis=0), stacked.shape) if pooled else stacked
        return cls(
            names=tuple(samples),
            means=stacked,
            homes=homes,
            deviations=deviations,
            pace=pace,
            whitening=whitening,
            reach=reach,
            seconds=tuple(seconds),
            are_centred=_are_centred(everyone),
        )

    def validate(self) -> None:
        require(
            self.means.shape == self.homes.shape == (len(self.names), *self.deviations.shape)
            and self.whitening.shape[:-1] == self.deviations.shape
            and len(self.names) == len(self.seconds) > 0
            and min(self.pace, self.reach, float(self.deviations.min())) > 0
            and np.isfinite([self.means, self.homes]).all(),
            "its people's means do not fit together",
        )

    def known_in(self, data: Dataset) -> set[str]:
        """The speakers of a dataset who are these people: by name, and by a few recordings."""
        known = set()
        for name, own in _by_person(data, data.utterances).items():
            few = data.readable_features(own[:_FEWEST_RECORDINGS]) if name in self.names else ()
            if any(self.placed(features).strangeness == 0 for features in few):
                known.add(name)
        return known - {_OTHERS}

    def as_trained(self, features: Features, speaker: str) -> Features:
        """For training data, whose speaker is known."""
        name = speaker if speaker in self.names else _OTHERS
        if name not in self.names:
            return self.placed(features).features
        person = self.names.index(name)
        return _moved(features, self.homes[person] - self.means[person])

    def placed(self, features: Features) -> Placed:
        """By this recording alone. One that could be a known person's is moved as theirs were."""
        if sum(features.layout.widths) != len(self.deviations):
            raise LipcueError(
                f"the model's people were measured on other streams than {features.layout}"
            )
        centre = _centre(features, self.deviations, self.pace)
        distances = centre.distances(self.means, self.whitening)
        nearest = int(distances.argmin())
        strangeness = float(np.interp(distances[nearest] / self.reach, (1, _STRANGER), (0, 1)))
        mean = self.means[nearest] + strangeness * (centre.mean - self.means[nearest])
        moved = _moved(features, self.homes[nearest] - mean)
        seconds = self.seconds[nearest]
        # Stored models may list a speaker with no training data, who remains an unseen speaker.
        strangeness = strangeness if seconds else 1.0
        little_seen = float(np.interp(np.log1p(seconds), np.log(_ACQUAINTANCE), (1, 0)))
        return Placed(moved, strangeness, max(strangeness, little_seen), centre.seconds)

    def detect_other_speakers(self, recordings: Sequence[Features]) -> list[bool]:
        """Return whether each recording shows another speaker than most of `recordings` do.

        An outlier is `_OUTLIER_DISTANCE_RATIO` times further from the majority's mean than the
        majority's recordings are. Speakers are best separated if `self` was fitted on `recordings`.
        """
        if len(recordings) < _FEWEST_RECORDINGS:
            return [False] * len(recordings)
        centres = [_centre(features, self.deviations, self.pace) for features in recordings]
        means = np.array([centre.mean for centre in centres])
        sample = means[:: math.ceil(len(means) / _MOST_RECORDINGS)]
        pairwise = np.array([centre.distances(sample, self.whitening) for centre in centres])
        # The densest half belongs to one speaker, even if two speakers have equal counts.
        half_count = math.ceil(len(means) / 2)
        nearest_half = np.argsort(pairwise, axis=0)[:half_count]
        radii = np.take_along_axis(pairwise, nearest_half, axis=0)[-1]
        majority = nearest_half[:, radii.argmin()]
        majority_mean = means[majority].mean(axis=0)
        distances = np.array([c.distances(majority_mean, self.whitening) for c in centres])
        threshold = _OUTLIER_DISTANCE_RATIO * float(np.median(distances[majority]))
        return list(map(bool, distances > max(threshold, _LEAST_REACH)))

    def with_prior(self, prior: Self, recording_count: int) -> Self:
        """Return a copy that takes from `prior` what `recording_count` recordings cannot estimate.

        A few recordings understate how far a speaker's mean varies, so that the speaker's next
        recordings would be treated as an unseen speaker's.
        """
        if recording_count >= _MIN_RECORDING_COUNT_FOR_SPREAD:
            return self
        return replace(self, reach=max(self.reach, prior.reach), are_centred=prior.are_centred)


class _Centre(NamedTuple):
    mean: Floats
    seconds: float  # of movement

    def distances(self, means: Floats, whitening: Floats) -> Floats:
        squares = np.mean(((self.mean - means) @ whitening) ** 2, axis=-1)
        return np.asarray(np.sqrt(squares * min(self.seconds / _FULL_LENGTH, 1)))


def _whitening(recordings: list[Features], deviations: Floats) -> Floats:
    step = 1 + len(deviations) // _MOST_AXES  # of a picture, a sample of the pixels will do
    scaled = (features.matrix()[:, ::step] / deviations[::step] for features in recordings)
    covariance = np.mean([np.atleast_2d(np.cov(each.T, bias=True)) for each in scaled], axis=0)
    variances, axes = np.linalg.eigh(covariance)
    whitening = np.zeros((len(deviations), len(axes)), np.float32)
    whitening[::step] = axes / deviations[::step, None] / np.sqrt(variances + _VARIANCE_FLOOR)
    return whitening


def _centre(features: Features, deviations: Floats, pace: float) -> _Centre:
    """Rests count for little, so that a long pause does not make a stranger of anyone."""
    weights = np.clip(_speeds(features, deviations) / pace, 1e-3, 1) ** 2
    mean = np.average(features.matrix(), axis=0, weights=weights)
    return _Centre(mean, float(weights.sum()) * features.frame_shift)


def _are_centred(recordings: list[Features]) -> bool:
    """Left alone, a recording's mean varies at least as much as its first half strays from it.

    A test for a mean of zero would miss centring that a delay or a projection has followed.
    """
    means, strays = [], []
    for features in recordings:
        frames = features.matrix()
        means.append(frames.mean(axis=0))
        strays.append(np.array_split(frames, 2)[0].mean(axis=0) - means[-1])
    is_steady = np.std(means, axis=0) <= _CENTRED * np.std(strays, axis=0)
    return bool(is_steady.mean() > 0.5)


def _speeds(features: Features, deviations: Floats) -> Floats:
    frames, half = features.matrix(), max(1, round(_MOVEMENT / 2 / features.frame_shift))
    later, earlier = (
        frames.take(np.arange(len(frames)) + n, 0, mode="clip") for n in (half, -half)
    )
    return np.asarray(np.sqrt(np.mean(((later - earlier) / deviations) ** 2, axis=1)))


def _moved(features: Features, shift: Floats) -> Features:
    if not shift.any():
        return features
    return features.layout.split(features.matrix() + shift.astype(np.float32), features.offset)


def _by_person(data: Dataset, keys: list[str]) -> dict[str, list[str]]:
    by_speaker, by_person = defaultdict(list), defaultdict[str, list[str]](list)
    for key in keys:
        by_speaker[data.speaker(key)].append(key)
    for speaker, own in sorted(by_speaker.items()):
        by_person[speaker if len(own) >= _FEWEST_RECORDINGS else _OTHERS] += own
    return by_person


def _samples(data: Dataset, by_person: dict[str, list[str]]) -> dict[str, list[Features]]:
    most = max(_MOST_RECORDINGS // len(by_person), 10 * _FEWEST_RECORDINGS)
    spread = {name: own[:: 1 + (len(own) - 1) // most] for name, own in by_person.items()}
    samples = {name: list(data.readable_features(own)) for name, own in spread.items()}
    if not any(samples.values()):
        raise LipcueError(f"{data} has no usable utterance")
    return {name: own for name, own in samples.items() if own}
