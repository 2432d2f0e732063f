"""The inputs of kaldi.py: a finished recipe's system, and a corpus ten times its size."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lipcue.core.files import read_json
from lipcue.data.datadir import DataDir, write_layout, write_tables
from lipcue.features.timing import interpolate
from lipcue.features.writing import write_archive
from lipcue.jobs.record import RECORD, STATE
from lipcue.lang.lang import Lang

COPIES = 10
_NOISE = 0.1  # standard deviations
_SPEEDS = (0.9, 1.1)


@dataclass(frozen=True)
class Training:
    """How a recipe called train_mono.sh or train_tri.sh."""

    directory: Path  # that it ran in
    options: list[str]  # all that came before DATA
    settings: dict

    @classmethod
    def of(cls, model: Path):
        record = read_json(model / STATE / RECORD)
        directory, _, *words = record["command"]
        paths = 4 if "ali" in record["settings"] else 3
        return cls(Path(directory), words[:-paths], record["settings"])


@dataclass(frozen=True)
class Corpus:
    name: str
    train: Path
    dev: Path
    lang: Path
    mono: Training
    tri: Training
    grammar: Path | None = None  # if its transcripts are words

    @classmethod
    def of(cls, name: str, mono: Path, model: Path, grammar: Path | None = None):
        tri = Training.of(model)
        train, lang = Path(tri.settings["data"]), Path(tri.settings["lang"])
        dev = train.with_name(train.name.replace("train", "dev"))
        return cls(name, train, dev, lang, Training.of(mono), tri, grammar)

    def tenfold(self, folder: Path):
        for name, source in (("train", self.train), ("dev", self.dev)):
            if not (folder / name / "streams").exists():
                _write_copies(DataDir(source), folder / name)
        return replace(self, name=f"{self.name} x10", train=folder / "train", dev=folder / "dev")


def in_syllables(phones: list[str], lang: Lang) -> list[str]:
    """CSF22 has no word transcripts, so its word graph is a trigram of these."""
    vowels = set(sum(lang.chart.positions.values(), ()))
    return "".join(p + (" " if p in vowels else "_") for p in phones).removesuffix("_").split()


def _write_copies(data: DataDir, folder: Path) -> None:
    """Each copy has its own speed and noise."""
    random = np.random.default_rng(0)
    sources = {f"{key}-{copy}": key for key in data.utterances for copy in range(COPIES)}

    def perturbed(key):
        features = data.features(sources[key])
        frames = np.arange(len(features), dtype=float)
        matrix = interpolate(
            frames, features.matrix(), np.arange(0, len(frames), random.uniform(*_SPEEDS))
        )
        return data.layout.split(
            matrix + _NOISE * matrix.std(axis=0) * random.normal(size=matrix.shape)
        )

    folder.mkdir(parents=True, exist_ok=True)
    tables = write_archive(folder / "feats.ark", folder, sorted(sources), perturbed).tables
    for name in ("utt2spk", "text"):
        tables[name] = {key: data.row(name, source).value for key, source in sources.items()}
    write_tables(folder, tables)
    write_layout(folder, data.layout)
