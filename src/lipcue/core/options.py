"""Marks for options, which are declared as `name: Annotated[type, "help", *marks] = default`.

A number must be finite, and zero or more unless it is marked otherwise.
"""

from enum import Enum


class Range(Enum):
    POSITIVE = "above zero"
    FRACTION = "from 0 to 1"
    NOT_NEGATIVE = "zero or more"
    SIGNED = "finite"

    def holds(self, number: float) -> bool:
        match self:
            case Range.POSITIVE:
                return 0 < number < float("inf")
            case Range.FRACTION:
                return 0 <= number <= 1
            case Range.NOT_NEGATIVE:
                return 0 <= number < float("inf")
            case Range.SIGNED:
                return abs(number) < float("inf")


POSITIVE, FRACTION, SIGNED = Range.POSITIVE, Range.FRACTION, Range.SIGNED
# Marks an option that names a registered subclass of its type, whose fields are then options too.
BY_NAME = "by name"
# Marks an optional field that also sets the fields of the same name in a command's other option
# groups. Where it is unspecified, they keep their own defaults.
SHARED = "shared"
OR_SHIPPED = "or shipped"  # marks a model directory, for which a shipped model's name will do
