"""Ties triphone states with a phonetic decision tree."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lipcue.core.arrays import Bools, Floats, Ints
from lipcue.core.compiled import kernel
from lipcue.hmm.alignment import Alignment
from lipcue.hmm.topology import STATES, Tree
from lipcue.lang.lang import SILENCE_ID, Lang


@dataclass(frozen=True)
class ContextStats:
    """One row for each state of each triphone that was seen."""

    contexts: Ints  # (rows, 4): left, right, phone, place in the phone's HMM
    sums: Floats  # (rows, 1 + 2 * dimensions): count, sums and sums of squares about `origin`
    origin: Floats

    @classmethod
    def gather(cls, utterances: Iterable[tuple[Floats, Alignment]]) -> Self:
        rows: dict[tuple[int, ...], int] = {}
        sums, origin = np.zeros((0, 0)), np.zeros(0)
        for observations, alignment in utterances:
            if not rows:
                origin = observations.mean(axis=0, dtype=np.float64)
                sums = np.zeros((0, 1 + 2 * len(origin)))
            columns = (*alignment.contexts(), alignment.phones, alignment.places)
            keys = zip(*(column.tolist() for column in columns), strict=True)
            index = np.array([rows.setdefault(key, len(rows)) for key in keys])
            if len(rows) > len(sums):
                sums = np.pad(sums, ((0, len(rows) * 5 // 4 - len(sums)), (0, 0)))
            _add_frames(sums, np.repeat(index, alignment.durations), observations - origin)
        return cls(np.array(list(rows)), sums[: len(rows)], origin)

    def pooled(self, groups: Ints, count: int) -> Floats:
        return _pool(self.sums, np.arange(len(groups)), groups.astype(np.int64), count)

    def moments(self, sums: Floats) -> tuple[Floats, Floats]:
        """The means and variances of pooled rows."""
        means, squares = np.split(sums[:, 1:] / np.maximum(sums[:, :1], 1), 2, axis=1)
        return means + self.origin, np.maximum(squares - means**2, 0)


def question_sets(lang: Lang, stats: ContextStats, streams: Sequence[slice]) -> Bools:
    """Returns (questions, phones): the lang's sets, each phone, and clusters in each stream."""
    size = len(lang.phones)
    sets = [
        [lang.phone_ids[p] for p in phones if p in lang.phone_ids] for phones in lang.questions()
    ]
    sets += [[phone] for phone in range(size)]
    phones, places = stats.contexts[:, 2], stats.contexts[:, 3]
    means, _ = stats.moments(stats.pooled(phones * STATES + places, size * STATES))
    means = (means / (means.std(axis=0) + 1e-12)).reshape(size, STATES, -1)
    for stream in streams:
        sets += _clusters(means[:, :, stream].reshape(size, -1))
    members = np.array([np.isin(np.arange(size), phones) for phones in sets])
    # A set and its complement ask the same; keep the one without silence.
    members = np.unique(members ^ members[:, [SILENCE_ID]], axis=0)
    return members[members.any(axis=1)]


def _clusters(points: Floats) -> Iterator[list[int]]:
    from scipy.cluster.hierarchy import linkage

    clusters = [[index] for index in range(len(points))]
    for first, second, *_ in linkage(points, "ward").astype(int):
        clusters.append(clusters[first] + clusters[second])
        yield clusters[-1]


