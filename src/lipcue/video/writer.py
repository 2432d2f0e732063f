"""Writing frames, and sound, as a video file."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from lipcue.core.arrays import Floats
from lipcue.core.files import replacing
from lipcue.data.frames import Frame

_TIME_BASE = Fraction(1, 90000)


def write_video(
    path: Path, frames: Iterator[Frame], sound: tuple[Floats, int] | None = None
) -> None:
    """Writes H.264 with each frame's own time. `sound` is samples from -1 to 1, and their rate."""
    first = next(frames)
    with replacing(path) as temporary, av.open(f"file:{temporary}", "w") as file:
        video = file.add_stream("libx264", options={"preset": "superfast", "crf": "23"})
        width, height = (side + side % 2 for side in first.size)
        video.cctx.width, video.cctx.height, video.cctx.thread_count = width, height, 1
        video.time_base = video.cctx.time_base = _TIME_BASE
        if sound:
            samples, rate = sound
            audio = file.add_stream("aac", rate=rate, layout="mono")
            block = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
            block.sample_rate, block.pts = rate, 0
            file.mux(audio.encode(block) + audio.encode())
        converter = VideoReformatter()
        for frame in chain([first], frames):
            picture = av.VideoFrame.from_ndarray(frame.image, "rgb24")
            picture = converter.reformat(picture, width, height, "yuv420p", threads=1)
            picture.pts, picture.time_base = round(frame.time / _TIME_BASE), _TIME_BASE
            file.mux(video.encode(picture))
        file.mux(video.encode())
