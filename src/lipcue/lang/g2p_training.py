"""Trains a G2P model: aligns letters with phones, then fits n-grams and a network to them."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, compress

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.compiled import kernel
from lipcue.lang.g2p import G2pModel, Graphone
from lipcue.lang.kneser_ney import estimate
from lipcue.lang.lexicon import Phones
from lipcue.lang.ngram import END, END_ID, START

Alignment = list[Graphone]
_EM_ITERATION_COUNT = 8
_MAX_PHONES_PER_LETTER = 2
_MIN_GRAPHONE_COUNT = 3  # rarer graphones are mostly errors in the dictionary
_NO_PHONE_ID = 0
_NGRAM_ORDER = 7
_MAX_NGRAM_COUNT = 250_000


def align_entries(entries: Sequence[tuple[str, Phones]]) -> list[Alignment]:
    """Align each (spelling, phones) entry, with P(phones | letter) estimated by EM.

    An entry with over `_MAX_PHONES_PER_LETTER` phones per letter gets an empty alignment.
    """
    letters = sorted({letter for spelling, _ in entries for letter in spelling})
    phone_set = ["", *sorted({phone for _, phones in entries for phone in phones})]
    letter_ids = {letter: index for index, letter in enumerate(letters)}
    phone_ids = {phone: index for index, phone in enumerate(phone_set)}
    packed_entries = (
        np.array([letter_ids[letter] for spelling, _ in entries for letter in spelling]),
        np.cumsum([0, *(len(spelling) for spelling, _ in entries)]),
        np.array([phone_ids[phone] for _, phones in entries for phone in phones]),
        np.cumsum([0, *(len(phones) for _, phones in entries)]),
    )
    probabilities = np.full((len(letters), len(phone_set), len(phone_set)), 0.01)
    probabilities[:, :, _NO_PHONE_ID] = 1  # most letters stand for at most one phone
    for _ in range(_EM_ITERATION_COUNT):
        counts, phone_counts = _run_forward_backward(*packed_entries, probabilities)
        probabilities = counts / np.maximum(counts.sum(axis=(1, 2), keepdims=True), 1)
    alignments = []
    remaining_counts = iter(phone_counts.tolist())
    for spelling, phones in entries:
        alignment, start = [], 0
        for letter, phone_count in zip(spelling, remaining_counts, strict=False):
            alignment.append(Graphone(letter, phones[start : start + phone_count]))
            start += phone_count
        alignments.append(alignment if start == len(phones) else [])
    return alignments


def train_g2p(
    alignments: Sequence[Alignment], sampling_weights: Sequence[float], step_count: int
) -> G2pModel:
    """Train both parts of a model, the network for `step_count` updates.

    Each sampling weight, from 0 to 1, is the probability that its alignment is counted in the
    n-grams, and its relative frequency in the network's batches.
    """
    from lipcue.lang.g2p_network_training import train_network

    is_sampled = np.random.default_rng(0).random(len(alignments)) < sampling_weights
    counts = Counter(chain.from_iterable(compress(alignments, is_sampled)))
    graphones = sorted(graphone for graphone in counts if counts[graphone] >= _MIN_GRAPHONE_COUNT)
    token_ids = {graphone: index for index, graphone in enumerate(graphones, END_ID + 1)}
    is_usable = [bool(aligned) and token_ids.keys() >= set(aligned) for aligned in alignments]
    sequence = [
        token_id
        for alignment in compress(alignments, is_sampled & is_usable)
        for token_id in [*map(token_ids.__getitem__, reversed(alignment)), END_ID]
    ]
    vocabulary = [START, END, *(graphone.token for graphone in graphones)]
    ngrams = estimate([np.array(sequence, np.int32)], vocabulary, _NGRAM_ORDER, _MAX_NGRAM_COUNT)
    usable_weights = list(compress(sampling_weights, is_usable))
    network = train_network(list(compress(alignments, is_usable)), usable_weights, step_count)
    return G2pModel(ngrams, network)


@kernel
def _run_forward_backward(
    all_letters: Ints, letter_offsets: Ints, all_phones: Ints, phone_offsets: Ints, table: Floats
) -> tuple[Floats, Ints]:
    """Return expected graphone counts, and each letter's phone count on the Viterbi path.

    `table` and the counts are indexed by letter, first phone and second phone. The letters of an
    entry that cannot be aligned have a phone count of 0.
    """
    counts = np.zeros(table.shape)
    phone_counts = np.zeros(len(all_letters), np.int64)
    for entry in range(len(letter_offsets) - 1):
        letters = all_letters[letter_offsets[entry] : letter_offsets[entry + 1]]
        phones = all_phones[phone_offsets[entry] : phone_offsets[entry + 1]]
        shape = (len(letters) + 1, len(phones) + 1)
        forward, backward, best = np.zeros(shape), np.zeros(shape), np.zeros(shape)
        best_lengths = np.zeros(shape, np.int64)
        forward[0, 0] = best[0, 0] = backward[-1, -1] = 1
        for row in range(len(letters)):
            for start in range(len(phones) + 1):
                for length in range(min(_MAX_PHONES_PER_LETTER, len(phones) - start) + 1):
                    first = phones[start] if length else _NO_PHONE_ID
                    second = phones[start + 1] if length > 1 else _NO_PHONE_ID
                    probability, end = table[letters[row], first, second], start + length
                    forward[row + 1, end] += forward[row, start] * probability
                    # The margin breaks ties, as between doubled letters, the same way each time.
                    if best[row, start] * probability > best[row + 1, end] * (1 + 1e-9):
                        best[row + 1, end] = best[row, start] * probability
                        best_lengths[row + 1, end] = length
        if not best[-1, -1]:
            continue
        path_end = len(phones)
        for row in range(len(letters) - 1, -1, -1):
            phone_counts[letter_offsets[entry] + row] = best_lengths[row + 1, path_end]
            path_end -= best_lengths[row + 1, path_end]
            for start in range(len(phones) + 1):
                for length in range(min(_MAX_PHONES_PER_LETTER, len(phones) - start) + 1):
                    first = phones[start] if length else _NO_PHONE_ID
                    second = phones[start + 1] if length > 1 else _NO_PHONE_ID
                    suffix = table[letters[row], first, second] * backward[row + 1, start + length]
                    backward[row, start] += suffix
                    posterior = forward[row, start] * suffix / forward[-1, -1]
                    counts[letters[row], first, second] += posterior
    return counts, phone_counts
