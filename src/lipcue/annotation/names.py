"""The shapes and places that can be read from a hand."""

from lipcue.core.errors import LipcueError
from lipcue.lang.chart import CueChart, place_of

SHAPES = tuple("12345678")
PLACES = ("side", "cheekbone", "mouth", "chin", "throat")
_SAME_PLACES = {"eye": "cheekbone", "cheek": "cheekbone", "neck": "throat"}


def place_named(position: str) -> str:
    """The reader's name for the place of a chart's position."""
    return _SAME_PLACES.get(place_of(position), place_of(position))


def require_readable(chart: CueChart) -> None:
    unknown = [shape for shape in chart.shapes if shape not in SHAPES]
    unknown += [position for position in chart.positions if place_named(position) not in PLACES]
    if unknown:
        raise LipcueError(
            f"the chart's {unknown[0]} cannot be read from a hand; name the shapes 1 to 8 as in "
            f"French, and the positions {', '.join([*PLACES, *_SAME_PLACES])}"
        )
