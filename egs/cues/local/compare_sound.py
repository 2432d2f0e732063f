"""Compare the times that `lipcue annotate` finds with outside ones, into times.json.

For the sound that is its error. For the lips it is also their lead over the sound.
"""

import csv
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import numpy as np

from lipcue.cli import run_script
from lipcue.core.files import all_lines, write_json
from lipcue.data.ctm import read_ctm
from lipcue.jobs.stage import Stage

TOLERANCE = 40  # milliseconds


def run(
    cues: Annotated[Path, "cues.csv, of the same phones"],
    times: Annotated[Path, "phones.ctm"],
    stage: Annotated[Stage, "OUT", "directory to write"],
) -> None:
    known = {key: iter(phones) for key, phones in read_ctm(times).items()}
    early, count = defaultdict(list), 0
    for row in (row for row in csv.DictReader(all_lines(cues)) if row["phones"]):
        last = [next(known[row["file"]]) for _ in row["phones"].split()][-1]
        count += 1
        for column in ("sound", "lips") if row["mismatch"] else ("sound", "lips", "target"):
            if row[column]:
                early[column].append(1000 * ((last.start + last.end) / 2 - float(row[column])))
    figures = {
        column: {
            "timed": round(100 * len(own) / count, 1),
            "quartiles": np.percentile(own, [25, 50, 75]).round().tolist(),
            "within": round(100 * np.mean(np.abs(own) <= TOLERANCE), 1),
        }
        for column, own in early.items()
    }
    write_json(stage.work / "times.json", {"syllables": count, "tolerance": TOLERANCE} | figures)


if __name__ == "__main__":
    run_script()
