"""A set's cues in figures: accuracy, confusions, and the lead under each condition."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from lipcue.annotation.annotation import Syllable
from lipcue.evaluate.scoring import GAP, Score
from lipcue.evaluate.significance import (
    FEWEST_SENTENCES,
    RESAMPLES,
    interval_of,
    percentage_interval,
)
from lipcue.lang.chart import Cue, place_of

Sentences = Mapping[str, Sequence[Syllable]]
Measure = Callable[[Syllable], float | None]
_THIRDS = ("start", "middle", "end")


def summary_of(sentences: Sentences, cuers: Mapping[str, str]) -> dict[str, Any]:
    """Leads are in milliseconds, and of the cues that are as expected."""
    conditions: dict[str, Callable[[str, Syllable, Cue], str]] = {
        "all": lambda key, syllable, cue: "all",
        "cuer": lambda key, syllable, cue: cuers[key],
        "position": lambda key, syllable, cue: cue.position,
        "shape": lambda key, syllable, cue: cue.shape,
        "place in the sentence": lambda key, each, cue: _THIRDS[min(int(3 * each.place), 2)],
    }
    leads = {}
    for title, condition in conditions.items():
        groups: dict[str, dict[str, list[Syllable]]] = defaultdict(lambda: defaultdict(list))
        for key, syllables in sentences.items():
            for each in (each for each in syllables if not each.mismatch):
                assert each.expected
                groups[condition(key, each, each.expected)][key].append(each)
        names = sorted(
            groups, key=lambda name: (_THIRDS.index(name) if name in _THIRDS else 3, name)
        )
        leads[title] = {name: _leads(groups[name]) for name in names}
    everything = [each for syllables in sentences.values() for each in syllables]
    seen = [each for each in everything if each.seen]
    return {
        "sentences": len(sentences),
        "cues": sum(each.expected is not None for each in everything),
        "unobserved": sum(
            bool(syllable.unobserved_span and syllable.expected) for syllable in everything
        ),
        "shapes": _accuracy(sentences, lambda cue: cue.shape),
        "both": _accuracy(sentences, lambda cue: f"{cue.shape}/{place_of(cue.position)}"),
        "confidence": _percent([each.seen.confidence for each in seen if each.seen]),
        "right": _percent([not each.mismatch for each in seen]),
        "confusions": {part: _confusions(everything, part) for part in Cue._fields},
        "leads": leads,
    }


def _percent(values: Sequence[float]) -> float:
    return round(100 * sum(values) / max(len(values), 1), 1)


def _accuracy(sentences: Sentences, label: Callable[[Cue], str]) -> dict[str, Any]:
    score = Score.of(
        {key: [label(s.expected) for s in own if s.expected] for key, own in sentences.items()},
        {key: [label(s.seen.cue) for s in own if s.seen] for key, own in sentences.items()},
    )
    sizes, errors = score.column("size"), score.column("errors")
    interval = percentage_interval(sizes - errors, sizes)
    return {"acc": round(score.total.accuracy, 1), "acc_interval": interval}


def _confusions(syllables: Sequence[Syllable], part: str) -> list[tuple[str, str, int]]:
    """What was expected, what was seen, and how often."""
    counts = Counter(
        (place_of(getattr(each.expected, part, GAP)), getattr(each.seen, part, GAP))
        for each in syllables
        if not each.unobserved_span
    )
    return [(*pair, count) for pair, count in sorted(counts.items())]


def _leads(sentences: Sentences) -> dict[str, Any]:
    def lips_over_sound(each: Syllable) -> float | None:
        return None if each.lips is None or each.sound is None else each.sound - each.lips

    measures: dict[str, Measure] = {
        "hand over lips": lambda each: each.lead_over_lips,
        "hand over sound": lambda each: each.lead_over_sound,
        "lips over sound": lips_over_sound,
    }
    return {name: _mean(sentences, measure) for name, measure in measures.items()}


def _mean(sentences: Sentences, measure: Measure) -> dict[str, Any] | None:
    """Each sentence is timed by itself, so drawing sentences anew allows for the timing's noise."""
    each = ([v for v in map(measure, own) if v is not None] for own in sentences.values())
    if not (values := [1000 * np.array(own) for own in each if own]):
        return None
    sums, counts = np.array([(own.sum(), len(own)) for own in values]).T
    draws = np.random.default_rng(0).integers(len(values), size=(RESAMPLES, len(values)))
    interval = interval_of(sums[draws].sum(axis=1) / counts[draws].sum(axis=1))
    return {
        "count": int(counts.sum()),
        "mean": round(sums.sum() / counts.sum()),
        "interval": list(map(round, interval)) if len(values) >= FEWEST_SENTENCES else None,
        "deviation": round(float(np.concatenate(values).std())),
    }
