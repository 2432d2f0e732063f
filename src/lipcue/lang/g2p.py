"""Grapheme-to-phoneme (G2P) conversion: a beam search over graphones.

A graphone is one letter and the zero to two phones that it stands for. Its score is the sum of a
joint-sequence n-gram model's, which reads a word from its last letter to its first, and a
network's. No step depends on the order of a floating-point sum, so the result is the same on every
machine.
"""

import lzma
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from lipcue.core import storage
from lipcue.core.arrays import Floats, Ints
from lipcue.core.compiled import kernel
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import write_bytes
from lipcue.lang.g2p_network import G2pNetwork
from lipcue.lang.lexicon import Phones
from lipcue.lang.ngram import END_ID, START_ID, Ngrams, Trie, look_up

_MAX_HYPOTHESIS_COUNT = 24
_NETWORK_WEIGHT = 1.5  # relative to the n-gram model


class Graphone(NamedTuple):
    letter: str
    phones: Phones

    @classmethod
    def from_token(cls, token: str) -> Self:
        letter, *phones = token.split(":")
        return cls(letter, tuple(phones))

    @property
    def token(self) -> str:
        """The graphone's name in the n-gram vocabulary, such as `x:k:s`."""
        return ":".join([self.letter, *self.phones])


@dataclass(frozen=True)
class G2pModel:
    ngrams: Ngrams  # over graphone tokens
    network: G2pNetwork

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            ngrams, network = storage.from_bytes(lzma.decompress(path.read_bytes()), path)
        except lzma.LZMAError as error:
            message = f"corrupt G2P model ({error})"
            raise LipcueError(fault(path, None, message, "reinstall lipcue")) from None
        return cls(ngrams, G2pNetwork(**network))

    def write(self, path: Path) -> None:
        write_bytes(path, lzma.compress(storage.to_bytes((self.ngrams, asdict(self.network)))))

    @cached_property
    def _graphones(self) -> list[Graphone]:
        return [Graphone.from_token(token) for token in self.ngrams.vocabulary]

    @cached_property
    def _token_ids_by_letter(self) -> dict[str, list[int]]:
        token_ids: dict[str, list[int]] = {}
        for token_id in range(END_ID + 1, self.ngrams.size):
            token_ids.setdefault(self._graphones[token_id].letter, []).append(token_id)
        return token_ids

    @cached_property
    def _output_ids(self) -> Ints:
        """The network's output unit for each token."""
        outputs = self.network.outputs
        return np.array([outputs.index(" ".join(phones)) for _, phones in self._graphones])

    def predict_pronunciations(self, word: str, beam: float = 0.0) -> dict[Phones, float]:
        """Return pronunciations of `word`, best first, with probabilities relative to the best.

        `beam` is the largest log10 distance from the best that is returned. The result is empty
        if `word` has a character outside `network.letters`, or no hypothesis has a phone.
        """
        candidates = [self._token_ids_by_letter.get(letter, []) for letter in reversed(word)]
        if not (candidates and all(candidates)):
            return {}
        offsets = np.cumsum([0, *map(len, candidates)])
        token_ids = np.fromiter(chain.from_iterable(candidates), np.int32)
        rows = np.repeat(np.arange(len(word))[::-1], np.diff(offsets))
        network_scores = self.network.compute_scores(word)[rows, self._output_ids[token_ids]]
        paths, scores = _search_graphones(
            self.ngrams.trie, token_ids, _NETWORK_WEIGHT * network_scores, offsets
        )
        pronunciations: dict[Phones, float] = {}
        best_score = -np.inf
        for path, score in zip(paths.tolist(), scores.tolist(), strict=True):
            if score < best_score - beam:
                break
            if phones := tuple(p for token_id in path for p in self._graphones[token_id].phones):
                best_score = max(best_score, score)
                pronunciations.setdefault(phones, round(10 ** (score - best_score), 3))
        return pronunciations


@kernel
def _search_graphones(
    trie: Trie, token_ids: Ints, token_scores: Floats, offsets: Ints
) -> tuple[Ints, Floats]:
    """Return the best graphone sequences, in spelling order, and their descending log10 scores.

    The candidates for the n-th letter from the end are `token_ids[offsets[n] : offsets[n + 1]]`.
    `token_scores` has a score for each candidate, which is added to the n-gram model's.
    """
    letter_count = len(offsets) - 1
    shape = (letter_count + 1, _MAX_HYPOTHESIS_COUNT)
    scores = np.zeros(shape)
    histories = np.full(shape, START_ID + 1)
    backpointers = np.zeros(shape, np.int64)
    tokens = np.zeros(shape, np.int64)
    active_count = 1
    for step in range(1, letter_count + 1):
        next_count = 0
        for parent in range(active_count):
            for candidate in range(offsets[step - 1], offsets[step]):
                token_id = token_ids[candidate]
                score, history = look_up(trie, histories[step - 1, parent], token_id)
                score += scores[step - 1, parent] + token_scores[candidate]
                if step == letter_count:
                    score += look_up(trie, history, END_ID)[0]
                if next_count < _MAX_HYPOTHESIS_COUNT:
                    next_count += 1
                elif score <= scores[step, -1]:
                    continue
                rank = next_count - 1
                while rank and scores[step, rank - 1] < score:  # insertion sort
                    scores[step, rank] = scores[step, rank - 1]
                    histories[step, rank] = histories[step, rank - 1]
                    backpointers[step, rank] = backpointers[step, rank - 1]
                    tokens[step, rank] = tokens[step, rank - 1]
                    rank -= 1
                scores[step, rank], histories[step, rank] = score, history
                backpointers[step, rank], tokens[step, rank] = parent, token_id
        active_count = next_count
    paths = np.zeros((active_count, letter_count), np.int64)
    for hypothesis in range(active_count):
        rank = hypothesis
        for step in range(letter_count, 0, -1):
            paths[hypothesis, letter_count - step] = tokens[step, rank]
            rank = backpointers[step, rank]
    return paths, scores[letter_count, :active_count]
