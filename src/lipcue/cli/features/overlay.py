"""Write a video that shows what a tracker finds, to check it by eye."""

from pathlib import Path
from typing import Annotated, Literal

from lipcue.corpus.options import CorpusOptions
from lipcue.data.recordings import RecordingOptions
from lipcue.features.overlay import landmark_frames, region_frames, write_overlay
from lipcue.features.regions import RegionOptions
from lipcue.lang.chart import ChartName


def run(
    recording: Annotated[Path, "video, or folder of numbered images"],
    overlay: Annotated[Path, "new .mp4 or .mkv file"],
    *,
    show: Annotated[
        Literal["landmarks", "regions", "cues"], "a front end's findings, or the cues"
    ] = "landmarks",
    chart: Annotated[ChartName | Path, "of the cues"] = "french",
    options: RegionOptions,
    recording_options: RecordingOptions,
) -> None:
    recording_options = recording_options.with_default_image_fps([recording])
    frames = (region_frames if show == "regions" else landmark_frames)(
        recording, options, recording_options
    )
    if show == "cues":
        from lipcue.annotation.annotator import Annotator
        from lipcue.annotation.overlay import with_cues

        annotator = Annotator(
            CorpusOptions(chart=chart), recording_options, hand_side=options.hand_side
        )
        frames = with_cues(frames, annotator.annotate(recording).cues)
    write_overlay(recording, overlay, frames)
