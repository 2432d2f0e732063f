"""How the simulated cuer makes a chart's cues, and mouths its phones."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Self

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import Segment
from lipcue.lang.chart import CueChart, place_of
from lipcue.simulate import body

Pose = tuple[float, ...]


@dataclass(frozen=True)
class Code:
    """A shape, place or phone that the body does not know gets a pose that is still free."""

    chart: CueChart
    shapes: Mapping[str, Pose]
    places: Mapping[str, complex]
    lips: Mapping[str, Pose]

    @classmethod
    def of(cls, chart: CueChart) -> Self:
        names = dict.fromkeys(place_of(position) for position in chart.positions)
        places = _assigned(names, body.POSITIONS | body.SPARE_POSITIONS, "positions")
        for position in chart.positions:
            if (movement := position.partition(":")[2]) and movement not in body.MOVEMENTS:
                known = ", ".join(body.MOVEMENTS)
                raise LipcueError(f"the simulated cuer cannot move {movement}, only {known}")
        lips: dict[str, Pose] = {}
        for group in (*chart.shapes.values(), *chart.positions.values()):
            # Phones that share a cue must differ on the lips, as they do in any real chart.
            taken = [body.LIPS[phone] for phone in group if phone in body.LIPS]
            free = cycle(pose for pose in dict.fromkeys(body.LIPS.values()) if pose not in taken)
            lips |= {
                phone: body.LIPS.get(phone) or next(free, body.RESTING_LIPS) for phone in group
            }
        return cls(chart, _assigned(chart.shapes, body.SHAPES, "shapes"), places, lips)

    def kind_of(self, phone: str) -> str:
        if phone in self.chart.second_cues:
            return "two cues"
        return "vowel" if phone in self.chart.vowels else "consonant"

    def poses(self, phones: Sequence[Segment]) -> Iterator[tuple[float, Pose, Pose, complex]]:
        """When each change starts, and the lips, the shape and the place that it leads to."""
        for part, cue in self.chart.timed(phones):
            lips = self.lips.get(part.label, body.RESTING_LIPS)
            if not cue:
                yield part.start, lips, body.RESTING_SHAPE, body.RESTING_POSITION
                continue
            (place, _, movement), shape = cue.position.partition(":"), self.shapes[cue.shape]
            yield part.start, lips, shape, self.places[place]
            if movement and part.label in self.chart.vowels:
                moved = self.places[place] + body.MOVEMENTS[movement]
                yield (2 * part.start + part.end) / 3, lips, shape, moved


def _assigned[Value](
    names: Iterable[str], known: Mapping[str, Value], kind: str
) -> dict[str, Value]:
    wanted = list(names)
    if len(wanted) > len(known):
        raise LipcueError(
            f"the chart has {len(wanted)} {kind}; the simulated cuer has {len(known)}"
        )
    free = (value for name, value in known.items() if name not in wanted)
    return {name: known[name] if name in known else next(free) for name in wanted}
