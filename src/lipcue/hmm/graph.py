"""The graph that training, alignment and decoding all run on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.registry import register
from lipcue.core.storage import are_indices, require

HUB, END = -1, -2  # in place of a unit, for states that take no frame


@register("graph")
@dataclass(frozen=True)
class Graph:
    """Paths run from the first state, a HUB, to the last, the END.

    Entering a state with a unit takes a frame. Each such state has an arc to itself, and the
    scorer, not the graph, says how likely staying is. No cycle passes through hubs alone.
    """

    units: Ints  # (states,)
    first: Ints  # state s has the arcs first[s] up to first[s + 1]
    targets: Ints  # (arcs,)
    weights: Floats  # log probabilities
    labels: Ints  # 0 for none

    def require_sound(self, unit_count: int, label_count: int) -> None:
        """The search checks no index, so a graph from a file must pass this first."""
        states, arcs = len(self.units), len(self.targets)
        require(
            states > 1
            and are_indices(self.units, END, unit_count, (states,))
            and are_indices(self.first, 0, arcs + 1, (states + 1,))
            and are_indices(self.targets, 0, states, (arcs,))
            and are_indices(self.labels, 0, label_count + 1, (arcs,))
            and (self.first[0], self.first[-1]) == (0, arcs)
            and (np.diff(self.first) >= 0).all()
            and self.units[0] == HUB
            and np.array_equal(np.flatnonzero(self.units == END), [states - 1]),
            "its arcs name states, units or words that it lacks",
        )
        are_weights = self.weights.shape == (arcs,) and self.weights.dtype == np.float32
        require(are_weights and (self.weights < np.inf).all(), "its weights are no numbers")
        is_hub = self.units == HUB
        between_hubs = np.flatnonzero(np.repeat(is_hub, np.diff(self.first)) & is_hub[self.targets])
        sources = np.searchsorted(self.first, between_hubs, "right") - 1
        targets = self.targets[between_hubs]
        while len(sources):  # drops the arcs that no other leads to, until only cycles are left
            is_entered = np.isin(sources, targets)
            require(not is_entered.all(), "it has a cycle that takes no frame")
            sources, targets = sources[is_entered], targets[is_entered]

    @classmethod
    def from_arcs(
        cls, units: Ints, sources: Ints, targets: Ints, weights: Floats, labels: Ints
    ) -> Self:
        """Adds the self-loops."""
        loops = np.flatnonzero(units >= 0).astype(np.int32)
        sources, nothing = np.concatenate([loops, sources], dtype=np.int32), np.zeros_like(loops)
        first = np.append(0, np.bincount(sources, minlength=len(units))).cumsum(dtype=np.int32)
        order = np.argsort(sources, kind="stable")
        return cls(
            units.astype(np.int32),
            first,
            np.concatenate([loops, targets], dtype=np.int32)[order],
            np.concatenate([nothing, weights], dtype=np.float32)[order],
            np.concatenate([nothing, labels], dtype=np.int32)[order],
        )
