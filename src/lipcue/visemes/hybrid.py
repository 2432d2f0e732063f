"""Rogozan and Deléglise's hybrids: an HMM finds the segments, and a network labels them again."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lipcue.core.errors import LipcueError
from lipcue.core.registry import register
from lipcue.data.ctm import Segment
from lipcue.data.streams import Features
from lipcue.evaluate.scoring import GAP, Pair
from lipcue.system.model import Model, Relabeller
from lipcue.visemes.options import ConfusionOptions

if TYPE_CHECKING:
    from lipcue.visemes.network import VisemeNetwork

log = logging.getLogger(__name__)
Choices = Mapping[str, tuple[str, ...]]  # for a label of the HMM, those that may take its place
_FEWEST_CONFUSIONS = 3  # fewer are chance


def confusable(hmm: Counter[Pair], network: Counter[Pair], options: ConfusionOptions) -> Choices:
    """Takes two confusion matrices, as counts of (reference, hypothesis)."""
    given = Counter[str]()
    for (_, heard), count in hmm.items():
        given[heard] += count
    choices: dict[str, tuple[str, ...]] = {}
    for (said, heard), count in sorted(hmm.items()):
        if said == heard or GAP in (said, heard):
            continue
        by_hmm, by_network = (
            counts[said, heard] + counts[heard, said] for counts in (hmm, network)
        )
        is_often = count >= max(options.often * given[heard], _FEWEST_CONFUSIONS)
        if is_often and by_network <= options.rarely * by_hmm:
            choices[heard] = (*choices.get(heard, ()), said)
    shown = "; ".join(f"{label} as {' or '.join(choices[label])}" for label in sorted(choices))
    log.info("the network may relabel %s", shown or "nothing, since it is nowhere clearly better")
    return choices


@register("viseme_relabeller")
@dataclass(frozen=True)
class VisemeRelabeller(Relabeller):
    network: VisemeNetwork
    choices: Choices

    def may_change(self, words: Sequence[str]) -> bool:
        return not self.choices.keys().isdisjoint(words)

    def labels(self, features: Features, segments: Sequence[Segment]) -> list[str]:
        posteriors, visemes = self.network.log_posteriors(features), self.network.topology.phones
        middles, labels = features.times + features.frame_shift / 2, []
        for segment in segments:
            first, stop = np.searchsorted(middles, (segment.start, segment.end))
            support = dict(zip(visemes, posteriors[first:stop].sum(axis=0), strict=True))
            rivals = (segment.label, *self.choices.get(segment.label, ()))
            labels.append(max(rivals, key=support.__getitem__) if rivals[1:] else segment.label)
        return labels


def make_hybrid(hmm: Model, network: Model, choices: Choices | None = None) -> Model:
    """It searches as the HMM does. Unless given choices, the network labels every segment."""
    from lipcue.visemes.network import VisemeNetwork

    visemes = hmm.scorer.topology.phones
    if not isinstance(network.scorer, VisemeNetwork):
        remedy = "train one with steps/train_viseme_net.sh"
        raise LipcueError(f"the network is not a TDNN or Jordan network; {remedy}")
    is_alike = (visemes, hmm.scorer.layout) == (
        network.scorer.topology.phones,
        network.scorer.layout,
    )
    if not (is_alike and hmm.chain.same_as(network.chain)):
        remedy = "train both on the same data and lang"
        raise LipcueError(f"the network's visemes or features are not the HMM's; {remedy}")
    if choices is None:
        choices = dict.fromkeys(visemes[1:], visemes[1:])
    elif not set(choices).union(*choices.values()) <= set(visemes):
        raise LipcueError("the symbols that were confused are not the visemes; decode dev again")
    lexicon = hmm.graph.lang.lexicon if hmm.graph else {}
    if any(phones != (word,) for word, entries in lexicon.items() for _, phones in entries):
        remedy = "build it with a lang directory from utils/prepare_viseme_lang.sh"
        raise LipcueError(f"the words of the HMM's graph are not single visemes; {remedy}")
    return replace(hmm, relabeller=VisemeRelabeller(network.scorer, choices))
