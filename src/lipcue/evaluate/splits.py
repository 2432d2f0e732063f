"""Dividing a corpus into sets, with every repetition of a sentence on the same side."""

import logging
import random
from collections.abc import Collection, Mapping, Sequence

from lipcue.core.errors import LipcueError

log = logging.getLogger(__name__)


def split_by_sentence(
    text: Mapping[str, Sequence[str]],
    shares: Mapping[str, float],
    seed: int,
    failed: Collection[str] = (),
) -> dict[str, list[str]]:
    """Draws each set's share of the utterances, and leaves the rest as train.

    Those that `failed` are drawn like the others, but no set is made of them alone.
    """
    repetitions: dict[tuple[str, ...], list[str]] = {}
    for utterance in sorted(text):
        repetitions.setdefault(tuple(text[utterance]), []).append(utterance)
    sentences, failed = list(repetitions.values()), set(failed)
    random.Random(seed).shuffle(sentences)
    sets: dict[str, list[str]] = {name: [] for name in shares}
    for name, drawn in sets.items():
        while sentences and (
            len(drawn) < round(shares[name] * len(text)) or failed.issuperset(drawn)
        ):
            drawn += sentences.pop()
    sets["train"] = [utterance for sentence in sentences for utterance in sentence]
    if failed.issuperset(sets["train"]):
        raise LipcueError(
            f"{len(repetitions)} different sentences leave none to train on; "
            "record more, or lower the shares of dev and test"
        )
    return {name: sorted(keys) for name, keys in sets.items()}


def make_sets(
    text: Mapping[str, Sequence[str]],
    given: Mapping[str, str],
    shares: Mapping[str, float],
    seed: int,
    failed: Collection[str] = (),
) -> dict[str, list[str]]:
    """The sets that are given, and random ones for the rest. An utterance with none is train.

    Sentences of dev and test are left out of train, unless that would take most of it.
    """
    sets = {name: [key for key in text if given[key] == name] for name in ("dev", "test")}
    held_out = {tuple(text[key]) for keys in sets.values() for key in keys}
    train = {key: text[key] for key in text if given[key] not in sets}
    repeats = {key for key in train if tuple(text[key]) in held_out}
    if 2 * len(repeats) <= len(train):
        train = {key: words for key, words in train.items() if key not in repeats}
    else:
        log.warning(
            "train shares %d of its %d sentences with dev or test, and keeps them: "
            "the scores will say nothing of new sentences",
            len(repeats),
            len(train),
        )
    drawn = split_by_sentence(
        train, {n: shares[n] for n in ("test", "dev") if not sets[n]}, seed, failed
    )
    for name, keys in (sets := sets | drawn).items():
        if set(keys) <= set(failed):
            raise LipcueError(
                f"every recording of {name} is at fault; mend some, or move others there"
            )
    return sets
