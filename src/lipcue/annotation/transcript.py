"""The cues that a transcript calls for, paired with those that were seen."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Ints
from lipcue.corpus.folder import Recording
from lipcue.corpus.spelling import Transcribed
from lipcue.lang.chart import Cue, CueChart, place_of
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Phones

# In matching. A cue that is half right is likelier the one meant than a wholly wrong one.
_GAP, _HALF_WRONG, _RARER_FORM, _BREAK = 20, 12, 1, 4
_UNOBSERVED_DELETION_COST = 5

AcceptedCues = tuple[Cue, ...]  # for one syllable, with the chart's primary cue first


class Word(NamedTuple):
    label: str
    variants: Sequence[Phones]  # the likeliest first


class Expected(NamedTuple):
    accepted_cues: AcceptedCues
    phones: range  # indices into the transcript's phones

    def select_cue(self, detected_position: str | None) -> Cue:
        """Return the accepted cue at `detected_position`, or else the primary cue."""
        matches = (cue for cue in self.accepted_cues if place_of(cue.position) == detected_position)
        return next(matches, self.accepted_cues[0])


class AlignedPair(NamedTuple):
    """One step of an alignment. An index is None for an insertion or a deletion."""

    expected_index: int | None
    detected_index: int | None


@dataclass(frozen=True)
class Cueing:
    """A transcript, said the way that its cues suggest."""

    phones: list[str]
    word_of: list[int]  # each phone's word, by its number
    expected: list[Expected]


@dataclass(frozen=True)
class Transcript:
    words: Sequence[Word]
    chart: CueChart  # in the symbols of these words' phones
    are_words: bool  # and not phones, between which a cuer may not break off
    ipa: Mapping[str, Sequence[str]] = field(default_factory=dict)
    language: str | None = None

    @classmethod
    def of_lang(cls, words: Sequence[str], lang: Lang) -> Self:
        said = [
            Word(word, [phones for _, phones in sorted(own, reverse=True)])
            for word, own in zip(words, lang.in_sentence(words), strict=True)
        ]
        are_words = any(len(phones) > 1 for word in said for phones in word.variants)
        return cls(said, lang.cue_chart(), are_words, lang.ipa, lang.language)

    @classmethod
    def of_corpus(cls, transcribed: Transcribed, recording: Recording) -> Self:
        """A symbol that stands for several sounds may be cued as any of them."""
        sounds, labels = transcribed.alphabet.sounds, transcribed.text[recording]
        entries = [transcribed.vocabulary.entries[label] for label in labels]
        words = []
        for label, entry, after in zip(labels, entries, [*entries[1:], None], strict=True):
            typed = sorted(entry.before(after.onset if after else 0), reverse=True)
            each = (product(*(sounds.get(p, (p,)) for p in phones)) for _, phones in typed)
            words.append(Word(label, [phones for variants in each for phones in variants]))
        used = {sound: (sound,) for word in words for phones in word.variants for sound in phones}
        chart = transcribed.alphabet.chart.in_symbols(used)
        return cls(words, chart, transcribed.are_words, {}, transcribed.vocabulary.language)

    def cueing(self, seen: Sequence[Cue], gap_indices: Collection[int] = ()) -> Cueing:
        """Choose each word's pronunciation, and whether its last consonant joins the next vowel.

        `gap_indices` has the meaning that it has in `align_cues`.
        """
        phones: list[str] = []
        word_of: list[int] = []
        expected: list[Expected] = []
        first = 0  # of the phones that have no cue yet
        for number, (said, held) in enumerate(self._best_forms(seen, gap_indices)):
            phones += said
            word_of += [number] * len(said)
            stop = len(phones) - len(held)
            expected += self._split_syllables(phones[first:stop], first)
            first = stop
        return Cueing(phones, word_of, expected)

    def _split_syllables(self, phones: Sequence[str], first_index: int = 0) -> Iterator[Expected]:
        """Yield the syllables of `phones`, whose indices count from `first_index`."""
        for cue, start, end in self.chart.syllables(phones):
            stop = math.ceil(end)
            is_second_cue = start % 1 > 0
            positions = self.chart.alternative_positions.get(phones[stop - 1], ())
            alternatives = (Cue(cue.shape, position) for position in positions)
            accepted_cues = (cue,) if is_second_cue else (cue, *alternatives)
            yield Expected(accepted_cues, range(first_index + int(start), first_index + stop))

    def _forms(self, number: int) -> Iterator[tuple[Phones, Phones, int]]:
        """Each with the consonant that it holds over for the next word, if any, and its cost."""
        is_last = number == len(self.words) - 1
        for rank, said in enumerate(self.words[number].variants):
            cost = _RARER_FORM * (rank > 0)
            may_hold = not is_last and said[-1] in self.chart.consonants
            if may_hold:
                yield said, said[-1:], cost
            if self.are_words or not may_hold:
                yield said, (), cost + _BREAK * may_hold

    def _best_forms(
        self, seen: Sequence[Cue], gap_indices: Collection[int]
    ) -> list[tuple[Phones, Phones]]:
        """Edit distance, a word at a time, with a row for each consonant that may be held over."""
        edits, width = _EditDistance(seen, gap_indices), len(seen) + 1
        rows: dict[Phones, Ints] = {(): edits.insertion_costs}
        history = []
        for number in range(len(self.words)):
            ways: dict[Phones, list[tuple[Phones, Phones, Ints]]] = {}
            for (before, row), (said, held, cost) in product(rows.items(), self._forms(number)):
                # Each cost carries, as its remainder, the column at which the word began.
                marked: Ints = (row + cost) * width + np.arange(width)
                cued = before + said
                for syllable in self._split_syllables(cued[: len(cued) - len(held)]):
                    marked = edits.compute_next_row(marked, syllable.accepted_cues, width)
                ways.setdefault(held, []).append((before, said, marked))
            rows, choices = {}, {}
            for held, own in ways.items():
                stacked = np.array([marked for _, _, marked in own])
                rows[held], origins = np.divmod(stacked.min(axis=0), width)
                best = stacked.argmin(axis=0).astype(np.int16)
                choices[held] = [way[:2] for way in own], best, origins.astype(np.int32)
            history.append(choices)
        forms: list[tuple[Phones, Phones]] = []
        held, column = Phones(), len(seen)
        for choices in reversed(history):
            options, best, origins = choices[held]
            before, said = options[best[column]]
            forms.append((said, held))
            held, column = before, origins[column]
        return forms[::-1]


def align_cues(
    expected: Sequence[AcceptedCues], detected: Sequence[Cue], gap_indices: Collection[int] = ()
) -> list[AlignedPair]:
    """Return an alignment of `expected` with `detected` that has the minimum edit cost.

    Each of `gap_indices` is the number of detected cues that precede a span in which the hand was
    not observed. A deletion is cheap there, so the syllables without a cue fall into that span.
    """
    edits = _EditDistance(detected, gap_indices)
    rows = [edits.insertion_costs]
    for accepted_cues in expected:
        rows.append(edits.compute_next_row(rows[-1], accepted_cues).astype(np.int32))
    pairs = []
    row, column = len(expected), len(detected)
    while row or column:
        cost = rows[row][column]
        substitution = (
            row and column and edits.get_substitution_costs(expected[row - 1])[column - 1]
        )
        if row and column and cost == rows[row - 1][column - 1] + substitution:
            pairs.append(AlignedPair(row := row - 1, column := column - 1))
        elif row and cost == rows[row - 1][column] + edits.deletion_costs[column]:
            pairs.append(AlignedPair(row := row - 1, None))
        else:
            pairs.append(AlignedPair(None, column := column - 1))
    return pairs[::-1]


class _EditDistance:
    """The rows of an edit-distance table, with a column for each prefix of `detected`."""

    def __init__(self, detected: Sequence[Cue], gap_indices: Collection[int]) -> None:
        self._shapes, self._positions = np.array(detected, str).reshape(-1, 2).T
        self._substitution_costs: dict[AcceptedCues, Ints] = {}
        self.insertion_costs = _GAP * np.arange(len(detected) + 1)
        self.deletion_costs = np.full(len(detected) + 1, _GAP)
        self.deletion_costs[list(gap_indices)] = _UNOBSERVED_DELETION_COST

    def get_substitution_costs(self, accepted_cues: AcceptedCues) -> Ints:
        """Return each detected cue's cost against the nearest of `accepted_cues`."""
        if accepted_cues not in self._substitution_costs:
            differences = [
                [self._shapes != cue.shape, self._positions != place_of(cue.position)]
                for cue in accepted_cues
            ]
            error_counts = np.sum(differences, axis=1).min(axis=0)
            self._substitution_costs[accepted_cues] = _HALF_WRONG * error_counts
        return self._substitution_costs[accepted_cues]

    def compute_next_row(self, previous: Ints, accepted_cues: AcceptedCues, scale: int = 1) -> Ints:
        """Return the row after `previous`, with every cost multiplied by `scale`."""
        row, insertions = previous + self.deletion_costs * scale, self.insertion_costs * scale
        substituted = previous[:-1] + self.get_substitution_costs(accepted_cues) * scale
        row[1:] = np.minimum(row[1:], substituted)
        return np.asarray(np.minimum.accumulate(row - insertions) + insertions)