def grow_tree(
    stats: ContextStats,
    questions: Bools,
    leaves: int,
    weights: Floats,
    floors: Floats,
    least_frames: float,
) -> Tree:
    """Always splits the leaf that gains most in likelihood, each dimension weighted as its stream.

    Silence is never split, and no leaf is left with under `least_frames`.
    """
    size = questions.shape[1]
    sides: list[int] = []
    asked: list[int] = []
    # Every place that holds a node: the roots, then two children for each split.
    places = [-1] * (size * STATES)
    waiting: list[tuple[float, int, int, int, Ints]] = []

    def consider(place: int, rows: Ints) -> None:
        gain, side, question = _best_split(
            stats.sums, stats.contexts, rows, questions, weights, floors, max(least_frames, 1.0)
        )
        if gain > 0:
            heapq.heappush(waiting, (-gain, place, side, question, rows))

    root_of = stats.contexts[:, 2] * STATES + stats.contexts[:, 3]
    for root in range((SILENCE_ID + 1) * STATES, len(places)):
        consider(root, np.flatnonzero(root_of == root))
    while waiting and size * STATES + len(sides) < leaves:
        _, place, side, question, rows = heapq.heappop(waiting)
        places[place] = len(sides)
        sides.append(side)
        asked.append(question)
        answers = questions[question, stats.contexts[rows, side]]
        for child_rows in (rows[~answers], rows[answers]):
            places.append(-1)
            consider(len(places) - 1, child_rows)

    nodes = np.array(places)
    nodes[nodes < 0] = ~np.arange((nodes < 0).sum())
    roots, children = np.split(nodes, [size * STATES])
    return Tree(
        roots.reshape(size, STATES), np.array(sides, int), questions[asked], children.reshape(-1, 2)
    )


@kernel
def _add_frames(sums: Floats, rows: Ints, frames: Floats) -> None:
    width = frames.shape[1]
    for frame, row in enumerate(rows):
        sums[row, 0] += 1
        for d in range(width):
            sums[row, 1 + d] += frames[frame, d]
            sums[row, 1 + width + d] += frames[frame, d] ** 2


@kernel
def _pool(sums: Floats, rows: Ints, groups: Ints, count: int) -> Floats:
    pooled = np.zeros((count, sums.shape[1]))
    for index, row in enumerate(rows):
        _add(pooled[groups[index]], sums[row])
    return pooled


@kernel
def _add(total: Floats, part: Floats) -> None:
    for column in range(len(total)):
        total[column] += part[column]


@kernel
def _best_split(
    sums: Floats,
    contexts: Ints,
    rows: Ints,
    questions: Bools,
    weights: Floats,
    floors: Floats,
    least_frames: float,
) -> tuple[float, int, int]:
    best, nothing = (0.0, 0, 0), np.zeros(sums.shape[1])
    whole, yes = _pool(sums, rows, np.zeros_like(rows), 1)[0], nothing.copy()
    if whole[0] < 2 * least_frames:
        return best
    unsplit = _likelihood(whole, nothing, weights, floors)
    for side in range(2):
        by_phone = _pool(sums, rows, contexts[rows, side], questions.shape[1])
        seen = np.flatnonzero(by_phone[:, 0])
        for question, members in enumerate(questions):
            frames = 0.0
            for phone in seen:
                frames += by_phone[phone, 0] * members[phone]
            if min(frames, whole[0] - frames) < least_frames:
                continue
            yes[:] = 0
            for phone in seen:
                if members[phone]:
                    _add(yes, by_phone[phone])
            gain = (
                _likelihood(yes, nothing, weights, floors)
                + _likelihood(whole, yes, weights, floors)
                - unsplit
            )
            if gain > best[0] + 1e-6:
                best = (gain, side, question)
    return best


@kernel
def _likelihood(sums: Floats, without: Floats, weights: Floats, floors: Floats) -> float:
    """Of the frames in `sums` and not in `without`, under one Gaussian, up to a constant."""
    count, width = sums[0] - without[0], len(weights)
    total, product, inverse = 0.0, 1.0, 1 / count
    for d in range(width):
        mean = (sums[1 + d] - without[1 + d]) * inverse
        variance = (sums[1 + width + d] - without[1 + width + d]) * inverse - mean * mean
        product *= max(variance, 0.0) / floors[d] + 1
        if d + 1 == width or weights[d + 1] != weights[d] or product > 1e200:  # logs are slow
            total, product = total + weights[d] * np.log(product), 1.0
    return float(-0.5 * count * total)
