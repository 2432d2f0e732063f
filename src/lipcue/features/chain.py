"""The chain that makes features: one front end, then any number of transforms.

Each link is a registered, frozen dataclass. A data directory keeps the links that made it and a
model keeps those it was trained on, so new recordings go the same way.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from lipcue.core import storage
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import require_inside
from lipcue.core.registry import register
from lipcue.data.datadir import CHAIN_FILES, chain_files, digest_of
from lipcue.data.dataset import Dataset
from lipcue.data.streams import Features, Layout, Origin

if TYPE_CHECKING:
    from lipcue.features.front_end import FrontEnd


class Transform(ABC):
    @abstractmethod
    def apply(self, features: Features, speaker: str | None = None) -> Features:
        """The speaker is not always known when a file is transcribed."""

    def fitted(self, data: Dataset) -> Self:
        """A copy whose fields hold what it has learned from the training data."""
        return self


@register("chain")
@dataclass(frozen=True)
class Chain:
    """Links stay stored until they are used, since building one may load torch or a plug-in.

    A chain is empty for features that came from outside.
    """

    stored: Origin = ()

    def __bool__(self) -> bool:
        return bool(self.stored)

    @classmethod
    def starting(cls, front_end: FrontEnd) -> Self:
        storage.require_storable(front_end)
        return cls((storage.to_bytes(front_end),))

    def then(self, transform: Transform) -> Self:
        storage.require_storable(transform)
        return type(self)((*self.stored, storage.to_bytes(transform))) if self else self

    @classmethod
    def read(cls, directory: Path) -> Self:
        require_inside(directory, CHAIN_FILES)
        return cls(tuple(file.read_bytes() for file in chain_files(directory)))

    @classmethod
    def of(cls, data: Dataset) -> Self:
        return cls(data.origin)

    def write(self, directory: Path) -> None:
        for file, link in zip(chain_files(directory, len(self.stored)), self.stored, strict=True):
            file.write_bytes(link)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.stored)

    @cached_property
    def links(self) -> list[Any]:
        return list(map(_built, self.stored))

    @cached_property
    def names(self) -> list[str]:
        return list(map(storage.name_in, self.stored))

    def links_named(self, name: str) -> list[Any]:
        """Builds no others."""
        named = zip(self.names, self.stored, strict=True)
        return [_built(link) for own, link in named if own == name]

    def __str__(self) -> str:
        return f"{' > '.join(self.names)} ({self.digest})"

    def begins_with(self, origin: Origin) -> bool:
        """Like links may differ in their bytes, if one is older than a format or an option."""
        return len(origin) <= len(self.stored) and all(
            own == other or _are_alike(_built(own), _built(other))
            for own, other in zip(self.stored, origin, strict=False)
        )

    def reading_as(self, front_end: FrontEnd) -> Self:
        """For other recordings, of which that front end knows what their files do not say."""
        first = self.front_end.reading_as(front_end)
        if storage.are_same(first, self.front_end):
            return self
        return type(self)((storage.to_bytes(first), *self.stored[1:]))

    def same_as(self, other: Chain) -> bool:
        return len(self.stored) == len(other.stored) and self.begins_with(other.stored)

    def require_same(self, data: Dataset, layout: Layout, owner: str) -> None:
        """Features without a chain are judged by their streams alone."""
        if data.layout != layout:
            problem = f"its streams are {data.layout}, but the {owner} has {layout}"
        elif self and (theirs := Chain.of(data)) and not self.same_as(theirs):
            problem = f"its features came from {theirs}, but the {owner}'s from {self}"
        else:
            return
        raise LipcueError(fault(data, None, problem, "use features that were made alike"))

    @property
    def front_end(self) -> FrontEnd:
        if not self:
            raise LipcueError(
                "this model was trained on features from outside lipcue, so it cannot read "
                "recordings; make the features with your own stage and use steps/decode.sh"
            )
        front_end: FrontEnd = self.links[0]
        return front_end

    def transformed(
        self, features: Features, speaker: str | None = None, done: int = 1
    ) -> Features:
        """Takes features that have been through the first `done` links through the rest."""
        for transform in self.links[done:] if done < len(self.stored) else ():
            transformed = transform.apply(features.as_stored(()), speaker)
            features = transformed.with_quality_warnings(features)
        return self.as_own(features)

    def as_own(self, features: Features) -> Features:
        """Marks features as having been through the whole chain."""
        return features.as_stored(self.stored)


def _are_alike(link: Any, other: Any) -> bool:
    """Front ends may differ in what they assume of their own recordings, such as the frame rate."""
    reading_as = getattr(link, "reading_as", None)
    return storage.are_same(reading_as(other) if reading_as else link, other)


def _built(link: bytes) -> Any:
    return storage.from_bytes(link, CHAIN_FILES)
