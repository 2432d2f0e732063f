"""Keep some streams, interpolate them to another frame rate, or subtract their means."""

from lipcue.cli._arguments import Data, NewData
from lipcue.data.datadir import DataDir
from lipcue.features.selection import Selection
from lipcue.features.writing import write_transformed


def run(data: Data, stage: NewData, *, selection: Selection) -> None:
    DataDir(data).layout.require(selection.streams)
    write_transformed(stage, data, selection)
