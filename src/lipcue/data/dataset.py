"""What training and decoding read: utterances, in a data directory or in memory."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from lipcue.core.errors import LipcueError, UtteranceError, fault
from lipcue.core.files import symbols
from lipcue.data.streams import Features, Layout, Origin, unusable
from lipcue.data.tables import write_table

log = logging.getLogger(__name__)
_REASONS_SHOWN = 10


class Dataset(ABC):
    @property
    @abstractmethod
    def utterances(self) -> list[str]:
        """Their ids, sorted, without those that were skipped."""

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @property
    @abstractmethod
    def origin(self) -> Origin:
        """The chain that made the features."""

    @property
    @abstractmethod
    def has_text(self) -> bool: ...

    @abstractmethod
    def features(self, utterance: str) -> Features:
        """Raises an UtteranceError if they cannot be used."""

    @abstractmethod
    def words(self, utterance: str) -> list[str]: ...

    @abstractmethod
    def speaker(self, utterance: str) -> str: ...

    @abstractmethod
    def recording(self, table: str, key: str) -> str:
        """A file, by its id. `table` is the list that a data directory has it in."""

    @abstractmethod
    def references(self) -> dict[str, list[str]]:
        """What should be recognised, the skipped utterances included."""

    @abstractmethod
    def reasons_skipped(self) -> dict[str, str]: ...

    def segment(self, utterance: str) -> tuple[str, float, float]:
        """The utterance's recording, and its start and end there in seconds."""
        return utterance, 0.0, np.inf

    def text_fault(self, utterance: str, problem: str, remedy: str) -> str:
        return fault(utterance, None, problem, remedy)

    def usable_features(
        self, utterances: Iterable[str] | None = None
    ) -> Iterator[tuple[str, Features]]:
        """For fitting things: reports and passes over the utterances that cannot be used."""
        for utterance in self.utterances if utterances is None else utterances:
            try:
                yield utterance, self.features(utterance)
            except UtteranceError as error:
                log.warning("skipped %s: %s", utterance, error)

    def readable_features(self, utterances: Iterable[str]) -> Iterator[Features]:
        """The same in silence, for a pass beside one that reports them."""
        for utterance in utterances:
            with suppress(UtteranceError):
                yield self.features(utterance)


@dataclass(frozen=True, repr=False, eq=False)
class MemoryDataset(Dataset):
    """Each mapping is by utterance id. Give features, or else recordings to make them from."""

    streams: Mapping[str, Features] = field(default_factory=dict)
    text: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    speakers: Mapping[str, str] = field(default_factory=dict)
    recordings: Mapping[str, str | Path] = field(default_factory=dict)
    skipped: Mapping[str, str] = field(default_factory=dict)  # why; they count as deletions

    def __repr__(self) -> str:
        return f"MemoryDataset of {len(self.streams or self.recordings)} utterances"

    @cached_property
    def utterances(self) -> list[str]:
        if not (self.streams or self.recordings):
            raise LipcueError("the dataset is empty; give it features or recordings")
        return sorted(self.streams or self.recordings.keys() - self.skipped.keys())

    @cached_property
    def layout(self) -> Layout:
        if not self.streams:
            raise LipcueError("the dataset has no features; make them with extract_features")
        return only_layout({features.layout: key for key, features in self.streams.items()})

    @cached_property
    def origin(self) -> Origin:
        origins = {features.origin for features in self.streams.values()}
        if len(origins) > 1:
            raise LipcueError("the utterances' features were made in different ways")
        return origins.pop() if origins else ()

    @property
    def has_text(self) -> bool:
        return bool(self.text)

    def features(self, utterance: str) -> Features:
        self.layout  # noqa: B018 (it raises if there are no features, or unlike ones)
        features = self.streams[utterance]
        if problem := unusable(features.matrix(), features.frame_shift):
            raise UtteranceError(problem)
        return features.as_stored(self.origin)

    def words(self, utterance: str) -> list[str]:
        if utterance not in self.text:
            raise LipcueError(f"{utterance} has no transcript; add it to the dataset's `text`")
        words = self.text[utterance]
        return symbols(words if isinstance(words, str) else " ".join(words))

    def speaker(self, utterance: str) -> str:
        return self.speakers.get(utterance, "speaker")

    def recording(self, table: str, key: str) -> str:
        if key not in self.recordings:
            raise LipcueError(f"{key} has no recording; add it to the dataset's `recordings`")
        return str(self.recordings[key])

    def references(self) -> dict[str, list[str]]:
        """A transcript that has no features counts too, so that nothing drops out of a score."""
        return {key: self.words(key) for key in sorted({*self.utterances, *self.text})}

    def reasons_skipped(self) -> dict[str, str]:
        return dict(self.skipped)

    @classmethod
    def like(
        cls, data: Dataset, streams: Mapping[str, Features], skipped: Mapping[str, str]
    ) -> Self:
        """The utterances of `data`, with other features."""
        text = data.references() if data.has_text else {}
        speakers = {key: data.speaker(key) for key in {*data.utterances, *text}}
        return cls(streams, text, speakers, skipped=data.reasons_skipped() | dict(skipped))

    def subset(self, utterances: Iterable[str]) -> Self:
        wanted = set(utterances)
        if unknown := wanted.difference(self.utterances, self.text, self.skipped):
            raise LipcueError(f"{min(unknown)} is not in the dataset")
        tables = ("streams", "text", "speakers", "recordings", "skipped")
        kept = {name: {k: v for k, v in vars(self)[name].items() if k in wanted} for name in tables}
        return replace(self, **kept)


def only_layout(examples: Mapping[Layout, str]) -> Layout:
    """Takes each layout that was met, with an utterance that has it."""
    if len(examples) > 1:
        each = "; ".join(f"{utterance} has {layout}" for layout, utterance in examples.items())
        raise LipcueError(f"the utterances' streams differ: {each}")
    return next(iter(examples))


def report_skipped(reasons: Mapping[str, str], total: int, directory: Path | None = None) -> None:
    """Tells the user, and lists them in `directory`. It is an error if nothing is left."""
    for utterance in sorted(reasons)[:_REASONS_SHOWN]:
        log.warning("skipped %s: %s", utterance, reasons[utterance])
    if len(reasons) >= total:
        raise LipcueError(f"none of the {total} utterances could be used")
    if reasons:
        log.warning(
            "skipped %d of %d utterances; a step lists them in `skipped`", len(reasons), total
        )
        if directory:
            write_table(directory / "skipped", reasons)
