"""The time-delay network of Waibel et al. (1989), as Rogozan and Deléglise use it."""

from torch import Tensor, nn
from torch.nn import functional


class Tdnn(nn.Module):
    """A hidden unit sees `input_frames` frames, and an output sees `hidden_frames` of those."""

    def __init__(
        self, inputs: int, hidden: int, classes: int, input_frames: int, hidden_frames: int
    ) -> None:
        super().__init__()
        self.hidden = nn.Conv1d(inputs, hidden, input_frames)
        self.output = nn.Conv1d(hidden, classes, hidden_frames)
        others = input_frames + hidden_frames - 2
        self.reach = (others - others // 2, others // 2)  # frames before and after an output's own

    def forward(self, frames: Tensor) -> Tensor:
        """From (batch, frames, inputs) to (batch, frames, classes). The end frames are held."""
        padded = functional.pad(frames.transpose(1, 2), self.reach, "replicate")
        scores: Tensor = self.output(self.hidden(padded).tanh())
        return scores.transpose(1, 2)
