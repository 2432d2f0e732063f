"""Fits a model's confidences to how often it is right, on clean recordings and on garbled ones."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice

import numpy as np

from lipcue.core.errors import UtteranceError
from lipcue.data.streams import Features
from lipcue.evaluate.confidences import are_right
from lipcue.features.timing import interpolate
from lipcue.hmm.confidence import Calibration, Evidence, fitted
from lipcue.hmm.decoder import Decoder
from lipcue.lang.lang import SILENCE_ID, Lang
from lipcue.system.model import Model
from lipcue.system.reading import Reading, Units, read

Judged = tuple[Reading, Mapping[Units, Sequence[str]]]  # with what was said, where that is known
# For each garbled copy: the other sentence's share, and whether it is the same in every stream.
_CROSSTALK = ((0.35, True), (0.52, True), (0.5, False))
_PARTNERS = 6
_NOVELTY = Evidence._fields.index("novelty")


def calibrated(
    model: Model, clean: Sequence[Judged], garbled: Sequence[Judged] = ()
) -> Calibration:
    """The garbled recordings stand in for strangers, of whom dev has none."""
    start = calibration = model.calibration
    for units in ("words", "phones"):
        evidence, rights = [], []
        for number, (reading, said) in enumerate([*clean, *garbled]):
            if units in said:
                evidence.append(reading.evidence(units))
                rights.append(are_right(said[units], reading.labels(units)))
                if number >= len(clean):
                    evidence[-1][:, _NOVELTY] = 1
        if sum(map(len, rights)):
            weights = fitted(getattr(start, units), np.vstack(evidence), np.concatenate(rights))
            calibration = replace(calibration, **{units: weights})  # type: ignore[arg-type]
    whole = Reading.of_all(reading for reading, _ in clean)
    rate = len(whole.phones) / whole.seconds if whole.seconds else 0
    are_phones = model.vocabulary.words_are_phones
    return calibration.expecting(whole.confidence(calibration), rate, are_phones)


def judged(
    model: Model,
    decoder: Decoder,
    features: Features,
    words: Sequence[str],
    others: Iterable[Features],
) -> list[Judged]:
    """Reads an utterance as it is, and then garbled by some others."""
    said = said_in(model, decoder.lang, features, words)
    copies = [features, *_with_crosstalk(features, others)]
    return [(read(model, decoder, copy), said) for copy in copies]


def said_in(
    model: Model, lang: Lang, features: Features, words: Sequence[str]
) -> dict[Units, Sequence[str]]:
    """The words; and their phones as the recording shows them, if the lexicon has them all."""
    said: dict[Units, Sequence[str]] = {"words": words}
    if lang.can_say(words):
        with suppress(UtteranceError):
            phones = model.align(features, words, lang).phones
            said["phones"] = [p.label for p in phones if p.label != lang.phones[SILENCE_ID]]
    return said


def _with_crosstalk(features: Features, others: Iterable[Features]) -> Iterator[Features]:
    """Mixes other sentences into the streams. Unlike noise, that misleads as a new face does."""
    partners, moments = cycle(islice(others, _PARTNERS)), np.linspace(0, 1, len(features))
    for (share, streams_agree), partner in zip(_CROSSTALK, partners, strict=False):
        streams = {}
        for name, own in features.streams.items():
            source = partner if streams_agree else next(partners)
            other = interpolate(np.linspace(0, 1, len(source)), source.streams[name], moments)
            mean = own.mean(axis=0)
            mixed = (1 - share) * (own - mean) + share * (other - other.mean(axis=0))
            streams[name] = mean + mixed / math.hypot(share, 1 - share)
        yield features.with_streams(streams)
