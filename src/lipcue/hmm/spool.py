"""Training data made ready once and kept on disk, so that memory does not grow with the corpus."""

import itertools
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lipcue.core import storage
from lipcue.core.arrays import Floats
from lipcue.core.errors import UtteranceError
from lipcue.core.parallel import cores, thread_map
from lipcue.hmm.forward_backward import Batch, Statistics
from lipcue.hmm.graph import Graph
from lipcue.hmm.likelihoods import PackedMixtures
from lipcue.hmm.topology import Topology
from lipcue.hmm.transcript import transcript_graph
from lipcue.lang.lang import Lang

_BATCH_FRAMES = 4000
SLICES = 16  # an utterance's name decides its slice, so a pass can take a sample of the corpus


@dataclass(frozen=True)
class Spool:
    folder: Path

    def write(
        self,
        utterances: Iterable[tuple[str, Floats, Sequence[str]]],
        lang: Lang,
        topology: Topology,
    ) -> dict[str, str]:
        """Takes each one's name, observations and words. Returns those left out, with reasons."""
        self.folder.mkdir(parents=True, exist_ok=True)
        pending: list[list[tuple[str, Floats, Graph]]] = [[] for _ in range(SLICES)]
        skipped, numbers = {}, itertools.count()

        def save(index: int) -> None:
            file = self.folder / f"batch.{index}.{next(numbers)}"
            storage.save(file, Batch.of(pending[index]), temporary=True)
            pending[index].clear()

        for name, observations, words in utterances:
            transcript = transcript_graph(words, lang, topology)
            try:
                transcript.require_frames(len(observations))
            except UtteranceError as error:
                skipped[name] = str(error)
                continue
            index = zlib.crc32(name.encode()) % SLICES
            pending[index].append((name, observations, transcript.graph))
            if sum(len(matrix) for _, matrix, _ in pending[index]) >= _BATCH_FRAMES:
                save(index)
        for index in filter(pending.__getitem__, range(SLICES)):
            save(index)
        return skipped

    def statistics(
        self, packed: PackedMixtures, stay: Floats, beam: float, slices: Iterable[int]
    ) -> Statistics:
        files = [file for index in slices for file in self.folder.glob(f"batch.{index}.*")]
        threads = max(1, min(cores(), len(files)))
        waiting = iter(files)

        def accumulate(_: int) -> Statistics:
            statistics = Statistics.empty(packed)
            for file in waiting:
                statistics.add_batch(storage.load(file, temporary=True), packed, stay, beam)
            return statistics

        total, *others = thread_map(accumulate, range(threads))
        for other in others:
            total += other
        return total
