"""A training sentence, as a sequence network needs to know it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Sentence:
    recording: int
    frames: int
    words: tuple[str, ...]


def fewest_scores(phones: Sequence[str]) -> int:
    """CTC needs a frame for each phone, and a blank between two that are the same."""
    return len(phones) + sum(first == second for first, second in pairwise(phones))
