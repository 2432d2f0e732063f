"""Every command that reads recordings takes the options of `RecordingOptions`."""

import re
from typing import get_type_hints

import numpy as np
import pytest

from lipcue.cli._dispatch import load_tool, tool_files
from lipcue.cli._parser import parse
from lipcue.core.errors import LipcueError
from lipcue.data.landmarks import UntimedFiles
from lipcue.data.recordings import RecordingOptions
from lipcue.features.cue_front_end import CueFrontEnd
from lipcue.features.cues import CueOptions
from lipcue.simulate.cuer import Cuer, as_tracked, perform

FLAGS = {
    "--image-fps", "--positions", "--person", "--hand-side", "--source-fps", "--source-width",
    "--source-height",
}  # fmt: skip
RECORDING_COMMANDS = {
    "annotate", "calibrate-cue-reader", "enrol", "extract-feats", "import-corpus", "live",
    "make-cue-feats", "make-feats",
    "make-landmarks", "make-mouth-feats", "make-region-feats", "make-textgrids", "measure-cues",
    "overlay", "train-cue-reader", "transcribe",
}  # fmt: skip


@pytest.mark.parametrize("name", tool_files())
def test_command_has_all_recording_options_or_none(name, capsys):
    command = load_tool(name)
    if hasattr(command, "run_unparsed"):
        command.run_unparsed(["--help"])
    else:
        with pytest.raises(SystemExit):
            parse(name, command, ["--help"])
    flags = FLAGS.intersection(re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.MULTILINE))
    assert flags == (FLAGS if name in RECORDING_COMMANDS else set())
    if flags:
        assert RecordingOptions in get_type_hints(command.run).values()


def test_shared_option_reaches_every_group_and_keeps_their_defaults():
    def parse_arguments(*words):
        return parse("step", load_tool("make-region-feats"), [*words, "data", "out"]).arguments

    unspecified = parse_arguments()
    assert unspecified["recording_options"] == RecordingOptions()
    assert (unspecified["options"].image_fps, unspecified["options"].hand_side) == (50, "auto")
    specified = parse_arguments("--image-fps", "25", "--hand-side", "left")
    assert specified["recording_options"] == RecordingOptions(25, hand_side="left")
    assert (specified["options"].image_fps, specified["options"].hand_side) == (25, "left")


def test_specified_hand_side_overrides_the_stored_one():
    landmarks = as_tracked(perform(Cuer(), 0), Cuer(), 0)

    def extract_matrix(stored_side, specified_side):
        front_end = CueFrontEnd(CueOptions(hand_side=stored_side))
        options = RecordingOptions(hand_side=specified_side)
        sentence = next(front_end.pieces(landmarks, options))
        return np.vstack([sentence.matrix(), front_end.extract(landmarks, options, 60).matrix()])

    np.testing.assert_array_equal(extract_matrix("right", "auto"), extract_matrix("left", None))
    np.testing.assert_array_equal(extract_matrix("left", "right"), extract_matrix("right", None))
    assert not np.allclose(extract_matrix("left", None), extract_matrix("right", None))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"hand_side": "Left"}, "hand_side is 'Left'"),
        ({"untimed": UntimedFiles(source_fps=0)}, "source_fps is 0"),
    ],
)
def test_recording_options_reject_invalid_values(fields, message):
    with pytest.raises(LipcueError, match=message):
        RecordingOptions(**fields)
