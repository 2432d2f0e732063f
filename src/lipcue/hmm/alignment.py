"""Alignments, in memory and in directories."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import StrPath
from lipcue.data.archive import ArchiveError, read_integers
from lipcue.data.ctm import Segment
from lipcue.data.datadir import read_list
from lipcue.data.dataset import Dataset
from lipcue.data.label_times import read_label_times
from lipcue.data.tables import Row, read_rows
from lipcue.hmm.topology import STATES, Topology
from lipcue.lang.lang import SILENCE_ID

_FRAME_SLACK = 2  # features that were made another way may differ by this much in length


@dataclass(frozen=True)
class Alignment:
    """The HMM states that an utterance passed through, in order."""

    phones: Ints
    places: Ints  # in the phone's HMM
    durations: Ints  # frames

    def transition_ids(self) -> Ints:
        """One for each frame, numbered as in a Kaldi monophone model with this topology."""
        # Ids count from 1. Each state has two: its self-loop, then its exit in its last frame.
        ids = np.repeat(1 + 2 * (self.phones * STATES + self.places), self.durations)
        ids[np.cumsum(self.durations) - 1] += 1
        return ids

    @classmethod
    def from_transition_ids(cls, ids: Ints) -> Alignment:
        """Kaldi may put a state's self-loops before its exit or after it."""
        states = (ids - 1) // 2
        last_frames = np.flatnonzero(np.diff(states, append=-1))
        phones, places = np.divmod(states[last_frames], STATES)
        return cls(phones, places, np.diff(last_frames, prepend=-1))

    def contexts(self) -> tuple[Ints, Ints]:
        """The phones to the left and right of each state."""
        begins = self.places == 0
        padded = np.concatenate([[SILENCE_ID], self.phones[begins], [SILENCE_ID]])
        index = np.cumsum(begins)
        return padded[index - 1], padded[index + 1]

    def segments(self, names: Sequence[str], offset: float, frame_shift: float) -> list[Segment]:
        """The phones, silence included."""
        begins = np.flatnonzero(self.places == 0)
        times = self.boundaries(offset, frame_shift)[[*begins, -1]].tolist()
        labels = [names[phone] for phone in self.phones[begins].tolist()]
        return list(map(Segment, labels, times[:-1], times[1:], strict=True))

    def boundaries(self, offset: float, frame_shift: float) -> Floats:
        return np.asarray(offset + frame_shift * np.append(0, np.cumsum(self.durations)))


@dataclass(frozen=True)
class Aligned:
    """One utterance's alignment, with its times in the recording."""

    states: Alignment
    phones: list[Segment]  # silence included
    words: list[Segment]
    score: float


class Alignments(ABC):
    """Those of a dataset."""

    @property
    @abstractmethod
    def phones(self) -> tuple[str, ...]:
        """The list that the states count in. It raises if there are no HMM states."""

    @abstractmethod
    def __contains__(self, utterance: str) -> bool: ...

    @abstractmethod
    def states(self, utterance: str) -> Alignment: ...

    @abstractmethod
    def phone_times(self, data: Dataset) -> dict[str, list[Segment]]: ...

    def read(self, utterance: str, frames: int) -> Alignment:
        """The states, fitted to features of this many frames."""
        alignment = self.states(utterance)
        ends = np.cumsum(alignment.durations)
        if abs(ends[-1] - frames) > _FRAME_SLACK:
            problem = f"{utterance} has {ends[-1]} aligned frames but {frames} of features"
            raise LipcueError(fault(self, None, problem, "align data with the same frames"))
        ends[-1] = frames
        ends = np.minimum(ends, frames)
        return Alignment(alignment.phones, alignment.places, np.diff(ends, prepend=0))


@dataclass(frozen=True, repr=False)
class MemoryAlignments(Alignments):
    by_utterance: Mapping[str, Aligned]
    topology: Topology

    def __repr__(self) -> str:
        return f"the alignments of {len(self.by_utterance)} utterances"

    def __getitem__(self, utterance: str) -> Aligned:
        return self.by_utterance[utterance]

    def __contains__(self, utterance: str) -> bool:
        return utterance in self.by_utterance

    @property
    def phones(self) -> tuple[str, ...]:
        if self.topology.is_ctc:
            raise LipcueError("a CTC network aligns no HMM states; align with a GMM")
        return self.topology.phones

    def states(self, utterance: str) -> Alignment:
        return self[utterance].states

    def phone_times(self, data: Dataset) -> dict[str, list[Segment]]:
        return {key: list(self[key].phones) for key in data.utterances if key in self}


@dataclass(frozen=True)
class AlignmentDir(Alignments):
    """`ali.scp` gives transition ids; `phones.ctm` and `words.ctm` give the same as times."""

    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def __contains__(self, utterance: str) -> bool:
        return utterance in self.rows

    @cached_property
    def rows(self) -> dict[str, Row]:
        return read_list(self._file("ali.scp", "no alignments"))

    @cached_property
    def phones(self) -> tuple[str, ...]:
        self._file("ali.scp", "no alignments")
        return tuple(row.key for row in read_rows(self.path / "phones.txt")[1:])

    def states(self, utterance: str) -> Alignment:
        row, scp = self.rows[utterance], self.path / "ali.scp"
        try:
            ids = read_integers(row.value)
            if not (len(ids) and 0 < ids.min() <= ids.max() <= 2 * STATES * len(self.phones)):
                raise ArchiveError("these are not the transition ids of a monophone model")
        except ArchiveError as error:
            raise LipcueError(fault(scp, row.line, str(error), "align again")) from None
        return Alignment.from_transition_ids(ids)

    def phone_times(self, data: Dataset) -> dict[str, list[Segment]]:
        return read_label_times(self._file("phones.ctm", "no phones.ctm"), data)

    def _file(self, name: str, problem: str) -> Path:
        if not (self.path / name).is_file():
            raise LipcueError(fault(self.path, None, problem, "align with steps/align.sh"))
        return self.path / name


AlignmentsLike = StrPath | Alignments


def as_alignments(alignments: AlignmentsLike) -> Alignments:
    return alignments if isinstance(alignments, Alignments) else AlignmentDir(Path(alignments))
