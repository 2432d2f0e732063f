"""Resynchronisation: delaying each hand stream by the time that it leads the lips."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from lipcue.core.registry import register
from lipcue.data.streams import Features, in_frames
from lipcue.features.chain import Transform
from lipcue.features.timing import interpolate

PAPER_LEADS = {"position": 140.0, "shape": 60.0}  # milliseconds
HAND_STREAMS = ("shape", "position")


@register("resync")
@dataclass(frozen=True)
class Resync(Transform):
    """O(t - lead). Lengths stay equal and the first frame is held. Leads may split frames."""

    leads: Mapping[str, float] = field(default_factory=PAPER_LEADS.copy)  # milliseconds, by stream
    speaker_leads: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """The same leads make the same link of a chain, however they were written."""
        leads = {stream: float(lead) for stream, lead in sorted(self.leads.items())}
        object.__setattr__(self, "leads", leads)

    def apply(self, features: Features, speaker: str | None = None) -> Features:
        leads = self.speaker_leads.get(speaker or "", self.leads)
        features.layout.require(leads)
        frames = np.arange(len(features), dtype=np.float64)
        delayed = {
            name: interpolate(
                frames, features.streams[name], frames - in_frames(lead, features.frame_shift)
            )
            for name, lead in leads.items()
        }
        return features.with_streams({**features.streams, **delayed})
