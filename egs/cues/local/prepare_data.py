"""Make the sets of the second cuer and of the Mandarin clips, and their dict directories.

cuer2_dev and cuer2_test have the hand's labels. cuer2_sound has the phones of the Montreal Forced
Aligner, whose times go to mfa/. both_dev joins the two cuers' dev sets, and each SET_words has the
sentences of SET in words.
"""

import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Annotated

from lipcue.cli import run_script
from lipcue.core.errors import LipcueError
from lipcue.core.files import whole_text, write_lines
from lipcue.corpus.corpus import Corpus
from lipcue.corpus.options import CorpusOptions
from lipcue.data import datadir
from lipcue.data.ctm import ctm_lines
from lipcue.data.datadir import DataDir
from lipcue.data.tables import read_text
from lipcue.data.textgrid import read_textgrid
from lipcue.jobs.stage import Stage
from lipcue.lang.chart import CueChart
from lipcue.lang.lang import prepare_lang
from lipcue.lang.phonetics import Ipa, plain_ipa

PROMPTS = Path(__file__).parents[2] / "french/local/prompts.txt"
BOUNDARY_MARKS = ("<start>", "<end>", "q")  # q ends a word or a group
SYMBOL_SEPARATOR = "_"
CUED_IPA = {"ə": ("ø", "ə")}  # the second cuer makes the schwa at the position of ø, the cheekbone
RENUMBERED = {"sent_02": "sent_99", "sent_04": "sent_97"}  # among the sentences and sounds
DEV_SENTENCES = 16
AS_CUED = {"c": "k", "ɟ": "g", "ʎ": "l", "mʲ": "m", "ɑ": "a"}  # the aligner writes finer sounds


def run(
    csf22: Annotated[Path, "what egs/csf22/local/prepare_data.py wrote"],
    corpora: Annotated[Path, "directory that holds cuer2/, and optionally people/ and french/"],
    stage: Annotated[Stage, "LOCAL_DATA", "directory to write"],
) -> None:
    stage.depends_on(PROMPTS)
    cuer2_words = write_second_cuer(stage.work, corpora / "cuer2")
    write_dict_directories(stage.work, prepare_lang(csf22 / "dict").ipa, cuer2_words)
    dev_sets = DataDir(csf22 / "dev"), DataDir(stage.work / "cuer2_dev")
    tables = {
        name: dev_sets[0].table(name) | dev_sets[1].table(name)
        for name in ("utt2spk", "text", "landmarks.scp")
    }
    datadir.write_tables(stage.work / "both_dev", tables)
    csf22_sentences = read_csf22_sentences(corpora / "french")
    for name in ("dev", "test"):
        cuer2_set = DataDir(stage.work / f"cuer2_{name}")
        cuer2_sentences = read_second_cuer_sentences(corpora / "cuer2", cuer2_set.utterances)
        write_sentences(stage.work / f"cuer2_{name}_words", cuer2_set, cuer2_sentences)
        write_sentences(stage.work / f"csf22_{name}_words", DataDir(csf22 / name), csf22_sentences)
    if (clips := corpora / "people/mandarin").is_dir():
        write_mandarin(stage.work / "mandarin", clips)


def write_dict_directories(directory: Path, ipa: Ipa, words: Iterable[str]) -> None:
    """Write dict_labels for CSF22's symbols and the `words` made of them, and dict_phones."""
    lexicon = (
        " ".join([word, *(ipa[symbol][0] for symbol in word.split(SYMBOL_SEPARATOR))])
        for word in sorted({*ipa, *words})
    )
    chart = CueChart.read()
    phones = chart.consonants + chart.vowels
    cued_chart = chart.in_symbols({phone: (phone,) for phone in phones} | CUED_IPA)
    for name, lines in {
        "dict_labels/lexicon.txt": lexicon,
        "dict_phones/nonsilence_phones.txt": phones,
        "dict_phones/chart.txt": cued_chart.lines(),
    }.items():
        (directory / name).parent.mkdir(exist_ok=True)
        write_lines(directory / name, lines)


