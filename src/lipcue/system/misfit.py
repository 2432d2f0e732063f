"""Says why a transcript would be mostly wrong, and what to do about it."""

from collections.abc import Sequence
from dataclasses import dataclass

from lipcue.hmm.confidence import Calibration
from lipcue.system.reading import Reading

MOST_DOUBTED = 1 / 3  # of a long recording
# Of `Calibration.least_rate`, which is 0.7 of the usual rate; two sentences give 0.5 of that rate.
_RUN_ON_RATE_FRACTION = 0.8
_KEEP = "--misfit keep prints it anyway"


@dataclass(frozen=True)
class Heard:
    """One sentence of a recording."""

    start: float
    end: float
    reading: Reading | None  # none if it could not be measured
    doubt: str  # the front end's

    @property
    def seconds(self) -> float:
        return self.end - self.start


def misfit_of(sentences: Sequence[Heard], calibration: Calibration) -> str:
    """Judges them as a whole. It is empty if the model fits them."""
    doubted = [each for each in sentences if each.doubt]
    if sum(s.seconds for s in doubted) > MOST_DOUBTED * sum(s.seconds for s in sentences):
        worst = max(doubted, key=lambda each: each.seconds)
        return f"{worst.doubt}; {_KEEP}" if worst.reading else worst.doubt
    whole = Reading.of_all(each.reading for each in sentences if each.reading)
    if whole.fits(calibration):
        return ""
    return f"the model does not fit this recording: {_describe_misfit(whole, calibration)}; {_KEEP}"


def _describe_misfit(reading: Reading, calibration: Calibration) -> str:
    """Return what is wrong with a rejected `reading`, its likely cause, and the remedy."""
    symptom = f"only about {reading.confidence(calibration):.0%} of its transcript would be right"
    cause = "It cannot read this person, or what they say is not in its language"
    hint = "fit it to the person with `lipcue enrol`, or train on them"
    if reading.misses_much(calibration):
        symptom = "its transcript accounts for too little of the movement"
    if reading.is_of_a_stranger:
        cause = "This person or camera is new to it, or the language is not its own"
    elif reading.misses_much(calibration) and _is_run_on(reading, calibration):
        cause = "More was said than its grammar or its words allow, or it cannot read this person"
        hint = f"put one sentence between pauses of 2 s, or {hint}"
    return f"{symptom}. {cause}; {hint}"


def _is_run_on(reading: Reading, calibration: Calibration) -> bool:
    """Return whether the movement is long enough for two sentences, not just one slow one."""
    return len(reading.phones) < _RUN_ON_RATE_FRACTION * calibration.least_rate * reading.seconds
