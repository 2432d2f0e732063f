"""From a corpus folder to its sets: in memory, or as data directories."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lipcue.core.files import StrPath, write_lines
from lipcue.corpus.corpus import Corpus
from lipcue.corpus.options import CorpusOptions, ImportOptions
from lipcue.corpus.probe import probe
from lipcue.data.ctm import ctm_lines
from lipcue.data.datadir import write_tables
from lipcue.data.dataset import MemoryDataset
from lipcue.data.landmarks import landmark_file
from lipcue.data.recordings import RecordingOptions
from lipcue.evaluate.splits import make_sets
from lipcue.jobs.stage import Stage
from lipcue.jobs.workers import Workers
from lipcue.lang.lang import Lang, prepare_lang

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CorpusSets:
    train: MemoryDataset
    dev: MemoryDataset
    test: MemoryDataset
    lang: Lang
    unused: Mapping[Path, str]  # each other file in the folder, and why it was not used


def read_corpus(
    folder: StrPath,
    options: CorpusOptions = CorpusOptions(),
    importing: ImportOptions = ImportOptions(),
) -> CorpusSets:
    """Checks a folder of videos or landmark files and their transcripts, and divides it."""
    workers = Workers()
    recording_options = RecordingOptions(importing.image_fps, untimed=importing.untimed)
    corpus, sets, unused = _divided(Path(folder), options, importing, recording_options, workers)
    datasets = {name: corpus.dataset(keys) for name, keys in sets.items()}
    return CorpusSets(**datasets, lang=prepare_lang(workers.work / "dict"), unused=unused)


def import_corpus(
    stage: Stage,
    folder: Path,
    options: CorpusOptions,
    importing: ImportOptions,
    recording_options: RecordingOptions,
) -> None:
    corpus, sets, _ = _divided(folder, options, importing, recording_options, stage)
    files = {key: corpus.utterances[key].path for keys in sets.values() for key in keys}
    if not corpus.is_cued:
        for name, keys in sets.items():
            corpus.write_data(stage.work / name, keys, "video.scp", files)
        return
    if videos := [k for k in files.keys() - corpus.failures() if corpus.utterances[k].is_video]:
        data = corpus.dataset(videos)
        write_tables(
            stage.work / "videos", {"utt2spk": data.speakers, "video.scp": data.recordings}
        )
    files |= {key: landmark_file(stage.output / "tracked", key) for key in videos}
    for name, keys in sets.items():
        corpus.write_data(stage.work / name, keys, "landmarks.scp", files)


def import_videos(directory: Path, corpus: Corpus) -> None:
    """As one set, with the labels' times if they all have some."""
    videos = {key: recording.path for key, recording in corpus.utterances.items()}
    corpus.write_data(directory / "all", videos, "video.scp", videos)
    times = {key: corpus.timed_phones(key) for key in sorted(videos.keys() - corpus.failures())}
    if all(times.values()):
        (directory / "times").mkdir(exist_ok=True)
        lines = (line for key, phones in times.items() for line in ctm_lines(key, phones))
        write_lines(directory / "times/phones.ctm", lines)
    corpus.finish(directory, videos)


def _divided(
    folder: Path,
    options: CorpusOptions,
    importing: ImportOptions,
    recording_options: RecordingOptions,
    workers: Workers,
) -> tuple[Corpus, dict[str, list[str]], dict[Path, str]]:
    corpus = Corpus(folder, options)
    cautions = probe(workers, corpus, recording_options)
    corpus.require_sound(importing.skip_bad)
    text = {key: corpus.transcribed.text[each] for key, each in corpus.utterances.items()}
    given = {key: corpus.entries[recording].subset for key, recording in corpus.utterances.items()}
    shares = {"dev": importing.dev_share, "test": importing.test_share}
    sets = make_sets(text, given, shares, importing.seed, corpus.failures())
    sizes = ", ".join(f"{name} {len(sets[name])}" for name in ("train", "dev", "test"))
    cuers = " ".join(sorted({entry.cuer for entry in corpus.entries.values()}))
    log.info("recordings: %s; cuers: %s", sizes, cuers)
    placed = [key for keys in sets.values() for key in keys]
    return corpus, sets, corpus.finish(workers.work, placed, sets["dev"] + sets["test"], cautions)
