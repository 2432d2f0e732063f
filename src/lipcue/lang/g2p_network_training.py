"""Trains the network of a G2P model with torch, and quantises it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from lipcue.core.arrays import Ints
from lipcue.core.parallel import progress
from lipcue.lang.g2p import Graphone
from lipcue.lang.g2p_network import WINDOW_OFFSETS, G2pNetwork, extract_windows

_EMBEDDING_DIMENSION = 16
# Wider layers could produce sums above 2**53, which float64 does not hold exactly.
_HIDDEN_DIMENSIONS = (320, 192)
_BATCH_LETTER_COUNT = 512
_PEAK_LEARNING_RATE = 4e-3
_WEIGHT_DECAY = 0.1
_AMBIGUOUS_LETTERS = "aeiouyéèns"
_UNAMBIGUOUS_LETTER_WEIGHT = 0.3


def train_network(
    alignments: Sequence[Sequence[Graphone]], sampling_weights: Sequence[float], step_count: int
) -> G2pNetwork:
    """Train on letters drawn from `alignments`, in proportion to their `sampling_weights`."""
    graphones = [graphone for alignment in alignments for graphone in alignment]
    letters = "".join(sorted({graphone.letter for graphone in graphones}))
    outputs = sorted({graphone.phones for graphone in graphones})
    output_ids = {phones: index for index, phones in enumerate(outputs)}
    words = ["".join(graphone.letter for graphone in alignment) for alignment in alignments]
    windows = torch.from_numpy(extract_windows(words, letters))
    targets = torch.tensor([output_ids[graphone.phones] for graphone in graphones])
    letter_weights = np.repeat(sampling_weights, list(map(len, words))) * [
        1 if graphone.letter in _AMBIGUOUS_LETTERS else _UNAMBIGUOUS_LETTER_WEIGHT
        for graphone in graphones
    ]
    torch.manual_seed(0)
    embedding = nn.Embedding(len(letters) + 1, _EMBEDDING_DIMENSION)
    first = nn.Linear(len(WINDOW_OFFSETS) * _EMBEDDING_DIMENSION, _HIDDEN_DIMENSIONS[0])
    second, last = nn.Linear(*_HIDDEN_DIMENSIONS), nn.Linear(_HIDDEN_DIMENSIONS[1], len(outputs))
    module = nn.Sequential(embedding, nn.Flatten(), first, nn.ReLU(), second, nn.ReLU(), last)
    optimiser = torch.optim.AdamW(module.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, _PEAK_LEARNING_RATE, total_steps=step_count, pct_start=0.1
    )
    sample_count = step_count * _BATCH_LETTER_COUNT
    samples = torch.multinomial(torch.from_numpy(letter_weights), sample_count, replacement=True)
    for batch in progress(samples.view(step_count, -1), "G2P network"):
        optimiser.zero_grad()
        nn.functional.cross_entropy(module(windows[batch]), targets[batch]).backward()
        optimiser.step()
        scheduler.step()

    embeddings, scale = _quantise_weights(embedding.weight)
    weights, biases = [], []
    for layer in (first, second, last):
        layer_weights, layer_scale = _quantise_weights(layer.weight.T)
        scale *= layer_scale
        weights.append(layer_weights)
        biases.append(np.rint(layer.bias.detach().double().numpy() / scale).astype(np.int64))
    output_names = tuple(map(" ".join, outputs))
    output_scale = float(scale / np.log(10))
    return G2pNetwork(
        letters, output_names, embeddings, tuple(weights), tuple(biases), output_scale
    )


def _quantise_weights(weights: torch.Tensor) -> tuple[Ints, float]:
    """Return int8 values and the scale that restores `weights` from them."""
    values = np.ascontiguousarray(weights.detach().numpy())
    scale = float(abs(values).max()) / np.iinfo(np.int8).max
    return np.rint(values / scale).astype(np.int8), scale
