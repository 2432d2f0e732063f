"""Trains a TDNN or a Jordan network to give each frame its viseme."""

from lipcue.data.dataset import Dataset
from lipcue.data.validate import DataLike, as_dataset
from lipcue.features.chain import Chain
from lipcue.features.people import People
from lipcue.hmm.alignment import Alignments, AlignmentsLike, as_alignments
from lipcue.hmm.scorer import Scorer
from lipcue.hmm.targets import usable_phone_times
from lipcue.jobs.workers import Job, Workers
from lipcue.lang.lang import Lang, LangLike, as_lang
from lipcue.system.model import Model
from lipcue.visemes.options import VisemeNetworkOptions


def train_viseme_net(
    data: DataLike,
    lang: LangLike,
    alignments: AlignmentsLike,
    options: VisemeNetworkOptions = VisemeNetworkOptions(),
    *,
    workers: Workers | None = None,
) -> Model:
    dataset, lang, workers = as_dataset(data), as_lang(lang), workers or Workers()
    inputs = dataset, lang, as_alignments(alignments)
    scorer = workers.one_job("train", _train_job, inputs=inputs, options=options)
    return Model(scorer, Chain.of(dataset), lang, people=People.of(dataset))


def _train_job(
    job: Job, inputs: tuple[Dataset, Lang, Alignments], options: VisemeNetworkOptions
) -> Scorer:
    from lipcue.visemes.network import train_viseme_network

    data, lang, alignments = inputs
    times = usable_phone_times(alignments, data, lang, job.work)
    return train_viseme_network(data, times, lang, options, job.work)
