"""Make CSF22's data directories, its dict directory and the text for its language model.

The label folder decides the set. A training sentence that is also in dev or test is left out.
"""

import logging
import shutil
from pathlib import Path
from typing import Annotated

from lipcue.cli import run_script
from lipcue.core.errors import LipcueError
from lipcue.core.files import numbered_lines, symbols, write_lines
from lipcue.data import datadir
from lipcue.data.tables import id_from_name, write_text
from lipcue.jobs.stage import Stage
from lipcue.lang.chart import CueChart
from lipcue.lang.lang import prepare_lang

LABEL_FOLDERS = {"test": "test_labels", "dev": "val_labels", "train": "train_labels"}
NOT_PHONES = ("<start>", "<end>", "q")  # q is a stray boundary mark
OTHER_CUER = "sent_"
SPEAKER = "csf22"
IPA = Path(__file__).with_name("ipa.txt")
# The label x stands for ə and ø, and the cuer makes both at the position of ø, the cheekbone.
CUED_IPA = {"x": ("ø", "ə")}
log = logging.getLogger("lipcue")


def run(
    corpus: Annotated[Path, "CSF22's repository, or the folder that it was unpacked in"],
    stage: Annotated[Stage, "LOCAL_DATA", "directory to write"],
) -> None:
    root = find_root(corpus)
    stage.depends_on(IPA)
    files = {
        id_from_name(file.stem.removesuffix("_coordinates")): str(file)
        for file in sorted(root.glob("mediapipe_*_coordinates/[!.]*_coordinates.csv"))
        if not file.name.startswith(OTHER_CUER)
    }
    labels = {name: read_labels(root / folder) for name, folder in LABEL_FOLDERS.items()}
    held_out = {phones for key, phones in labels["dev"].items() if key in files}
    held_out |= set(labels["test"].values())
    unlabelled = [key for key in files if not any(key in text for text in labels.values())]

    for name, text in labels.items():
        skipped = {key: "it has no landmark file" for key in text if key not in files}
        if name != "test":  # most were never published; in the test set, they count as errors
            text, skipped = {key: text[key] for key in text if key in files}, {}
        if name == "train":  # a repeat is no failure, so it keeps no text to be scored by
            skipped |= dict.fromkeys(unlabelled, "it has no labels")
            repeats = [key for key, phones in text.items() if phones in held_out]
            text = {key: phones for key, phones in text.items() if key not in repeats}
            skipped |= dict.fromkeys(repeats, "its sentence is also in dev or test")
        if not text.keys() - skipped.keys():
            raise LipcueError(f"{root / LABEL_FOLDERS[name]} has no labels with landmarks")
        tables = {
            "utt2spk": dict.fromkeys(text, SPEAKER),
            "text": {key: " ".join(phones) for key, phones in text.items()},
            "landmarks.scp": files,
        }
        datadir.write_tables(stage.work / name, datadir.skip(tables, skipped))
        for key, reason in skipped.items():
            log.warning("skipped %s: %s", key, reason)

    # Labels without landmarks still show which phones follow which.
    spare = labels["train"] | {key: text for key, text in labels["dev"].items() if key not in files}
    lm_text = {key: phones for key, phones in spare.items() if phones not in held_out}
    write_text(stage.work / "lm_text", lm_text)
    (stage.work / "dict").mkdir(exist_ok=True)
    phones = sorted({phone for sentence in spare.values() for phone in sentence})
    write_lines(stage.work / "dict/nonsilence_phones.txt", phones)
    shutil.copyfile(IPA, stage.work / "dict/ipa.txt")
    ipa = prepare_lang(stage.work / "dict").ipa
    chart = CueChart.read().in_symbols({**ipa, **CUED_IPA})
    write_lines(stage.work / "dict/chart.txt", chart.lines())


def find_root(corpus: Path) -> Path:
    for root in (corpus, corpus / "data", corpus / "csf22/data"):
        if (root / "train_labels").is_dir():
            return root
    raise LipcueError(f"{corpus} is not CSF22: it has no data/train_labels; check --corpus")


def read_labels(folder: Path) -> dict[str, tuple[str, ...]]:
    return {
        id_from_name(file.stem): tuple(
            phone
            for _, line in numbered_lines(file)
            for cell in symbols(line.lower())
            if (phone := cell.strip('",;')) and phone not in NOT_PHONES
        )
        for file in sorted(folder.glob("[!.]*.csv"))
        if not file.name.startswith(OTHER_CUER)
    }


if __name__ == "__main__":
    run_script()
