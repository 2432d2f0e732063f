"""The first layer over a stream of points: its principal components, perturbed in training."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from lipcue.features.projection import Moments

_MOST_COMPONENTS = 32
_MIXING, _OFFSET = 0.2, 0.2


class Whitening(nn.Module):
    """Whitens half way, since the smallest components are mostly the tracker's jitter."""

    mean: Tensor
    axes: Tensor
    deviation: Tensor  # the standard deviation of each output

    def __init__(self, width: int, noise: float = 0.1) -> None:
        super().__init__()
        self.components, self.noise = min(width, _MOST_COMPONENTS), noise
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("axes", torch.zeros(width, self.components))
        self.register_buffer("deviation", torch.ones(self.components))

    def fit(self, moments: Moments) -> None:
        deviations = np.sqrt(np.maximum(np.diag(moments.covariance), 0))
        moves = deviations > 1e-4 * deviations.max()
        scale = np.divide(1, deviations, np.zeros_like(deviations), where=moves)
        variances, axes = np.linalg.eigh(moments.covariance * np.outer(scale, scale))
        variances = np.maximum(variances[-self.components :], 0) + 1e-3
        deviation = variances**0.25 / np.sqrt(np.sqrt(variances).mean())
        axes = scale[:, None] * axes[:, -self.components :] * deviation / np.sqrt(variances)
        for buffer, value in (
            (self.mean, moments.mean),
            (self.axes, axes),
            (self.deviation, deviation),
        ):
            buffer.copy_(torch.from_numpy(value))

    def forward(self, frames: Tensor) -> Tensor:
        """Takes (batch, frames, width). In training, each of the batch gets another geometry."""
        with torch.autocast(frames.device.type, enabled=False):
            frames = (frames - self.mean) @ self.axes
            if not self.training:
                return frames
            size = self.components
            mixing = torch.randn(len(frames), size, size, device=frames.device) / math.sqrt(size)
            change = _MIXING * (frames / self.deviation) @ mixing
            change += _OFFSET * torch.randn_like(frames[:, :1])
            return frames + change * self.deviation + self.noise * torch.randn_like(frames)