def read_csf22_sentences(corpus: Path) -> dict[str, str]:
    """Return the text of each utterance that has a prompt, or nothing if `corpus` has none."""
    if not (archives := sorted(corpus.rglob("UseCase1_transcriptions.zip"))):
        return {}
    with zipfile.ZipFile(archives[0]) as archive:
        names = (name for name in archive.namelist() if name.endswith(".lab"))
        prompts = {Path(name).stem: archive.read(name) for name in names}
    return {key: prompts[prompt].decode() for key, [prompt] in read_text(PROMPTS).items()}


def read_second_cuer_sentences(corpus: Path, utterance_ids: Iterable[str]) -> dict[str, str]:
    """Return the text of each of `utterance_ids` that has a file in `corpus`."""
    directory = corpus / "stimuli/sentences/txt"
    files = {key: directory / f"{RENUMBERED.get(key, key)}.txt" for key in utterance_ids}
    return {key: whole_text(file) for key, file in files.items() if file.exists()}


def write_sentences(directory: Path, data: DataDir, sentences: Mapping[str, str]) -> None:
    """Write the utterances of `data` that have one of `sentences`, if any do, with that as text."""
    text = {key: " ".join(sentences[key].split()) for key in data.utterances if key in sentences}
    if text:
        tables = {
            name: {key: value for key, value in data.table(name).items() if key in text}
            for name in ("utt2spk", "landmarks.scp")
        }
        datadir.write_tables(directory, tables | {"text": text})


def read_label_words(file: Path) -> list[str]:
    """Return each run of symbols between two boundary marks, joined by `SYMBOL_SEPARATOR`."""
    runs = groupby(whole_text(file).split(), BOUNDARY_MARKS.__contains__)
    return [SYMBOL_SEPARATOR.join(symbols) for is_mark, symbols in runs if not is_mark]


def write_second_cuer(directory: Path, cuer2: Path) -> set[str]:
    """Write the second cuer's sets, and return the words of their labels."""
    found = sorted(cuer2.glob("data/mediapipe_*_coordinates/sent_*_coordinates.csv"))
    files = {file.stem.removesuffix("_coordinates"): file for file in found}
    labels = {
        file.stem: read_label_words(file)
        for file in sorted(cuer2.glob("data/*_labels/sent_*.csv"))
        if file.stem in files
    }
    if not labels:
        raise LipcueError(f"{cuer2} has no labelled sent_NN_coordinates.csv; check --corpora")
    stems = {key: RENUMBERED.get(key, key) for key in labels}
    sentences = cuer2 / "stimuli/sentences"
    grids = {key: sentences / f"mfa_out/{stem}.TextGrid" for key, stem in stems.items()}
    timed = {
        key: [
            replace(phone, label=AS_CUED.get(phone.label, plain_ipa(phone.label)))
            for phone in read_textgrid(grid)["phones"]
        ]
        for key, grid in grids.items()
        if grid.exists()
    }
    french = {*CueChart.read().consonants, *CueChart.read().vowels}
    timed = {key: own for key, own in timed.items() if french.issuperset(p.label for p in own)}
    keys = list(labels)
    for name, text in {
        "cuer2_dev": {key: labels[key] for key in keys[:DEV_SENTENCES]},
        "cuer2_test": {key: labels[key] for key in keys[DEV_SENTENCES:]},
        "cuer2_sound": {key: [phone.label for phone in own] for key, own in timed.items()},
    }.items():
        tables = {
            "utt2spk": dict.fromkeys(text, "cuer2"),
            "text": {key: " ".join(symbols) for key, symbols in text.items()},
            "landmarks.scp": {key: files[key] for key in text},
            "wav.scp": {key: sentences / f"wav/{stems[key]}.wav" for key in text},
        }
        datadir.write_tables(directory / name, tables)
    (directory / "mfa").mkdir(exist_ok=True)
    lines = (line for key, own in timed.items() for line in ctm_lines(key, own))
    write_lines(directory / "mfa/phones.ctm", lines)
    return {word for words in labels.values() for word in words}


def write_mandarin(directory: Path, clips: Path) -> None:
    corpus = Corpus(clips, CorpusOptions(chart="mandarin"))
    corpus.require_sound(skip_bad=False)
    videos = {key: recording.path for key, recording in corpus.utterances.items()}
    corpus.write_data(directory / "all", videos, "video.scp", videos)
    corpus.finish(directory, videos)


if __name__ == "__main__":
    run_script()
