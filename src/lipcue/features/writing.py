"""Writes features as a data directory, an utterance at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lipcue.core.files import StrPath, new_directory
from lipcue.core.parallel import progress
from lipcue.data import datadir
from lipcue.data.archive import ArchiveWriter
from lipcue.data.datadir import DataDir
from lipcue.data.dataset import Dataset, only_layout, report_skipped
from lipcue.data.landmarks import warn_if_untimed
from lipcue.data.recordings import RecordingOptions
from lipcue.data.streams import Layout
from lipcue.data.validate import as_data_dir
from lipcue.features.chain import Chain, Transform
from lipcue.features.front_end import FrontEnd, LandmarkFrontEnd
from lipcue.features.making import (
    FeatureMaker,
    extractor,
    get_tracking_warnings,
    ready_chain,
    report_tracking_warnings,
    usable,
)
from lipcue.jobs.stage import Stage
from lipcue.jobs.workers import Job


@dataclass(frozen=True)
class Written:
    """One archive, as the tables that describe it."""

    tables: datadir.Tables
    layouts: dict[str, Layout]  # each one met, by the first utterance that had it
    skipped: dict[str, str]
    warnings: dict[str, str]  # about the tracking, by utterance id


def write_data(data: Dataset, directory: StrPath) -> DataDir:
    """Writes features and transcripts as a new data directory, which any step can read."""
    output, chain, skipped = Path(directory).absolute(), Chain.of(data), data.reasons_skipped()
    text = (
        {key: " ".join(words) for key, words in data.references().items()} if data.has_text else {}
    )
    speakers = {key: data.speaker(key) for key in {*data.utterances, *text}}
    lacking = dict.fromkeys(speakers.keys() - set(data.utterances), "it has no features")
    tables = datadir.skip({"utt2spk": speakers, "text": text}, lacking | skipped)
    with new_directory(output) as folder:
        archive = folder / f"feats-{chain.digest}.1.ark"
        written = write_archive(archive, output, data.utterances, data.features)
        write_data_dir(folder, tables, chain, [written])
    return DataDir(directory)


def write_extracted(
    stage: Stage,
    path: Path,
    front_end: FrontEnd | Chain,
    given: RecordingOptions | None = None,
    run_commands: bool = False,
) -> None:
    data = as_data_dir(path)
    chain = ready_chain(data, front_end, run_commands)
    stage.depends_on(path / chain.front_end.table)
    recording_options = given or RecordingOptions()
    recordings = [Path(row.value) for row in data.rows(chain.front_end.table).values()]
    if isinstance(front_end, FrontEnd):  # a model has no default for image directories
        recording_options = recording_options.with_default_image_fps(recordings)
    if isinstance(chain.front_end, LandmarkFrontEnd) and not recording_options.untimed.source_fps:
        warn_if_untimed(recordings, chain.front_end.untimed)
    _in_jobs(stage, data, chain, _extract_job, chain=chain, given=recording_options)


def write_transformed(stage: Stage, path: Path, transform: Transform) -> None:
    data = as_data_dir(path)
    _in_jobs(stage, data, Chain.of(data).then(transform), _transform_job, transform=transform)


def write_archive(
    path: Path, output: Path, utterances: Sequence[str], make: FeatureMaker
) -> Written:
    """Writes `path`, which the tables will look for under `output`."""
    tables: datadir.Tables = {"feats.scp": {}, "utt2num_frames": {}, "utt2offset": {}}
    layouts, skipped = dict[Layout, str](), dict[str, str]()
    warnings = dict[str, str]()
    with path.open("wb") as file:
        archive = ArchiveWriter(file, output / path.name)
        for utterance, features in usable(progress(utterances, path.name), make, skipped):
            tables["feats.scp"][utterance] = archive.add_matrix(utterance, features.matrix())
            tables["utt2num_frames"][utterance] = str(len(features))
            tables["utt2offset"][utterance] = str(round(float(features.offset), 6))
            layouts.setdefault(features.layout, utterance)
            warnings |= get_tracking_warnings({utterance: features})
    return Written(tables, {first: layout for layout, first in layouts.items()}, skipped, warnings)


def write_data_dir(
    directory: Path, source: datadir.Tables, chain: Chain, parts: list[Written]
) -> None:
    """The source's tables, with these features in place of any that it had."""
    skipped = {key: reason for part in parts for key, reason in part.skipped.items()}
    report_skipped(skipped, len(source["utt2spk"]))
    report_tracking_warnings({key: text for part in parts for key, text in part.warnings.items()})
    layout = only_layout({each: first for part in parts for first, each in part.layouts.items()})
    outdated = (*datadir.FEATURE_TABLES, "cmvn.scp")
    tables = {name: table for name, table in source.items() if name not in outdated}
    for part in parts:
        for name, table in part.tables.items():
            tables.setdefault(name, {}).update(table)
    datadir.write_tables(directory, datadir.skip(tables, skipped))
    datadir.write_layout(directory, layout)
    chain.write(directory)


def _in_jobs(
    stage: Stage, data: DataDir, chain: Chain, job: Callable[..., Written], /, **arguments: object
) -> None:
    count, archives = stage.job_count(len(data.utterances)), stage.output / f"feats-{chain.digest}"
    parts = stage.jobs("features", count, job, (), data=data, archives=archives, **arguments)
    write_data_dir(stage.work, data.tables(), chain, list(parts))


def _extract_job(
    job: Job, data: DataDir, archives: Path, chain: Chain, given: RecordingOptions
) -> Written:
    return _write_share(job, data, archives, extractor(data, chain, given, job.work))


def _transform_job(job: Job, data: DataDir, archives: Path, transform: Transform) -> Written:
    return _write_share(
        job, data, archives, lambda key: transform.apply(data.features(key), data.speaker(key))
    )


def _write_share(job: Job, data: DataDir, archives: Path, make: FeatureMaker) -> Written:
    path = job.work / f"{archives.name}.{job.number}.ark"
    return write_archive(path, archives.parent, job.share(data.utterances), make)
