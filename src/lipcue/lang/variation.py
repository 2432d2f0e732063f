"""The ways of saying a word, and how likely each is, learnt from sentences labelled in phones."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple, Self

from lipcue.lang.lexicon import Entry, Onset, Phones

# How many sightings a prior is worth: that of a kind of site, and a kind's in one word.
_KIND_PRIOR, _WORD_PRIOR = 10, 3
_MOST_VARIANTS, _RAREST_VARIANT = 8, 0.05  # for each reading; the second is a share of the best
_MOST_MISMATCHED = 0.25  # of a sentence's phones, or its words and labels do not belong together
_TIE_BREAK = 0.01  # the cost of a rarer option, against 1 for a phone that does not match


class Site(NamedTuple):
    """A part of a word. Speakers choose alike at all the sites of one kind."""

    options: tuple[Phones, ...]  # the dictionary's first
    kind: str = ""


class Reading(NamedTuple):
    sites: tuple[Site, ...]
    weights: tuple[float, ...] = (1.0,) * len(Onset)
    liaison: tuple[str, int] | None = None  # its kind, and 1 if this reading makes it

    @classmethod
    def fixed(cls, phones: Phones) -> Self:
        return cls((Site((phones,)),))


class Word(NamedTuple):
    readings: tuple[Reading, ...]
    onset: Onset = Onset.OTHER
    word_class: str = ""
    frequency: float = 0.0
    is_guess: bool = False

    @classmethod
    def fixed(cls, pronunciations: Iterable[Phones], is_guess: bool = False) -> Self:
        return cls(tuple(map(Reading.fixed, pronunciations)), is_guess=is_guess)


Sighting = tuple[Hashable, int]  # where a choice was made, and the option that was taken
Label = Sequence[str]  # the sounds that a label's symbol may stand for


@dataclass(frozen=True)
class Chances:
    priors: Mapping[str, Sequence[float]]  # of the options at each kind of site
    counts: Mapping[Hashable, Counter[int]] = field(default_factory=dict)

    def of_kind(self, kind: str) -> Sequence[float]:
        return self._updated(self.priors[kind], _KIND_PRIOR, kind)

    def learnt(
        self, words: Mapping[str, Word], sentences: Iterable[tuple[Sequence[str], Sequence[Label]]]
    ) -> tuple[Self, int]:
        """From the words and the labels of each sentence. Also says how many could be used."""
        counts: defaultdict[Hashable, Counter[int]] = defaultdict(Counter)
        used = 0
        for spellings, labels in sentences:
            if all(spelling in words for spelling in spellings):
                cost, sightings = _best_match(spellings, words, labels)
                if cost <= _MOST_MISMATCHED * len(labels):
                    used += 1
                    for place, option in sightings:
                        counts[place][option] += 1
        return type(self)(self.priors, dict(counts)), used

    def entry(self, spelling: str, word: Word) -> Entry:
        by_reading = zip(
            *(self._of_readings(spelling, word, onset) for onset in Onset), strict=True
        )
        variants: dict[Phones, tuple[float, ...]] = {}
        for reading, chances in zip(word.readings, by_reading, strict=True):
            for share, phones in self._variants(spelling, reading):
                if share == 1 or share * max(chances[: Onset.BOUND]) >= _RAREST_VARIANT:
                    own = tuple(round(share * chance, 4) for chance in chances)
                    variants[phones] = tuple(map(max, own, variants.get(phones, own), strict=True))
        return Entry(variants, word.onset, "", word.word_class, word.frequency)

    def _of_readings(self, spelling: str, word: Word, onset: Onset) -> Sequence[float]:
        """The best is as likely as the word itself is before this Onset."""
        weights = [reading.weights[onset] for reading in word.readings]
        if len(weights) == 1:
            return weights
        suits = min(sum(weights), 1)
        for number, (_, _, liaison) in enumerate(word.readings):
            if liaison and onset == Onset.VOWEL:
                weights[number] *= self.of_kind(liaison[0])[liaison[1]]
        total = sum(weights)
        chances = self._updated([each / total for each in weights], _WORD_PRIOR, (spelling, onset))
        return [suits * chance / max(chances) for chance in chances]

    def _variants(self, spelling: str, reading: Reading) -> list[tuple[float, Phones]]:
        variants: list[tuple[float, Phones]] = [(1.0, ())]
        for place, (options, kind) in enumerate(reading.sites):
            if not kind:
                variants = [(share, phones + options[0]) for share, phones in variants]
                continue
            chances = self._updated(self.of_kind(kind), _WORD_PRIOR, (spelling, kind, place))
            best = max(chances)
            longer = [
                (share * chance / best, phones + option)
                for share, phones in variants
                for chance, option in zip(chances, options, strict=True)
                if share * chance >= _RAREST_VARIANT * best
            ]
            variants = sorted(longer, reverse=True)[:_MOST_VARIANTS]
        return [(share, phones) for share, phones in variants if phones]

    def _updated(self, prior: Sequence[float], worth: float, place: Hashable) -> Sequence[float]:
        if not (seen := self.counts.get(place)):
            return prior
        total = seen.total() + worth
        return [(seen[option] + worth * chance) / total for option, chance in enumerate(prior)]


# For each number of labels that are accounted for: the least cost, and the choices behind it.
_Matches = list[tuple[float, tuple[Sighting, ...]]]


def _best_match(
    spellings: Sequence[str], words: Mapping[str, Word], labels: Sequence[Label]
) -> tuple[float, tuple[Sighting, ...]]:
    """The edit distance between the labels and the closest way of saying the words."""
    matches: _Matches = [(count, ()) for count in range(len(labels) + 1)]
    following = [*(words[spelling].onset for spelling in spellings[1:]), Onset.OTHER]
    for spelling, onset in zip(spellings, following, strict=False):
        by_reading = []
        for number, reading in enumerate(words[spelling].readings):
            if reading.weights[onset]:
                seen: list[Sighting] = [((spelling, onset), number)]
                seen += [reading.liaison] if reading.liaison and onset == Onset.VOWEL else []
                own = _noted(matches, _TIE_BREAK * (1 - reading.weights[onset]), seen)
                for place, site in enumerate(reading.sites):
                    own = _after_site(own, site, (spelling, site.kind, place), labels)
                by_reading.append(own)
        matches = _cheapest(by_reading)
    return matches[-1]


def _after_site(
    matches: _Matches, site: Site, place: Hashable, labels: Sequence[Label]
) -> _Matches:
    by_option = []
    for option, phones in enumerate(site.options):
        seen: list[Sighting] = [(site.kind, option), (place, option)] if site.kind else []
        own = _noted(matches, _TIE_BREAK * option, seen)
        for phone in phones:
            row = [(own[0][0] + 1, own[0][1])]
            for count, label in enumerate(labels):
                ways = ((own[count], phone not in label), (own[count + 1], 1), (row[count], 1))
                row.append(min(((cost + more, s) for (cost, s), more in ways), key=itemgetter(0)))
            own = row
        by_option.append(own)
    return _cheapest(by_option)


def _noted(matches: _Matches, more: float, seen: list[Sighting]) -> _Matches:
    return [(cost + more, (*before, *seen)) for cost, before in matches] if seen else matches


def _cheapest(alternatives: list[_Matches]) -> _Matches:
    return [min(each, key=itemgetter(0)) for each in zip(*alternatives, strict=True)]
