"""One sentence's streams before and after resynchronisation, with its phone boundaries."""

import glob
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.data.datadir import DataDir
from lipcue.data.streams import Features
from lipcue.features.chain import Chain
from lipcue.lang.lang import SILENCE_ID
from lipcue.report.decodes import Decode
from lipcue.report.twins import is_resynchronised
from lipcue.system.graph_dir import GRAPH_FILE
from lipcue.system.model import Model


@dataclass(frozen=True)
class Shifted:
    before: Features
    after: Features
    phones: list[Segment]  # without silence


@dataclass(frozen=True)
class ShiftedStreams:
    """A system on resynchronised streams, and a set's data from before and after the shift."""

    system: str
    model: Model
    before: DataDir
    after: DataDir

    @classmethod
    def find(
        cls, work_dir: Path, decodes: Sequence[Decode], subset: str, usable: Callable[[Path], bool]
    ) -> Self:
        """Takes the most accurate system among those whose streams are nearest the recording's."""
        chains = {decode.path.parent: Chain.read(decode.path.parent) for decode in decodes}
        accuracy = {decode.path.parent: decode.numbers["acc"] for decode in decodes}
        systems = [d.path.parent for d in decodes if not d.is_chosen]
        systems = [system for system in systems if is_resynchronised(chains[system])]
        tables = sorted(work_dir.glob(f"data/{glob.escape(subset)}*/feats.scp"), reverse=True)
        sets = {Chain.read(table.parent): table for table in tables}  # of equals, the first name
        for system in sorted(systems, key=lambda s: (_remoteness(chains[s]), -accuracy[s])):
            lists = [sets.get(Chain(chains[system].stored[:-1])), sets.get(chains[system])]
            files = [
                file for file in (*lists, system / "graph" / GRAPH_FILE) if file and usable(file)
            ]
            if len(files) == 3:
                model = Model.read(system)
                before, after = DataDir(files[0].parent), DataDir(files[1].parent)
                model.require_features(after)
                return cls(system.name, model, before, after)
        problem = f"{work_dir} has no decoded system with resynchronised streams of {subset}"
        raise LipcueError(f"{problem}; run the recipe further")

    def of(self, utterance: str) -> Shifted:
        assert self.model.graph
        lang, after = self.model.graph.lang, self.after.features(utterance)
        if not lang.can_say(self.after.words(utterance)):
            raise LipcueError(f"{utterance} has a word that is not in the lexicon")
        phones = self.model.align(after, self.after.words(utterance), lang).phones
        spoken = [phone for phone in phones if phone.label != lang.phones[SILENCE_ID]]
        return Shifted(self.before.features(utterance), after, spoken)


def _remoteness(chain: Chain) -> tuple[bool, int]:
    """A network's outputs show the hand's movement least of all."""
    return "tandem" in chain.names, len(chain.names)
