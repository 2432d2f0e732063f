"""Trains sequence networks, each from its own seed and in its own job."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TYPE_CHECKING

from lipcue.core import storage
from lipcue.core.arrays import Weights
from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.core.option_fields import require_in_range
from lipcue.data.dataset import Dataset, report_skipped
from lipcue.data.streams import Features
from lipcue.data.validate import DataLike, as_dataset
from lipcue.evaluate.scoring import count_errors
from lipcue.features.chain import Chain
from lipcue.features.people import People
from lipcue.hmm.pronounced import Pronounced
from lipcue.hmm.topology import BLANK, Topology
from lipcue.jobs.workers import Job, Workers
from lipcue.lang.lang import Lang, LangLike, as_lang
from lipcue.nnet.architecture import Architecture, ConvArchitecture
from lipcue.nnet.options import SequenceOptions
from lipcue.nnet.sentences import Sentence, fewest_scores
from lipcue.nnet.sequence_scorer import SequenceScorer
from lipcue.system.model import Model

if TYPE_CHECKING:
    from lipcue.nnet.sequence import SequenceNetwork


@dataclass(frozen=True)
class NetworkTraining:
    data: Dataset
    lang: Lang
    architecture: Architecture
    options: SequenceOptions
    dev: Dataset | None = None
    people: People | None = None

    def features(self, number: int) -> Features:
        key = self.data.utterances[number]
        features = self.data.features(key)
        return self.people.as_trained(features, self.data.speaker(key)) if self.people else features

    def check(self) -> None:
        """Finds what would stop the training, or the loading of its result."""
        if not isinstance(self.architecture, Architecture):
            raise LipcueError(f"{self.architecture!r:.60} is no instance of a lipcue.Architecture")
        storage.require_storable(self.architecture)
        require_in_range(self.architecture)
        require_in_range(self.options)
        self.lang.require_words(self.data)
        for data in filter(None, (self.data, self.dev)):
            Chain.of(self.data).require_same(data, self.data.layout, "training data")

    def sentences(self) -> tuple[list[Sentence], Mapping[str, str]]:
        """Those that can be trained on, and why the other utterances cannot."""
        data, sentences, skipped = self.data, [], {}
        for number, key in enumerate(data.utterances):
            try:
                features, words = self.lang.labelled(data, key)
            except UtteranceError as error:
                skipped[key] = str(error)
                continue
            if fewest_scores(self.lang.phones_of(words)) <= self.architecture.frame_count(features):
                sentences.append(Sentence(number, len(features), tuple(words)))
            else:
                skipped[key] = "too short for its transcript; check the two, or lower --period"
        return sentences, skipped

    def dev_accuracy(self, network: SequenceNetwork) -> float:
        """Of the phones, from the best unit of each frame, in the sentences that it can say."""
        assert self.dev
        dev, errors, count = self.dev, 0, 0
        for key, features in dev.usable_features():
            if not self.lang.can_say(dev.words(key)):
                continue
            placed = self.people.placed(features).features if self.people else features
            scores = network.log_probabilities(placed)
            best = scores.argmax(axis=1).tolist()
            heard = [self.lang.phones[unit] for unit, _ in groupby(best) if unit != BLANK]
            said = Pronounced(dev.words(key), self.lang).shown_by(scores)
            errors, count = errors + count_errors(said, heard), count + len(said)
        return 100 - 100 * errors / max(count, 1)


def train_nnet(
    data: DataLike,
    lang: LangLike,
    network: Architecture = ConvArchitecture(),
    options: SequenceOptions = SequenceOptions(),
    *,
    networks: int = 1,
    dev: DataLike | None = None,
    workers: Workers | None = None,
) -> Model:
    """Trains an ensemble of so many networks by CTC. Each epoch logs the accuracy on `dev`."""
    dataset, lang, workers = as_dataset(data), as_lang(lang), workers or Workers()
    training = NetworkTraining(dataset, lang, network, options, as_dataset(dev) if dev else None)
    training.check()
    if networks < 1:
        raise LipcueError(f"networks is {networks}; it must be above zero")
    sentences, skipped = training.sentences()
    report_skipped(skipped, len(dataset.utterances), workers.work)
    training = replace(training, people=People.of(dataset, pooled=True))
    trained = workers.jobs("train", networks, _train_job, training=training, sentences=sentences)
    scorer = SequenceScorer(Topology(lang.phones), dataset.layout, network, tuple(trained))
    return Model(scorer, Chain.of(dataset), lang, people=training.people)


def _train_job(job: Job, training: NetworkTraining, sentences: list[Sentence]) -> Weights:
    from lipcue.nnet.sequence_training import SequenceTraining
    from lipcue.nnet.weights import require_restorable, weights_of

    data, units = training.data, len(training.lang.phones)
    require_restorable(lambda: training.architecture.network(data.layout.widths, units))
    options = replace(training.options, seed=training.options.seed + job.number - 1)
    run = SequenceTraining(sentences, training.features, data.layout, training.lang, options)
    dev = training.dev
    is_scored = dev and any(training.lang.can_say(dev.words(key)) for key in dev.utterances)
    network = run.run(
        lambda: run.new_network(training.architecture),
        job.work / f"network{job.number}",
        training.dev_accuracy if is_scored else None,
    )
    return weights_of(network)
