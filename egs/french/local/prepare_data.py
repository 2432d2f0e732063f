"""Make both cuers' sets in IPA and in words, the dict directory, and folds of CSF22's train.

SET_words has the recordings of SET whose sentences are known. The second cuer's set is cuer2.
"""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from lipcue.cli import run_script
from lipcue.core.errors import LipcueError
from lipcue.core.files import whole_text, write_lines
from lipcue.data import datadir
from lipcue.data.datadir import DataDir
from lipcue.data.tables import read_text, write_text
from lipcue.jobs.stage import Stage
from lipcue.lang.french import enrolment_sentences
from lipcue.lang.lang import prepare_lang
from lipcue.lang.language import language_named
from lipcue.lang.phonetics import Ipa

PROMPTS = Path(__file__).with_name("prompts.txt")
FOLDS = 3
NOT_PHONES = ("<start>", "<end>", "q")  # q ends a word or a group
RENUMBERED = {"sent_02": "sent_99", "sent_04": "sent_97"}  # among the second cuer's sentences
Transcripts = Mapping[str, Sequence[str]]


def run(
    csf22: Annotated[Path, "what egs/csf22/local/prepare_data.py wrote"],
    siwis: Annotated[Path, "folder that holds UseCase1_transcriptions.zip"],
    cuer2: Annotated[Path, "folder whose data/ holds the second cuer's landmarks and labels"],
    sentences2: Annotated[Path, "folder of that cuer's sentences, sent_NN.txt"],
    stage: Annotated[Stage, "LOCAL_DATA", "directory to write"],
) -> None:
    stage.depends_on(PROMPTS, *(csf22 / name for name in ("train", "dev", "test", "dict")))
    sounds, sentences = prepare_lang(csf22 / "dict").ipa, read_sentences(siwis)
    for name in ("train", "dev", "test"):
        data = DataDir(csf22 / name)
        phones = {key: [sounds[p][0] for p in said] for key, said in data.references().items()}
        words = {key: sentences[key] for key in phones if key in sentences}
        write_set(stage.work / name, data, phones)
        write_set(stage.work / f"{name}_words", data, words)
        if name == "train":
            write_folds(stage.work / "folds", phones, sorted(words))
            write_everyday(stage.work / "everyday/text", words)
    write_second_cuer(stage.work, cuer2 / "data", sentences2, sounds)
    (stage.work / "dict").mkdir(exist_ok=True)
    write_lines(stage.work / "dict/nonsilence_phones.txt", (own[0] for own in sounds.values()))
    write_lines(stage.work / "dict/ipa.txt", (" ".join([own[0], *own]) for own in sounds.values()))


def read_sentences(siwis: Path) -> dict[str, list[str]]:
    """The words of each recording."""
    if not (archives := sorted(siwis.rglob("UseCase1_transcriptions.zip"))):
        raise LipcueError(f"{siwis} has no UseCase1_transcriptions.zip; check --corpora")
    with zipfile.ZipFile(archives[0]) as archive:
        names = (name for name in archive.namelist() if name.endswith(".lab"))
        labs = {Path(name).stem: archive.read(name) for name in names}
    french, prompts = language_named("fr"), read_text(PROMPTS)
    return {key: french.words_of(labs[prompt].decode()) for key, [prompt] in prompts.items()}


def write_second_cuer(directory: Path, data: Path, sentences: Path, sounds: Ipa) -> None:
    """Its labels are in CSF22's symbols. Some are incomplete, and stay as they are."""
    found = data.glob("mediapipe_*_coordinates/sent_*_coordinates.csv")
    files = {file.stem.removesuffix("_coordinates"): file for file in found}
    labels = {f.stem: f for f in data.glob("*_labels/sent_*.csv") if f.stem in files}
    if not labels:
        raise LipcueError(f"{data} has no labelled sent_NN_coordinates.csv; check --corpora")
    phones = {
        key: [sounds[symbol][0] for symbol in whole_text(file).split() if symbol not in NOT_PHONES]
        for key, file in labels.items()
    }
    french = language_named("fr")
    texts = {key: sentences / f"{RENUMBERED.get(key, key)}.txt" for key in labels}
    words = {key: french.words_of(whole_text(file)) for key, file in texts.items() if file.exists()}
    for name, text in (("cuer2", phones), ("cuer2_words", words)):
        tables = {
            "utt2spk": dict.fromkeys(text, "cuer2"),
            "text": {key: " ".join(symbols) for key, symbols in text.items()},
            "landmarks.scp": {key: files[key] for key in text},
        }
        datadir.write_tables(directory / name, tables)


def write_set(directory: Path, data: DataDir, text: Transcripts) -> None:
    """A recording that was skipped stays so, and still counts as errors."""
    tables = {
        "utt2spk": {key: data.speaker(key) for key in text},
        "text": {key: " ".join(symbols) for key, symbols in text.items()},
        "landmarks.scp": data.table("landmarks.scp"),
    }
    skipped = {key: reason for key, reason in data.reasons_skipped().items() if key in text}
    datadir.write_tables(directory, datadir.skip(tables, skipped))


def write_everyday(file: Path, prompts: Transcripts) -> None:
    """Train's prompts, which are mostly parliament's, and about as many everyday sentences."""
    french, sentences = language_named("fr"), enrolment_sentences()
    repeated = sentences * (len(prompts) // len(sentences))
    everyday = {f"everyday{n}": french.words_of(each) for n, each in enumerate(repeated)}
    file.parent.mkdir(exist_ok=True)
    write_text(file, {**prompts, **everyday})


def write_folds(directory: Path, phones: Transcripts, worded: Sequence[str]) -> None:
    """Every repetition of a held-out sentence stays out of its fold's training."""
    for fold in range(FOLDS):
        held_out, folder = worded[fold::FOLDS], directory / str(fold + 1)
        unseen = {tuple(phones[key]) for key in held_out}
        folder.mkdir(parents=True, exist_ok=True)
        write_lines(folder / "held_out", held_out)
        write_lines(folder / "train", (key for key in phones if tuple(phones[key]) not in unseen))


if __name__ == "__main__":
    run_script()
