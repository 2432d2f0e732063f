"""Parts of a data directory. Utterances that a stage skipped are chosen like the others."""

import logging
import random
from collections.abc import Collection
from pathlib import Path

from lipcue.core.errors import LipcueError, fault, raise_faults
from lipcue.data.datadir import DataDir
from lipcue.data.tables import read_rows
from lipcue.jobs.workers import Job, Workers

log = logging.getLogger(__name__)


def choose_utterances(
    data: DataDir, listing: Path | None, speakers: Collection[str], count: int | None, seed: int
) -> list[str]:
    """A larger count adds to the choice of a smaller one."""
    kept = sorted([*data.utterances, *data.failed])
    if listing:
        listed = _listed(listing, data)
        kept = [utterance for utterance in kept if utterance in listed]
    if speakers:
        if unknown := set(speakers).difference(map(data.speaker, kept)):
            raise LipcueError(f"no utterance is {min(unknown)}'s; see {data.path / 'spk2utt'}")
        kept = [utterance for utterance in kept if data.speaker(utterance) in speakers]
    if len(kept) < (count or 1):
        raise LipcueError(f"only {len(kept)} utterances are left to choose from; ask for fewer")
    return random.Random(seed).sample(kept, len(kept))[:count] if count else kept


def write_shares(workers: Workers, data: DataDir) -> None:
    """Writes what each job would be given, as the data directories 1, 2 and so on."""
    count = workers.job_count(len(data.utterances))
    for number in range(1, count + 1):
        job = Job(number, count, workers.work, workers.scratch)
        share = [*job.share(data.utterances), *job.share(data.failed)]
        data.write_subset(workers.work / str(number), share)


def _listed(listing: Path, data: DataDir) -> set[str]:
    known, rows = {*data.utterances, *data.failed, *data.table("skipped")}, read_rows(listing)
    strangers = [row for row in rows if row.key not in known]
    raise_faults(
        [fault(listing, r.line, f"{r.key} is not in {data}", "remove the line") for r in strangers]
    )
    listed = {row.key for row in rows}
    if unlisted := set(data.failed) - listed:
        log.warning("the list leaves out %d skipped utterances of %s", len(unlisted), data)
    return listed
