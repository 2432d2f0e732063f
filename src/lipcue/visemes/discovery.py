"""From aligned lip features to a table of visemes, and a picture of the maps behind it."""

import logging

from lipcue.core.files import write_json
from lipcue.data.dataset import Dataset
from lipcue.data.validate import DataLike, as_dataset
from lipcue.hmm.alignment import Alignments, AlignmentsLike, as_alignments
from lipcue.hmm.targets import usable_phone_times
from lipcue.jobs.workers import Job, Workers
from lipcue.lang.lang import Lang, LangLike, as_lang
from lipcue.visemes.options import VisemeOptions
from lipcue.visemes.table import TABLE_FILE, viseme_classes, write_viseme_table

log = logging.getLogger(__name__)


def find_visemes(
    data: DataLike,
    lang: LangLike,
    alignments: AlignmentsLike,
    options: VisemeOptions = VisemeOptions(),
    *,
    workers: Workers | None = None,
) -> dict[str, str]:
    """The viseme of each phone."""
    inputs = as_dataset(data), as_lang(lang), as_alignments(alignments)
    workers = workers or Workers()
    visemes, unseen = workers.one_job("map", _map_job, inputs=inputs, options=options)
    if unseen:
        log.warning("no data for %s: each is a viseme of its own", " ".join(unseen))
    for name, phones in viseme_classes(visemes).items():
        log.info("%s: %s", name, " ".join(phones))
    return visemes


def _map_job(
    job: Job, inputs: tuple[Dataset, Lang, Alignments], options: VisemeOptions
) -> tuple[dict[str, str], list[str]]:
    from lipcue.visemes.maps import cluster, phone_maps
    from lipcue.visemes.picture import draw_maps

    data, lang, alignments = inputs
    times = usable_phone_times(alignments, data, lang, job.work)
    maps = phone_maps(((data.features(key), times[key]) for key in times), lang, options)
    visemes = cluster(maps, options.classes)
    unseen = [phone for phone in lang.phones[1:] if phone not in visemes]
    visemes |= {phone: f"U{number}" for number, phone in enumerate(unseen, 1)}
    classes, described = viseme_classes(visemes), [each.described(visemes) for each in maps]
    write_viseme_table(job.work / TABLE_FILE, visemes)
    write_json(job.work / "visemes.json", {"visemes": classes, "maps": described})
    draw_maps(job.work / "map.png", described, classes)
    return visemes, unseen
