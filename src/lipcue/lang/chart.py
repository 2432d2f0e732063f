"""Cue charts: which hand shape codes each consonant, and which position each vowel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple, Self, get_args

from lipcue.core.errors import fault, raise_faults
from lipcue.core.files import StrPath, numbered_lines, symbols
from lipcue.core.registry import register
from lipcue.data.ctm import Segment
from lipcue.lang.phonetics import Ipa, plain_ipa

ChartName = Literal["french", "mandarin", "english"]
CHARTS = {name: Path(__file__).with_name("charts") / f"{name}.txt" for name in get_args(ChartName)}
FRENCH = CHARTS["french"]


def chart_file(chart: StrPath) -> Path:
    """Takes the name of a shipped chart, or a file."""
    return CHARTS.get(chart, Path(chart)) if isinstance(chart, str) else Path(chart)


class Cue(NamedTuple):
    shape: str
    position: str  # a place, and after a colon any movement from there: side:down


class Syllable(NamedTuple):
    """What one cue stands for: a consonant and its vowel, or either alone."""

    cue: Cue
    start: float
    end: float


def place_of(position: str) -> str:
    return position.partition(":")[0]


@register("cue_chart")
@dataclass(frozen=True)
class CueChart:
    shapes: Mapping[str, tuple[str, ...]]  # the consonants of each
    positions: Mapping[str, tuple[str, ...]]  # the vowels of each
    lone_consonant: str  # its position
    lone_vowel: str  # its shape
    # The shape and position that follow the first cue, for vowels such as diphthongs.
    second_cues: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    # The other accepted positions of a vowel. They affect only cue annotation, so a model trained
    # with one chart is valid for another that differs only in this field.
    alternative_positions: Mapping[str, tuple[str, ...]] = field(
        default_factory=dict, compare=False
    )

    @classmethod
    def read(cls, path: Path = FRENCH) -> Self:
        groups: dict[str, dict[str, tuple[str, ...]]] = {"shape": {}, "position": {}}
        lone, seen, faults = {}, set[str](), []
        seconds: dict[int, list[str]] = {}
        alternative_rows: dict[int, list[str]] = {}
        for number, line in numbered_lines(path):
            kind, *rest = symbols(line)
            if (kind := kind.lower()).startswith("#"):
                continue
            if kind in groups and rest and rest[0] not in groups[kind]:
                groups[kind][rest[0]] = tuple(rest[1:])
                for phone in seen.intersection(rest[1:]):
                    faults.append(fault(path, number, f"{phone} is listed twice", "keep one"))
                seen.update(rest[1:])
            elif kind in ("lone-consonant", "lone-vowel") and len(rest) == 1:
                lone[kind] = rest[0]
            elif kind == "second-cue" and len(rest) > 2:
                seconds[number] = rest
            elif kind == "also-position" and len(rest) > 1:
                alternative_rows[number] = rest
            else:
                remedy = "write `shape NAME CONSONANT...` or `position NAME VOWEL...`, once each"
                faults.append(fault(path, number, "not a line of a cue chart", remedy))
        for kind, group in (("lone-consonant", "position"), ("lone-vowel", "shape")):
            if lone.get(kind) not in groups[group]:
                remedy = f"add `{kind} NAME`, naming a {group}"
                faults.append(fault(path, None, f"no {group} for a {kind}", remedy))
        shapes, positions = groups.values()
        vowels = set(sum(positions.values(), ()))
        second_cues: dict[str, tuple[str, str]] = {}
        for number, (shape, position, *own) in seconds.items():
            if shape not in shapes or position not in positions or not vowels.issuperset(own):
                remedy = "write `second-cue SHAPE POSITION VOWEL...`, of those that the chart lists"
                faults.append(fault(path, number, "an unknown shape, position or vowel", remedy))
            second_cues |= dict.fromkeys(own, (shape, position))
        alternative_positions: dict[str, tuple[str, ...]] = {}
        for line_number, (position, *row_vowels) in alternative_rows.items():
            if position not in positions or not vowels.issuperset(row_vowels):
                hint = "write `also-position POSITION VOWEL...` with names from `position` lines"
                faults.append(fault(path, line_number, "unknown position or vowel", hint))
            for vowel in row_vowels:
                alternative_positions[vowel] = (*alternative_positions.get(vowel, ()), position)
        raise_faults(faults)
        lone_cue = lone["lone-consonant"], lone["lone-vowel"]
        return cls(shapes, positions, *lone_cue, second_cues, alternative_positions)

    @property
    def consonants(self) -> tuple[str, ...]:
        return sum(self.shapes.values(), ())

    @property
    def vowels(self) -> tuple[str, ...]:
        return sum(self.positions.values(), ())

    def lines(self) -> list[str]:
        return [
            *(" ".join(["shape", name, *phones]) for name, phones in self.shapes.items()),
            *(" ".join(["position", name, *phones]) for name, phones in self.positions.items()),
            *(" ".join(["second-cue", *cue, vowel]) for vowel, cue in self.second_cues.items()),
            *(
                f"also-position {position} {vowel}"
                for vowel, positions in self.alternative_positions.items()
                for position in positions
            ),
            f"lone-consonant {self.lone_consonant}",
            f"lone-vowel {self.lone_vowel}",
        ]

    def in_symbols(self, ipa: Ipa) -> Self:
        """Return the chart in a corpus's symbols.

        A symbol with several IPA phones is cued as the first. The positions of the others become
        its alternative positions.
        """

        def respell(groups: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
            return {
                name: tuple(s for s in ipa if plain_ipa(ipa[s][0]) in map(plain_ipa, sounds))
                for name, sounds in groups.items()
            }

        spellings = respell({vowel: (vowel,) for vowel in self.second_cues})
        accepted_positions = {
            plain_ipa(vowel): (position, *self.alternative_positions.get(vowel, ()))
            for position, vowels in self.positions.items()
            for vowel in vowels
        }
        positions = respell(self.positions)
        alternative_positions = {}
        for position, vowel_symbols in positions.items():
            for symbol in vowel_symbols:
                groups = (accepted_positions.get(plain_ipa(phone), ()) for phone in ipa[symbol])
                if alternatives := sorted(set().union(*groups) - {position}):
                    alternative_positions[symbol] = tuple(alternatives)
        return replace(
            self,
            shapes=respell(self.shapes),
            positions=positions,
            second_cues={s: cue for v, cue in self.second_cues.items() for s in spellings[v]},
            alternative_positions=alternative_positions,
        )

    def cues(self, phones: Sequence[str]) -> list[Cue | None]:
        """The first cue of each phone: a consonant shares one with the vowel after it.

        Silence, and any other phone that the chart lacks, has none.
        """
        shape = {phone: name for name, group in self.shapes.items() for phone in group}
        position = {phone: name for name, group in self.positions.items() for phone in group}
        padded = ["", *phones, ""]
        return [
            Cue(shape[phone], position.get(after, self.lone_consonant))
            if phone in shape
            else Cue(shape.get(before, self.lone_vowel), position[phone])
            if phone in position
            else None
            for before, phone, after in zip(padded, padded[1:], padded[2:], strict=False)
        ]

    def timed(self, phones: Sequence[Segment]) -> list[tuple[Segment, Cue | None]]:
        """Each phone with its cue. One that has two comes as two halves."""
        parts: list[tuple[Segment, Cue | None]] = []
        for phone, cue in zip(phones, self.cues([each.label for each in phones]), strict=True):
            if second := self.second_cues.get(phone.label):
                middle = (phone.start + phone.end) / 2
                parts.append((replace(phone, end=middle), cue))
                parts.append((replace(phone, start=middle), Cue(*second)))
            else:
                parts.append((phone, cue))
        return parts

    def timed_syllables(self, phones: Sequence[Segment]) -> list[Syllable]:
        consonants, vowels, before = self.consonants, self.vowels, ""
        syllables: list[Syllable] = []
        for phone, cue in self.timed(phones):
            if cue:
                is_shared = before in consonants and phone.label in vowels
                start = syllables.pop().start if is_shared else phone.start
                syllables.append(Syllable(cue, start, phone.end))
            before = phone.label
        return syllables

    def syllables(self, phones: Sequence[str]) -> list[Syllable]:
        """Each starts and ends at a count of phones. Two cues of one vowel meet at its half."""
        return self.timed_syllables([Segment(phone, n, n + 1) for n, phone in enumerate(phones)])

    def neighbour_sets(self) -> list[tuple[str, ...]]:
        """Sets of phones that leave the hand alike during the phone beside them."""
        consonants, vowels = self.consonants, self.vowels
        return [
            *self.shapes.values(),
            *self.positions.values(),
            consonants,
            vowels,
            self.shapes[self.lone_vowel] + vowels,
            self.positions[self.lone_consonant] + consonants,
        ]
