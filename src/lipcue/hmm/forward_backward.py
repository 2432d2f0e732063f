"""Baum-Welch statistics: the forward-backward pass over transcripts' graphs, pruned by a beam."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.compiled import inner_kernel, kernel
from lipcue.hmm import simd
from lipcue.hmm.graph import Graph
from lipcue.hmm.likelihoods import PARTS, PackedMixtures, accumulate_unit, in_blocks, score_unit
from lipcue.hmm.simd import LANES

WIDEST_BEAM = 500.0  # probabilities are not kept as logs, and this nears the limit of a double
_NEGLIGIBLE = 1e-5  # of a frame


@dataclass(frozen=True)
class Batch:
    """Utterances and their graphs, end to end. Within a graph, numbers start from 0."""

    names: tuple[str, ...]
    frames: Ints  # (utterances,)
    starts: Ints  # (utterances + 1, 3): each one's first block, state and arc
    blocks: Floats
    states: Ints  # (states, 3): unit, first arc, the arc after the last
    targets: Ints
    probabilities: Floats

    @classmethod
    def of(cls, utterances: Sequence[tuple[str, Floats, Graph]]) -> Self:
        names, matrices, graphs = zip(*utterances, strict=True)
        blocks = [in_blocks(matrix) for matrix in matrices]
        sizes = [
            (len(b), len(g.units), len(g.targets)) for b, g in zip(blocks, graphs, strict=True)
        ]
        return cls(
            names,
            np.array([len(matrix) for matrix in matrices]),
            np.cumsum([(0, 0, 0), *sizes], axis=0),
            np.concatenate(blocks),
            np.concatenate([np.column_stack([g.units, g.first[:-1], g.first[1:]]) for g in graphs]),
            np.concatenate([graph.targets for graph in graphs]),
            np.exp(np.concatenate([graph.weights for graph in graphs]), dtype=np.float64),
        )


@dataclass
class Statistics:
    """Sums in PARTS of a frame. Those of different utterances add up exactly."""

    gaussians: Floats  # laid out as PackedMixtures.values
    transitions: Floats  # (units, 2): frames after which the state stayed, and all its frames
    log_likelihood: float = 0.0
    frames: int = 0
    failed: tuple[str, ...] = ()

    @classmethod
    def empty(cls, packed: PackedMixtures) -> Self:
        return cls(np.zeros(len(packed.values)), np.zeros((packed.first.shape[1] - 1, 2)))

    def __iadd__(self, other: Self) -> Self:
        self.gaussians += other.gaussians
        self.transitions += other.transitions
        self.log_likelihood += other.log_likelihood
        self.frames += other.frames
        self.failed += other.failed
        return self

    @property
    def occupancy(self) -> Floats:
        return self.transitions[:, 1] / PARTS

    @property
    def average_log_likelihood(self) -> float:
        return self.log_likelihood / PARTS / self.frames

    def add_batch(self, batch: Batch, packed: PackedMixtures, stay: Floats, beam: float) -> None:
        likelihoods = _accumulate_batch(
            batch.frames, batch.starts, batch.blocks, batch.states, batch.targets,
            batch.probabilities, packed, stay, min(float(beam), WIDEST_BEAM),
            self.gaussians, self.transitions,
        )  # fmt: skip
        fitted = np.isfinite(likelihoods)
        self.log_likelihood += float(np.rint(likelihoods[fitted] * PARTS).sum())
        self.frames += int(batch.frames[fitted].sum())
        self.failed += tuple(batch.names[index] for index in np.flatnonzero(~fitted))


@kernel
def _accumulate_batch(
    frames: Ints,
    starts: Ints,
    blocks: Floats,
    states: Ints,
    targets: Ints,
    probabilities: Floats,
    packed: PackedMixtures,
    stay: Floats,
    beam: float,
    sums: Floats,
    transitions: Floats,
) -> Floats:
    likelihoods = np.empty(len(frames))
    trellis = np.empty((64 * frames.max(), 2))
    for index in range(len(frames)):
        (block, state, arc), (block_stop, state_stop, arc_stop) = starts[index], starts[index + 1]
        own_blocks, own_states = blocks[block:block_stop], states[state:state_stop]
        own_targets = targets[arc:arc_stop]
        chances = _with_transitions(own_states, own_targets, probabilities[arc:arc_stop], stay)
        windows = np.empty((frames[index], 3), np.int64)
        width = beam
        needed: Ints = np.zeros(len(own_states), np.int64)
        while True:
            likelihoods[index] = _forward(
                own_blocks,
                own_states,
                own_targets,
                chances,
                packed,
                width,
                needed,
                windows,
                trellis,
            )
            if likelihoods[index] == np.inf:
                trellis = np.empty((4 * len(trellis), 2))
            elif likelihoods[index] > -np.inf:
                _backward(
                    own_blocks, own_states, own_targets, chances, packed, windows, trellis,
                    sums, transitions,
                )  # fmt: skip
                break
            elif needed.any():
                break
            else:  # try the widest beam, and drop the paths that cannot end in time
                width, needed = WIDEST_BEAM, _frames_needed(own_states, own_targets)
    return likelihoods


@kernel
def _with_transitions(states: Ints, targets: Ints, probabilities: Floats, stay: Floats) -> Floats:
    chances = probabilities.copy()
    for state in range(1, len(states) - 1):
        unit, first, stop = states[state]
        for arc in range(first, stop):
            chances[arc] *= stay[unit] if targets[arc] == state else 1 - stay[unit]
    return chances


@kernel
def _frames_needed(states: Ints, targets: Ints) -> Ints:
    """For each state, the fewest frames from entering it to the end."""
    needed = np.zeros(len(states), np.int64)
    for state in range(len(states) - 2, -1, -1):
        needed[state] = len(states)
        for arc in range(states[state, 1], states[state, 2]):
            needed[state] = min(needed[state], needed[targets[arc]] + 1)
    return needed


@kernel
def _forward(
    blocks: Floats,
    states: Ints,
    targets: Ints,
    chances: Floats,
    packed: PackedMixtures,
    beam: float,
    needed: Ints,
    windows: Ints,
    trellis: Floats,
) -> float:
    """Returns the log-likelihood; -inf if no path ends, and inf if the trellis is too small.

    Frame t's states are low up to high, with (low, high, offset) = windows[t]. State s has
    (alpha, emission) at trellis[offset + s], scaled so that a frame's alphas sum to 1.
    """
    frames, end = len(windows), len(states) - 1
    shares = np.empty((packed.largest, LANES), np.float32)
    scores = np.empty((packed.first.shape[1], LANES), np.float32)
    scored_block = np.full(len(scores), -1, np.int32)
    arriving = np.zeros(len(states))
    low, high = 1, _spread(states, targets, chances, 0, 1.0, arriving)
    log_likelihood, used, threshold = 0.0, 0, np.exp(-beam)
    for frame in range(frames):
        block, lane = frame // LANES, frame % LANES
        high, arriving[end] = min(high, end), 0
        if used + high - low > len(trellis):
            return np.inf
        offset, peak = used - low, -np.inf
        for state in range(low, high):
            if needed[state] > frames - frame:
                arriving[state] = 0
            elif arriving[state] > 0:
                unit = states[state, 0]
                if scored_block[unit] != block:
                    simd.store(scores, unit, score_unit(packed, blocks[block], unit, shares))
                    scored_block[unit] = block
                peak = max(peak, scores[unit, lane])
        mass = 0.0
        for state in range(low, high):
            emission = 0.0
            if arriving[state] > 0:
                emission = np.exp(max(scores[states[state, 0], lane] - peak, -700.0))
            alpha, arriving[state] = arriving[state] * emission, 0
            trellis[offset + state, 0], trellis[offset + state, 1] = alpha, emission
            mass += alpha
        if not mass > 0:
            return -np.inf
        log_likelihood += peak + np.log(mass)
        kept_low, kept_high, reached, inverse = high, low, 0, 1 / mass
        for state in range(low, high):
            alpha = trellis[offset + state, 0] * inverse
            if alpha < threshold:
                trellis[offset + state, 0] = trellis[offset + state, 1] = 0
                continue
            trellis[offset + state, 0] = alpha
            trellis[offset + state, 1] *= inverse
            kept_low, kept_high = min(kept_low, state), state + 1
            reached = max(reached, _spread(states, targets, chances, state, alpha, arriving))
        windows[frame, 0], windows[frame, 1], windows[frame, 2] = kept_low, kept_high, offset
        low, high, used = kept_low, reached, offset + kept_high
    return float(log_likelihood + np.log(arriving[end]))


@inner_kernel
def _spread(
    states: Ints, targets: Ints, chances: Floats, state: int, alpha: float, arriving: Floats
) -> int:
    """Returns the state after the furthest one reached."""
    reached = 0
    for arc in range(np.uint32(states[state, 1]), np.uint32(states[state, 2])):
        arriving[np.uint32(targets[arc])] += alpha * chances[arc]
        reached = max(reached, targets[arc] + 1)
    return reached


@kernel
def _backward(
    blocks: Floats,
    states: Ints,
    targets: Ints,
    chances: Floats,
    packed: PackedMixtures,
    windows: Ints,
    trellis: Floats,
    sums: Floats,
    transitions: Floats,
) -> None:
    shares = np.empty((packed.largest, LANES), np.float32)
    occupancy, stays = np.empty((len(transitions), LANES), np.float32), np.empty(len(transitions))
    met_in_block = np.full(len(transitions), -1, np.int32)
    met, met_count = np.empty(len(transitions), np.int32), 0
    # beta times emission in the frame after. A state reads only its own entry and later ones, so
    # the entries can be overwritten in rising order.
    onward = np.zeros(len(states))
    onward_low, onward_high, ending = len(states) - 1, len(states), 0.0
    low, high, offset = windows[-1]
    for state in range(low, high):
        for arc in range(states[state, 1], states[state, 2]):
            ending += trellis[offset + state, 0] * chances[arc] * (targets[arc] == onward_low)
    onward[-1] = 1 / ending
    for frame in range(len(windows) - 1, -1, -1):
        block, lane = frame // LANES, frame % LANES
        low, high, offset = windows[frame, 0], windows[frame, 1], windows[frame, 2]
        kept_low, kept_high = high, low
        for state in range(low, min(high, onward_high)):
            alpha, beta, loop = trellis[offset + state, 0], 0.0, np.uint32(states[state, 1])
            for arc in range(loop, np.uint32(states[state, 2])):
                beta += chances[arc] * onward[np.uint32(targets[arc])]
            staying = alpha * chances[loop] * onward[state]
            onward[state] = 0
            if alpha * beta < _NEGLIGIBLE:
                continue
            onward[state] = beta * trellis[offset + state, 1]
            kept_low, kept_high = min(kept_low, state), state + 1
            unit = states[state, 0]
            if met_in_block[unit] != block:
                met_in_block[unit], met[met_count], stays[unit] = block, unit, 0
                met_count += 1
                simd.store(occupancy, unit, simd.splat(0.0))
            occupancy[unit, lane] += alpha * beta
            stays[unit] += staying
        onward[max(high, onward_low) : onward_high] = 0
        onward_low, onward_high = kept_low, kept_high
        if lane == 0:
            for unit in met[:met_count]:
                own = simd.load(occupancy, unit)
                accumulate_unit(packed, blocks[block], unit, own, shares, sums)
                transitions[unit, 0] += np.rint(stays[unit] * PARTS)
                transitions[unit, 1] += np.rint(simd.total(own) * PARTS)
            met_count = 0
