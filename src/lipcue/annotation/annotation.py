"""What is found in one recording."""

from dataclasses import dataclass, field
from typing import Literal

from lipcue.data.ctm import Segment
from lipcue.data.unobserved_spans import UnobservedSpan
from lipcue.lang.chart import Cue, place_of

Mismatch = Literal["", "shape", "position", "both", "missing", "extra", "unobserved"]


@dataclass(frozen=True)
class SeenCue:
    """Times are seconds in the recording."""

    shape: str
    position: str
    start: float  # the hand sets off for it
    target: float  # it arrives; or if it was there already, the shape is formed
    end: float  # it sets off again
    confidence: float  # the probability that both the shape and the position are right
    confidence_features: tuple[float, ...] = field(default=(), compare=False, repr=False)

    @property
    def cue(self) -> Cue:
        return Cue(self.shape, self.position)


@dataclass(frozen=True)
class Syllable:
    """A syllable of the transcript, its cue or both; or an unobserved span that has neither."""

    seen: SeenCue | None
    expected_shape: str = ""
    expected_position: str = ""
    word: str = ""
    phones: tuple[str, ...] = ()
    place: float = 0.0  # in its sentence, from 0 to 1
    lips: float | None = None  # the middle of its last phone, where the lips show that clearly
    sound: float | None = None  # the same, in the sound
    unobserved_span: UnobservedSpan | None = None  # the tracking loss that hides its cue

    @property
    def expected(self) -> Cue | None:
        return Cue(self.expected_shape, self.expected_position) if self.expected_shape else None

    @property
    def mismatch(self) -> Mismatch:
        if self.unobserved_span:
            return "unobserved"
        if not (self.seen and self.expected):
            return "missing" if self.expected else "extra"
        is_placed = self.seen.position == place_of(self.expected.position)
        if self.seen.shape == self.expected.shape:
            return "" if is_placed else "position"
        return "shape" if is_placed else "both"

    @property
    def lead_over_lips(self) -> float | None:
        return self._lead_over(self.lips)

    @property
    def lead_over_sound(self) -> float | None:
        return self._lead_over(self.sound)

    def _lead_over(self, time: float | None) -> float | None:
        """A cue that is wholly wrong may be another syllable's."""
        if time is None or not self.seen or self.mismatch == "both":
            return None
        return round(time - self.seen.target, 3)


@dataclass(frozen=True)
class Annotation:
    """The result for one recording.

    The fields from `syllables` to `syllable_spans` need a transcript. Words and phones are timed by
    the sound, or else by the lips.
    """

    cues: list[SeenCue]
    duration: float
    syllables: list[Syllable] = field(default_factory=list)
    words: list[Segment] = field(default_factory=list)
    phones: list[Segment] = field(default_factory=list)
    syllable_spans: list[Segment] = field(default_factory=list)
    unobserved_spans: list[UnobservedSpan] = field(default_factory=list)  # disjoint, in time order
    warnings: list[str] = field(default_factory=list)
