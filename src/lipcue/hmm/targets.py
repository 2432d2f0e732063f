"""An alignment as frame labels, for features of any frame rate from the same recordings."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import LipcueError, UtteranceError, fault
from lipcue.data.ctm import Segment
from lipcue.data.dataset import Dataset, report_skipped
from lipcue.data.streams import Features
from lipcue.hmm.alignment import Alignments
from lipcue.hmm.topology import Topology
from lipcue.lang.lang import Lang


class StateTargets:
    """The units of `topology` that alignments pass through."""

    def __init__(self, alignments: Alignments, topology: Topology, data: Dataset) -> None:
        self.alignments, self.topology = alignments, topology
        if topology.is_ctc or alignments.phones != topology.phones:
            problem = "its HMM states are not those of the model or lang directory"
            raise LipcueError(fault(alignments, None, problem, "align with the same phone list"))
        self._phones = alignments.phone_times(data)

    def at(self, utterance: str, times: Floats) -> Ints:
        """The unit at each time in the recording. The first and the last are held."""
        states, phones = self.alignments.states(utterance), self._phones[utterance]
        left, right = states.contexts()
        units = self.topology.table[left, states.phones, right, states.places]
        start, end = phones[0].start, phones[-1].end
        period = (end - start) / states.durations.sum()
        # A frame stands for its own instant, so states change halfway between two frames.
        changes = states.boundaries(start - period / 2, period)[1:-1]
        return np.asarray(units[np.searchsorted(changes, times + 1e-6)])

    def aligned(self, data: Dataset) -> list[str]:
        if keys := [
            key for key in data.utterances if key in self.alignments and key in self._phones
        ]:
            return keys
        problem = f"it has no utterance of {data}"
        raise LipcueError(fault(self.alignments, None, problem, "align the same set"))

    def with_features(self, data: Dataset) -> Iterator[tuple[Features, Ints]]:
        for key, features in data.usable_features(self.aligned(data)):
            yield features, self.at(key, features.times)


def usable_phone_times(
    alignments: Alignments, data: Dataset, lang: Lang, directory: Path
) -> dict[str, list[Segment]]:
    """The phones of each utterance that can be trained on. `directory` gets a list of the rest."""
    listed, times, skipped = alignments.phone_times(data), {}, {}
    for utterance in data.utterances:
        segments = listed.get(utterance, [])
        if unknown := " ".join(sorted({s.label for s in segments} - lang.phone_ids.keys())):
            problem = f"{utterance} has phones that the lang directory lacks: {unknown}"
            raise LipcueError(
                fault(alignments, None, problem, "align with the same lang directory")
            )
        try:
            clock = data.features(utterance).times
        except UtteranceError as error:
            skipped[utterance] = str(error)
            continue
        if segments and segments[0].start <= clock[-1] and clock[0] <= segments[-1].end:
            times[utterance] = segments
        else:
            skipped[utterance] = f"{alignments} has no phones for the time that its features span"
    report_skipped(skipped, len(data.utterances), directory)
    return times
