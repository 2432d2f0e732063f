"""Caption a camera, a stream or a file as it plays, printing a line for each finished sentence.

A terminal also shows the sentence as it grows, and whether the face and the hand are seen. Ctrl-C
finishes that sentence and ends it. Nothing is stored.
"""

import logging
import signal
from pathlib import Path
from typing import Annotated

from lipcue.cli._arguments import MisfitChoice, ModelDir, UnitsChoice
from lipcue.data.recordings import RecordingOptions
from lipcue.system.decoding import with_a_graph
from lipcue.system.live import captions
from lipcue.system.live_output import Display, LiveFormat
from lipcue.system.live_source import Source
from lipcue.system.recogniser import Recogniser
from lipcue.video.camera_options import CameraOptions

log = logging.getLogger(__name__)


def run(
    model: ModelDir,
    source: Annotated[str, "a camera such as 0, a URL, - for standard input, or a file"],
    *,
    format: Annotated[LiveFormat, "json is one object to a line"] = "text",
    partial: Annotated[bool, "in json, also print the sentence as it grows"] = False,
    units: UnitsChoice = None,
    misfit: MisfitChoice = "refuse",
    graph: Annotated[Path | None, "graph directory (default: MODEL/graph)"] = None,
    speaker: Annotated[str | None, "cuer whose leads to use"] = None,
    recording_options: RecordingOptions,
    camera_options: CameraOptions,
) -> None:
    trained = with_a_graph(model, graph)
    display = Display(format, partial, needs_hand="shape" in trained.scorer.layout.names)
    untimed_defaults = getattr(trained.chain.front_end, "untimed", None)
    opened = Source(source, recording_options, camera_options, untimed_defaults)
    recogniser = Recogniser(
        trained, None, None, speaker, recording_options, units=units, misfit=misfit
    )
    shown, interrupts = captions(recogniser, opened), []

    def stop(number: int, _: object) -> None:
        interrupts.append(number)
        signal.signal(number, signal.default_int_handler)  # a second one does not wait
        opened.stop()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    display.show(shown)
    if opened.dropped:
        log.info("dropped %d frames to keep pace", opened.dropped)
    if not interrupts:
        display.require_understood(opened.name)
