"""Runs a recipe's experiment on several random splits, and averages its test scores."""

import logging
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from lipcue.core.errors import LipcueError
from lipcue.core.files import read_json, write_json
from lipcue.core.parallel import cores
from lipcue.evaluate.significance import mean_over_splits
from lipcue.jobs.array import LOCAL_RUNNER
from lipcue.jobs.audit import Audit
from lipcue.jobs.stage import Stage
from lipcue.jobs.workers import Job

log = logging.getLogger(__name__)


def repeat_splits(
    stage: Stage, script: str, data: Path, splits: int, test_share: float, dev_share: float
) -> None:
    if splits < 2 or not 0 < test_share < 1:
        raise LipcueError("an interval needs at least 2 splits and a test share between 0 and 1")
    command = shlex.split(script)
    # The steps that it runs add the files that they read.
    stage.depends_on(
        *map(Path, command[:1]), *Path("local").glob("*.sh"), *Path("local").glob("*.py")
    )
    shares = ["--test-share", str(test_share), "--dev-share", str(dev_share)]
    arguments = {"command": command, "shares": shares, "data": data, "output": stage.output}
    scores = list(stage.jobs("split", splits, _split_job, (), **arguments))
    files = (
        stage.output / f"{number}/exp/{system}/decode_test/score.json"
        for number, split in enumerate(scores, 1)
        for system in split
    )
    stage.includes(list(files))
    summary: dict[str, Any] = {}
    for system in sorted(set.intersection(*map(set, scores))):
        summary[system] = {"splits": splits}
        for measure in ("corr", "acc"):
            values = [split[system][measure] for split in scores]
            mean, interval = mean_over_splits(values, test_share)
            summary[system] |= {
                measure: round(mean, 2),
                f"{measure}_interval": [round(end, 2) for end in interval],
                f"{measure}_by_split": values,
            }
        log.info("%s: mean Corr %.2f, Acc %.2f", system, summary[system]["corr"], mean)
    if not summary:
        raise LipcueError(f"{script} left no exp/SYSTEM/decode_test/score.json")
    write_json(stage.work / "splits.json", summary)


def _split_job(
    job: Job, command: list[str], shares: list[str], data: Path, output: Path
) -> dict[str, Any]:
    folder = output / str(job.number)
    folder.mkdir(exist_ok=True)
    make_sets = [sys.executable, "-m", "lipcue", "make-sets", "--seed", str(job.number), *shares]
    environment = os.environ | {"LIPCUE_CMD": LOCAL_RUNNER, "LIPCUE_NJ": str(cores())}
    with (folder / "run.log").open("w") as file:
        for words in (
            [*make_sets, str(data), f"{folder}/data/local"],
            [*command, "--work-dir", str(folder)],
        ):
            if subprocess.call(words, stdout=file, stderr=file, env=environment):
                raise LipcueError(f"split {job.number} failed; see {file.name}")
    # An earlier version of the script may have left other systems.
    files, audit = folder.glob("exp/*/decode_test/score.json"), Audit()
    return {f.parents[1].name: read_json(f) for f in files if not audit.outdated(str(f))}
