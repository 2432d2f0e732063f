"""The partially recurrent network of Jordan (1986)."""

import torch
from torch import Tensor, nn


class Jordan(nn.Module):
    """The hidden layer sees the current frame and the previous output, which is all its memory."""

    def __init__(self, inputs: int, hidden: int, classes: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(inputs, hidden)
        self.feedback = nn.Linear(classes, hidden, bias=False)
        self.output = nn.Linear(hidden, classes)

    def forward(self, frames: Tensor) -> Tensor:
        """From (batch, frames, inputs) to (batch, frames, classes)."""
        previous, scores = frames.new_zeros(len(frames), self.output.out_features), []
        for driven in self.hidden(frames).unbind(1):
            scores.append(self.output((driven + self.feedback(previous)).tanh()))
            previous = scores[-1].softmax(dim=1)
        return torch.stack(scores, dim=1)
