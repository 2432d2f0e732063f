"""A feed-forward network that scores the phones of each letter from the letters around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lipcue.core.arrays import Floats, Ints

WINDOW_OFFSETS = np.arange(-6, 9)  # in letters, from the one that is scored
_PADDING_ID = 0


def extract_windows(words: Sequence[str], letters: str) -> Ints:
    """Return one row of letter ids for each letter of `words`. Ids are 1 + indices in `letters`."""
    padding = [_PADDING_ID] * int(abs(WINDOW_OFFSETS).max())
    letter_ids = list(padding)
    for word in words:
        letter_ids += [letters.index(letter) + 1 for letter in word] + padding
    padded = np.array(letter_ids, np.int32)
    return np.asarray(padded[np.flatnonzero(padded)[:, None] + WINDOW_OFFSETS])


@dataclass(frozen=True, eq=False)
class G2pNetwork:
    """Its parameters are integers, so that its sums are exact with any BLAS library."""

    letters: str
    outputs: tuple[str, ...]  # the phones of each output unit, separated by spaces
    embeddings: Ints  # (letters + 1, dimension), int8
    weights: tuple[Ints, ...]  # (inputs, outputs) for each layer, int8
    biases: tuple[Ints, ...]
    output_scale: float  # converts an output to a log10 score

    @cached_property
    def _float_weights(self) -> list[Floats]:
        return [weights.astype(np.float64) for weights in self.weights]

    def compute_scores(self, word: str) -> Floats:
        """Return unnormalised log10 scores, with a row for each letter and a column per output."""
        embeddings = self.embeddings[extract_windows([word], self.letters)]
        values: Floats = embeddings.reshape(len(word), -1).astype(np.float64)
        for index, weights in enumerate(self._float_weights):
            values = (np.maximum(values, 0) if index else values) @ weights + self.biases[index]
        return np.asarray(values * self.output_scale)
