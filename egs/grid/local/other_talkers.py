"""Make a data directory of the GRID talkers who were not trained on."""

from pathlib import Path
from typing import Annotated

from clips import find_root, read_clips, talkers_in, write_set

from lipcue.cli import run_script
from lipcue.data.tables import read_table
from lipcue.jobs.stage import Stage


def run(
    corpus: Annotated[Path, "folder with sN/ and alignments/sN/"],
    train: Annotated[Path, "data directory whose talkers are left out"],
    stage: Annotated[Stage, "DATA", "data directory to write"],
    *,
    talkers: Annotated[str, "with commas between them, or all"] = "all",
) -> None:
    root, known = find_root(corpus), set(read_table(train / "utt2spk").values())
    stage.depends_on(Path(__file__).with_name("clips.py"))
    others = [talker for talker in talkers_in(root, talkers) if talker not in known]
    write_set(stage.work, read_clips(root, others), "other talkers")


if __name__ == "__main__":
    run_script()
