"""What is fitted to frames that an alignment labels: LDA, tandem features, the mouth network."""

from collections.abc import Mapping

from lipcue.data.dataset import Dataset
from lipcue.data.validate import DataLike, as_dataset
from lipcue.features.chain import Chain, Transform
from lipcue.features.lda import LdaOptions, discriminant_projection
from lipcue.features.people import People
from lipcue.hmm.alignment import Alignments, AlignmentsLike, as_alignments
from lipcue.hmm.scorer import Scorer
from lipcue.hmm.targets import StateTargets, usable_phone_times
from lipcue.hmm.topology import Topology
from lipcue.jobs.workers import Job, Workers
from lipcue.lang.lang import Lang, LangLike, as_lang
from lipcue.nnet.options import MouthNetworkOptions, TandemOptions
from lipcue.system.model import Model, ModelLike, as_model

_StateLabelled = tuple[Dataset, Topology, Alignments]


def fit_lda(
    data: DataLike,
    model: ModelLike,
    alignments: AlignmentsLike,
    dimensions: Mapping[str, int],
    options: LdaOptions = LdaOptions(),
    *,
    workers: Workers | None = None,
) -> Transform:
    """Splicing, LDA and MLLT for each stream that is named. The classes are the model's states."""
    dataset, workers = as_dataset(data), workers or Workers()
    dataset.layout.require(dimensions)
    inputs = dataset, as_model(model).scorer.topology, as_alignments(alignments)
    return workers.one_job("lda", _lda_job, inputs=inputs, dimensions=dimensions, options=options)


def train_tandem(
    data: DataLike,
    lang: LangLike,
    alignments: AlignmentsLike,
    options: TandemOptions = TandemOptions(),
    *,
    workers: Workers | None = None,
) -> Transform:
    """A frame classifier for each stream, whose scores become that stream's features."""
    dataset, workers = as_dataset(data), workers or Workers()
    dataset.layout.require(options.shift)
    inputs = dataset, as_lang(lang), as_alignments(alignments)
    return workers.one_job("train", _tandem_job, inputs=inputs, options=options)


def train_mouth_net(
    data: DataLike,
    model: ModelLike,
    alignments: AlignmentsLike,
    options: MouthNetworkOptions = MouthNetworkOptions(),
    *,
    workers: Workers | None = None,
) -> Model:
    """A network over mouth pictures that scores the model's tied states."""
    dataset, model, workers = as_dataset(data), as_model(model), workers or Workers()
    dataset.layout.picture_side(options.stream)
    inputs = dataset, model.scorer.topology, as_alignments(alignments)
    scorer = workers.one_job("train", _mouth_job, inputs=inputs, options=options)
    return Model(scorer, Chain.of(dataset), model.lang, people=People.of(dataset))


def _lda_job(
    job: Job, inputs: _StateLabelled, dimensions: Mapping[str, int], options: LdaOptions
) -> Transform:
    data, topology, alignments = inputs
    targets = StateTargets(alignments, topology, data)
    return discriminant_projection(
        lambda: targets.with_features(data), data.layout, topology.unit_count, dimensions, options
    )


def _tandem_job(
    job: Job, inputs: tuple[Dataset, Lang, Alignments], options: TandemOptions
) -> Transform:
    from lipcue.nnet.tandem_training import train_classifiers

    data, lang, alignments = inputs
    times = usable_phone_times(alignments, data, lang, job.work)
    return train_classifiers(data, times, lang, options, job.work)


def _mouth_job(job: Job, inputs: _StateLabelled, options: MouthNetworkOptions) -> Scorer:
    from lipcue.nnet.mouth_training import train_mouth_network

    data, topology, alignments = inputs
    return train_mouth_network(data, StateTargets(alignments, topology, data), options, job.work)
