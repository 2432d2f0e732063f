"""Draws the self-organising maps: each unit shows its phone, in the colour of its viseme."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch


def draw_maps(
    path: Path, maps: Sequence[Mapping[str, Any]], classes: Mapping[str, Sequence[str]]
) -> None:
    """`maps` are from `PhoneMap.described`."""
    figure = Figure(figsize=(6 * len(maps), 7.5), layout="constrained")
    for axes, each in zip(figure.subplots(1, len(maps), squeeze=False)[0], maps, strict=True):
        own = [name for name, phones in classes.items() if phones[0] in each["places"]]
        colours = {name: colormaps["Set3"](index % 12) for index, name in enumerate(own)}
        axes.imshow([[colours[name] for name in row] for row in each["classes"]])
        for (row, column), phone in np.ndenumerate(each["labels"]):
            axes.text(column, row, phone, ha="center", va="center", parse_math=False)
        axes.set(title=each["name"].capitalize(), xticks=[], yticks=[])
        keys = [Patch(color=colours[n], label=f"{n}: {' '.join(classes[n])}") for n in own]
        legend = axes.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
        for text in legend.get_texts():
            text.set_parse_math(False)
    figure.savefig(path, bbox_inches="tight")
