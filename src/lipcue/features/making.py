"""Runs a chain, or one more link of it, over the utterances of a dataset."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from lipcue.core.errors import LipcueError, UtteranceError, fault, one_file
from lipcue.core.files import write_lines
from lipcue.core.parallel import thread_map
from lipcue.data.datadir import DataDir
from lipcue.data.dataset import Dataset, MemoryDataset, report_skipped
from lipcue.data.recordings import Command, RecordingOptions
from lipcue.data.streams import LONGEST_RECORDING, LONGEST_UTTERANCE, Features, unusable
from lipcue.data.validate import DataLike, as_dataset
from lipcue.features.chain import Chain, Transform
from lipcue.features.front_end import FrontEnd, Notes

FeatureMaker = Callable[[str], Features]  # from an utterance's id
_MAX_WARNING_COUNT = 10

log = logging.getLogger(__name__)


def extract_features(
    data: DataLike,
    front_end: FrontEnd | Chain | None = None,
    given: RecordingOptions | None = None,
    *,
    run_commands: bool = False,
) -> MemoryDataset:
    """The recordings' streams, by default those of Cued Speech. A model's `chain` makes its own."""
    from lipcue.features.cue_front_end import CueFrontEnd

    dataset, skipped = as_dataset(data), dict[str, str]()
    chain = ready_chain(dataset, CueFrontEnd() if front_end is None else front_end, run_commands)
    recording_options = given or RecordingOptions()
    if isinstance(front_end, FrontEnd):
        recording_options = front_end.complete_recording_options(recording_options)

    def of_one_recording(utterances: list[str]) -> dict[str, Features]:
        make = extractor(dataset, chain, recording_options)
        return dict(usable(utterances, make, skipped))

    by_recording = groupby(dataset.utterances, lambda key: dataset.segment(key)[0])
    parts = thread_map(of_one_recording, (list(utterances) for _, utterances in by_recording))
    made = {key: features for part in parts for key, features in part.items()}
    report_skipped(skipped, len(dataset.utterances))
    report_tracking_warnings(get_tracking_warnings(made))
    return MemoryDataset.like(dataset, made, skipped)


def transform(data: DataLike, *transforms: Transform) -> MemoryDataset:
    """The features after each transform in turn. A model trained on them will do the same."""
    dataset, skipped = as_dataset(data), dict[str, str]()
    chain = Chain.of(dataset)
    for link in transforms:
        chain = chain.then(link)

    def make(utterance: str) -> Features:
        features = dataset.features(utterance)
        for link in transforms:
            features = link.apply(features, dataset.speaker(utterance)).as_stored(chain.stored)
        return features

    made = dict(usable(dataset.utterances, make, skipped))
    report_skipped(skipped, len(dataset.utterances))
    return MemoryDataset.like(dataset, made, skipped)


def ready_chain(data: Dataset, front_end: FrontEnd | Chain, run_commands: bool) -> Chain:
    """Finds what would stop the extraction, before any slow work."""
    chain = front_end if isinstance(front_end, Chain) else Chain.starting(front_end)
    table = chain.front_end.table
    for row in data.rows(table).values() if isinstance(data, DataDir) else ():
        if row.value.endswith("|") and not run_commands:
            problem = "a command, which could do anything"
            remedy = "if you trust all of them, pass --run-commands true"
            raise LipcueError(fault(f"{data}/{table}", row.line, problem, remedy))
    chain.front_end.prepare()
    return chain


def extractor(
    data: Dataset, chain: Chain, given: RecordingOptions, output: Path | None = None
) -> FeatureMaker:
    """In a step's `output`, the front end may leave files of its own."""
    is_listed = isinstance(data, DataDir)
    is_cut_up = isinstance(data, DataDir) and data.has("segments")
    longest = LONGEST_RECORDING if is_cut_up else LONGEST_UTTERANCE

    @lru_cache(maxsize=1)
    def extract(recording: str) -> Features:
        entry = data.recording(chain.front_end.table, recording)
        source = Command(entry) if is_listed and entry.endswith("|") else Path(entry)
        notes = Notes(recording, {})
        try:
            with one_file(entry):
                return chain.front_end.extract_noting(source, given, longest, notes)
        finally:
            if output:
                for name, lines in notes.files.items():
                    (output / name).parent.mkdir(exist_ok=True)
                    write_lines(output / name, lines)

    def make(utterance: str) -> Features:
        recording, start, end = data.segment(utterance)
        features = extract(recording).between(start, end)
        if not len(features):
            raise UtteranceError("its segment lies outside the recording's frames")
        return chain.transformed(features, data.speaker(utterance))

    return make


def get_tracking_warnings(features_by_id: Mapping[str, Features]) -> dict[str, str]:
    """Return the quality warning and unobserved spans of each utterance that has any, as text."""
    warnings = {
        utterance_id: [features.doubt, *(span.describe() for span in features.unobserved_spans)]
        for utterance_id, features in features_by_id.items()
    }
    return {key: "; ".join(filter(None, texts)) for key, texts in warnings.items() if any(texts)}


def report_tracking_warnings(warnings: Mapping[str, str]) -> None:
    """Log the first few of `warnings`, which are by utterance id, and the count of the rest."""
    for utterance_id in sorted(warnings)[:_MAX_WARNING_COUNT]:
        log.warning("%s: %s", utterance_id, warnings[utterance_id])
    if len(warnings) > _MAX_WARNING_COUNT:
        log.warning("%d more utterances were poorly tracked", len(warnings) - _MAX_WARNING_COUNT)


def usable(
    utterances: Iterable[str], make: FeatureMaker, skipped: dict[str, str]
) -> Iterator[tuple[str, Features]]:
    """Those that cannot be used go to `skipped`, with their reasons."""
    for utterance in utterances:
        try:
            features = make(utterance)
            if problem := unusable(features.matrix(), features.frame_shift):
                raise UtteranceError(problem)
        except UtteranceError as error:
            skipped[utterance] = str(error)
        else:
            yield utterance, features
