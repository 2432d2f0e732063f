"""Options that several cue commands share."""

from typing import Annotated

IgnoreSound = Annotated[bool, "read no sound, and time the words by the lips alone"]
