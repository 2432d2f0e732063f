"""A model, and its directory.

MODEL/model.json            the format version, and a summary for people
MODEL/final.safetensors     the scorer, and the other parts that are trained
MODEL/chain.N.safetensors   how its features are made
MODEL/graph/                its own graph directory
"""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from lipcue import __version__
from lipcue.core import storage
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import (
    StrPath,
    new_directory,
    read_json,
    require_inside,
    write_bytes,
    write_json,
    write_lines,
)
from lipcue.core.shipped import located
from lipcue.data.ctm import Segment
from lipcue.data.datadir import CHAIN_FILES
from lipcue.data.dataset import Dataset
from lipcue.data.streams import Features
from lipcue.features.chain import Chain
from lipcue.features.people import People, Placed
from lipcue.features.resync import Resync
from lipcue.hmm.alignment import Aligned
from lipcue.hmm.confidence import Calibration
from lipcue.hmm.decoder import DecodingGraph, SearchOptions
from lipcue.hmm.scorer import Scorer
from lipcue.lang.lang import Lang, symbol_table
from lipcue.system import graph_dir
from lipcue.system.model_files import SUMMARY_FILE, describe_graph, get_validated_graph_directory

PARTS_FILE = "final.safetensors"


class Relabeller(ABC):
    """Has the last say on a hypothesis, once the search has found its segments."""

    @abstractmethod
    def may_change(self, words: Sequence[str]) -> bool: ...

    @abstractmethod
    def labels(self, features: Features, segments: Sequence[Segment]) -> list[str]: ...


_PARTS = {
    "scorer": Scorer,
    "lang": Lang,
    "adaptation": Resync,
    "relabeller": Relabeller,
    "people": People,
}


