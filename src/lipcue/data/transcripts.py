"""The words of each utterance, from wherever a user has them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from lipcue.data.dataset import Dataset, MemoryDataset
from lipcue.data.mlf import is_mlf, read_mlf
from lipcue.data.tables import read_text
from lipcue.data.validate import DataLike, as_dataset

Transcripts = Mapping[str, Sequence[str]]
TranscriptsLike = DataLike | Transcripts


def as_transcripts(source: TranscriptsLike) -> dict[str, list[str]]:
    """From a mapping of ids to words, a dataset, a Kaldi `text` or an MLF."""
    if isinstance(source, Mapping):
        text = MemoryDataset(text=source)
        return {key: text.words(key) for key in source}
    if isinstance(source, Dataset) or Path(source).is_dir():
        return as_dataset(source).references()
    return read_transcripts(Path(source))


def read_transcripts(path: Path) -> dict[str, list[str]]:
    """An MLF or a Kaldi `text`. A data directory's comes with the utterances that it skipped."""
    if path.is_file() and is_mlf(path):
        text = {key: [s.label for s in segments] for key, segments in read_mlf(path).items()}
    else:
        text = read_text(path)
    if path.name == "text" and (skipped := path.with_name("skipped_text")).exists():
        text = read_text(skipped) | text
    return text
