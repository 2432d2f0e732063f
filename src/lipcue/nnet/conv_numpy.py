"""The default network's layers in NumPy, for decoding. The batch is the networks of an ensemble."""

from collections.abc import Sequence

import numpy as np

from lipcue.core.arrays import Floats, Weights
from lipcue.core.errors import LipcueError
from lipcue.nnet import conv_design

# erfc(x) is this polynomial to the power -16, within 3e-7 (Abramowitz and Stegun, 7.1.28).
_ERFC = (0.0000430638, 0.0002765672, 0.0001520143, 0.0092705272, 0.0422820123, 0.0705230784, 1.0)
_SATURATED = 6.0
_MISFIT = "the stored weights do not fit the network's code; use the code that trained them"


class NumpyLayers:
    def __init__(self, ensemble: Sequence[Weights], blocks: int) -> None:
        self._ensemble, self._blocks = ensemble, blocks

    def logits(self, streams: Sequence[Floats]) -> Floats:
        """Takes each stream as (input frames, width), and returns (networks, frames, units)."""
        try:
            return np.asarray(conv_design.network(self, streams, self._blocks)[0])
        except KeyError, ValueError:
            raise LipcueError(_MISFIT) from None

    def whitened(self, name: str, frames: Floats) -> Floats:
        return np.stack([(frames - w[f"{name}.mean"]) @ w[f"{name}.axes"] for w in self._ensemble])

    def dense(self, name: str, frames: Floats) -> Floats:
        pairs = zip(frames, self._ensemble, strict=True)
        return np.stack([own @ w[f"{name}.weight"].T + w[f"{name}.bias"] for own, w in pairs])

    def over_time(self, name: str, frames: Floats) -> Floats:
        taps = np.array([weights[f"{name}.weight"][:, 0, :, 0].T for weights in self._ensemble])
        reach = taps.shape[1] // 2
        rests = np.zeros((len(frames), reach, frames.shape[2]), frames.dtype)
        padded = np.concatenate([rests, frames, rests], axis=1)
        windows = np.lib.stride_tricks.sliding_window_view(padded, taps.shape[1], axis=1)
        return np.asarray(np.einsum("nfct,ntc->nfc", windows, taps))

    def gelu(self, frames: Floats) -> Floats:
        sizes = np.minimum(np.abs(frames), _SATURATED)
        tails = np.zeros_like(frames)
        for coefficient in _ERFC:
            tails *= sizes
            tails *= 0.5**0.5
            tails += coefficient
        for _ in range(4):
            tails *= tails
        return np.asarray(np.maximum(frames, 0) - 0.5 * sizes / tails)

    def normalised(self, frames: Floats) -> Floats:
        centred = frames - frames.mean(axis=2, keepdims=True)
        return np.asarray(centred / np.sqrt(np.mean(centred**2, axis=2, keepdims=True) + 1e-5))

    def with_motion(self, frames: Floats) -> Floats:
        return self.side_by_side([frames, 2 * np.diff(frames, axis=1, prepend=frames[:, :1])])

    def side_by_side(self, parts: Sequence[Floats]) -> Floats:
        return np.concatenate(parts, axis=2)

    def dropout(self, frames: Floats) -> Floats:
        return frames

    def masked(self, frames: Floats) -> Floats:
        return frames