@dataclass(frozen=True, repr=False, eq=False)
class Model:
    scorer: Scorer
    chain: Chain = field(default_factory=Chain)
    lang: Lang | None = None  # that it was trained with
    adaptation: Resync | None = None  # a new cuer's leads, beyond those of the chain
    relabeller: Relabeller | None = None
    graph: DecodingGraph | None = None
    tuned: SearchOptions = SearchOptions()  # for that graph
    people: People | None = None  # whom it was trained on

    def __repr__(self) -> str:
        return f"Model({type(self.scorer).__name__} of {self.scorer.layout})"

    @classmethod
    def read(cls, directory: StrPath) -> Self:
        """With its own graph and tuned values, if it has any."""
        directory = located(directory)
        model, graph = cls.read_without_graph(directory), get_validated_graph_directory(directory)
        return model.with_graph(graph) if (graph / graph_dir.GRAPH_FILE).exists() else model

    @classmethod
    def read_without_graph(cls, directory: StrPath) -> Self:
        directory = located(directory)
        if not (directory / SUMMARY_FILE).is_file():
            remedy = "name french, or a trained system such as exp/tri_resync"
            raise LipcueError(fault(directory, None, "not a model directory", remedy))
        require_inside(directory, SUMMARY_FILE, PARTS_FILE, CHAIN_FILES)
        remedy, stored = "copy the whole directory again", (directory / PARTS_FILE).read_bytes()
        parts = storage.from_bytes(stored, directory / PARTS_FILE)
        are_parts = isinstance(parts, dict) and "scorer" in parts and parts.keys() <= _PARTS.keys()
        if not (are_parts and all(isinstance(parts[name], _PARTS[name]) for name in parts)):
            raise LipcueError(fault(directory / PARTS_FILE, None, "not a stored model", remedy))
        chain, summary = Chain.read(directory), read_json(directory / SUMMARY_FILE)
        if not isinstance(summary, dict) or chain.digest != summary.get("chain"):
            problem = "its chain files are damaged or missing"
            raise LipcueError(fault(directory, None, problem, remedy))
        model = cls(chain=chain, **parts)
        vars(model)["checksum"] = zlib.crc32(stored)
        return model

    @cached_property
    def stored(self) -> bytes:
        """Its `final.safetensors`."""
        parts = {name: getattr(self, name) for name in _PARTS}
        present_parts = {name: part for name, part in parts.items() if part is not None}
        return storage.to_bytes(present_parts, has_checksum=True)

    @cached_property
    def checksum(self) -> int:
        """Of the file that it was read from, whatever its format. Tuned values name it."""
        return zlib.crc32(self.stored)

    @property
    def vocabulary(self) -> Lang:
        """The words that it can give: its graph's."""
        if not self.graph:
            raise LipcueError("the model has no graph; give it one from make_graph")
        return self.graph.lang

    @property
    def calibration(self) -> Calibration:
        """People are told apart by their means, so without those anyone may be a stranger."""
        own = self.tuned.calibration or Calibration.unfitted(self.scorer.topology.is_ctc)
        return own.for_strangers() if self.people and self.people.are_centred else own

    def with_graph(self, graph: StrPath | DecodingGraph) -> Self:
        """A graph directory brings its tuned values."""
        if isinstance(graph, DecodingGraph):
            tuned = self.tuned if graph is self.graph else SearchOptions()
            return self.with_search(graph, tuned)
        built = graph_dir.read_graph(Path(graph))
        return self.with_search(built, graph_dir.read_tuned(Path(graph), self.checksum))

    def with_search(self, graph: DecodingGraph, tuned: SearchOptions) -> Self:
        model = replace(self, graph=graph, tuned=tuned)
        if "checksum" in vars(self):
            vars(model)["checksum"] = self.checksum
        return model

    def write(self, directory: StrPath) -> None:
        """Writes a model directory, which must be new or empty."""
        storage.require_storable(self.scorer)
        with new_directory(Path(directory)) as folder:
            self.write_into(folder)

    def write_into(self, directory: Path) -> None:
        """For a step, whose directory may already hold a training curve."""
        write_bytes(directory / PARTS_FILE, self.stored)
        self.chain.write(directory)
        write_lines(directory / "phones.txt", symbol_table(self.scorer.topology.phones))
        summary = {
            "format_version": storage.description_of(self.stored)["version"],
            "lipcue": __version__,
            "scorer": type(self.scorer).__name__,
            "features": str(self.scorer.layout),
            "chain": self.chain.digest,
            "units": self.scorer.topology.unit_count,
            "stream_weights": self.scorer.weights,
        }
        self.write_graph(directory / "graph")
        write_json(directory / SUMMARY_FILE, summary | describe_graph(directory))

    def write_graph(self, directory: Path) -> None:
        if self.graph:
            graph_dir.write_graph(directory, self.graph)
        if self.graph and self.tuned != SearchOptions():
            written = zlib.crc32(self.stored)
            graph_dir.write_tuned(directory / graph_dir.TUNING, self.tuned, written, directory)

    def placed(self, features: Features) -> Placed:
        """Takes the chain's features, and allows for the person: their offset, and their leads."""
        placed = self.people.placed(features) if self.people else Placed(features, 0, 0, 0)
        if self.adaptation:
            return placed._replace(features=self.adaptation.apply(placed.features))
        return placed

    def for_scorer(self, features: Features, speaker: str | None = None) -> Features:
        """With the name of one of its people, it reads them just as it did in training."""
        if not (self.people and speaker):
            return self.placed(features).features
        moved = self.people.as_trained(features, speaker)
        return self.adaptation.apply(moved) if self.adaptation else moved

    def align(self, features: Features, words: Sequence[str], lang: Lang) -> Aligned:
        return self.scorer.align(self.for_scorer(features), words, lang)

    def relabelled(self, features: Features, words: Sequence[str], lang: Lang) -> list[str]:
        if self.relabeller and self.relabeller.may_change(words):
            placed = self.for_scorer(features)
            return self.relabeller.labels(placed, self.scorer.align(placed, words, lang).words)
        return list(words)

    def respelt(self, lang: Lang) -> Lang:
        """A lexicon in the model's own phones, by way of IPA."""
        phones = self.scorer.topology.phones
        if lang.phones == phones:
            return lang
        return lang.in_phones_of(self.lang or Lang.of_phones(phones[1:]))

    def require_features(self, data: Dataset) -> None:
        self.chain.require_same(data, self.scorer.layout, "model")

    def require_labelled(self, data: Dataset, lang: Lang) -> None:
        """Checks that the model can read both the features and the transcripts."""
        self.require_features(data)
        lang.require_phones(self.scorer.topology.phones, "the model")
        lang.require_words(data)


ModelLike = StrPath | Model


def as_whole_model(model: ModelLike) -> Model:
    """With its graph, if it has one."""
    return model if isinstance(model, Model) else Model.read(model)


def as_model(model: ModelLike) -> Model:
    """For work that needs no graph."""
    return model if isinstance(model, Model) else Model.read_without_graph(model)
