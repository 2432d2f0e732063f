"""What a scorer's units are: the tied states of three-state HMMs, or CTC's labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from lipcue.core.arrays import Bools, Ints
from lipcue.core.registry import register
from lipcue.core.storage import are_indices, require
from lipcue.lang.lang import MOST_PHONES, SILENCE_ID

STATES = 3
BLANK = SILENCE_ID  # CTC has no unit for silence, and its blank takes that place
LEFT, RIGHT = 0, 1


@register("tree")
@dataclass(frozen=True)
class Tree:
    """A decision tree for each state of each phone. An entry below zero is a leaf: ~unit."""

    roots: Ints  # (phones, STATES)
    sides: Ints  # (nodes,) the neighbour that each node asks about
    questions: Bools  # (nodes, phones) whether the answer is yes
    children: Ints  # (nodes, 2) after no, and after yes

    def validate(self) -> None:
        phones, nodes = len(self.roots), len(self.sides)
        most_leaves = phones * STATES + nodes
        entries = np.concatenate([self.roots.ravel(), self.children.ravel()])
        require(
            are_indices(self.roots, -most_leaves, nodes, (phones, STATES))
            and are_indices(self.children, -most_leaves, nodes, (nodes, 2))
            and are_indices(self.sides, LEFT, RIGHT + 1, (nodes,))
            and (self.questions.shape, self.questions.dtype.kind) == ((nodes, phones), "b")
            and (np.bincount(entries[entries >= 0]) < 2).all(),  # so there is no way round a cycle
            "its tree is no tree",
        )

    @classmethod
    def without_context(cls, units: Ints) -> Self:
        nothing = np.zeros((0, 2), np.int32)
        return cls(~units, nothing[:, 0], np.zeros((0, len(units)), np.bool_), nothing)

    @classmethod
    def monophones(cls, phone_count: int) -> Self:
        return cls.without_context(np.arange(phone_count * STATES).reshape(-1, STATES))

    @property
    def unit_count(self) -> int:
        return ~int(self.children.min(initial=self.roots.min())) + 1

    def units(self, left: Ints, phone: Ints, right: Ints) -> Ints:
        """Returns (triphones, STATES). Every context reaches a leaf, whether seen or not."""
        nodes = self.roots[phone].ravel()
        neighbours = np.repeat(np.stack([left, right]), STATES, axis=1)
        asking = np.flatnonzero(nodes >= 0)
        while len(asking):
            node = nodes[asking]
            answer = self.questions[node, neighbours[self.sides[node], asking]]
            nodes[asking] = self.children[node, answer.astype(np.intp)]
            asking = asking[nodes[asking] >= 0]
        return ~nodes.reshape(-1, STATES)


@register("topology")
@dataclass(frozen=True)
class Topology:
    """Without a tree this is CTC: a unit for each phone, and the blank.

    Beyond the ends of an utterance, the neighbour is silence.
    """

    phones: tuple[str, ...]
    tree: Tree | None = None

    def validate(self) -> None:
        count = len(self.tree.roots) if self.tree else len(self.phones)
        require(count == len(self.phones) <= MOST_PHONES, "its tree is for other phones")

    @property
    def is_ctc(self) -> bool:
        return self.tree is None

    @property
    def unit_count(self) -> int:
        return self.tree.unit_count if self.tree else len(self.phones)

    @cached_property
    def has_context(self) -> Bools:
        """For each phone, whether its neighbours matter."""
        roots = self.tree.roots if self.tree else np.full((len(self.phones), 1), -1)
        return np.asarray(roots.max(axis=1) >= 0)

    @cached_property
    def table(self) -> Ints:
        """The units of every triphone: (left, phone, right, states)."""
        size = len(self.phones)
        if self.tree is None or not self.has_context.any():
            units = ~self.tree.roots if self.tree else np.arange(size)[:, None]
            return np.broadcast_to(units[None, :, None], (size, size, size, units.shape[1]))
        left, right = np.indices((size, size)).reshape(2, -1)
        by_phone = [
            self.tree.units(left, np.full_like(left, phone), right) for phone in range(size)
        ]
        return (
            np.stack(by_phone, axis=1, dtype=np.int32).reshape(size, size, size, -1).swapaxes(1, 2)
        )

    @cached_property
    def units_of_phones(self) -> list[Ints]:
        return [np.unique(self.table[:, phone]) for phone in range(len(self.phones))]

    def same_as(self, other: Self) -> bool:
        if self.phones != other.phones or self.tree is None or other.tree is None:
            return self.phones == other.phones and self.tree is other.tree
        return all(
            map(np.array_equal, vars(self.tree).values(), vars(other.tree).values(), strict=True)
        )
