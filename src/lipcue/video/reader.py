"""Frames from a video file or a folder of numbered images, one at a time."""

import logging
from collections.abc import Generator, Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import av
import cv2
import numpy as np

from lipcue.core.arrays import Image
from lipcue.core.errors import UtteranceError, fault
from lipcue.core.parallel import read_ahead
from lipcue.data.frames import Clip, Frame, Video
from lipcue.data.recordings import image_number, validate_duration
from lipcue.video.container import declared_seconds, open_recording
from lipcue.video.decoding import decode_frames

_NO_FRAME = ("no frame can be read", "give a video file, or a folder of images such as 0001.png")

log = logging.getLogger(__name__)


def read_frames(
    path: Video,
    image_fps: float | None = None,
    longest: float = np.inf,
    *,
    source_fps: float | None = None,
) -> Iterator[Frame]:
    """Yield at least one frame. Times strictly increase, and all images have one size.

    `image_fps` is the rate of an image directory, and `source_fps` that of raw video.
    """
    frame = None
    for frame in letterbox_to_first_size(_frames_of(path, image_fps, source_fps, longest)):
        validate_duration(path, frame.time, longest)
        yield frame
    if frame is None:
        raise UtteranceError(fault(path, None, *_NO_FRAME))


def letterbox_to_first_size(frames: Iterable[Frame]) -> Iterator[Frame]:
    """Scale each frame to fit the size of the first, keep its aspect ratio, and pad with black."""
    size = None
    for frame in frames:
        size = size or frame.size
        yield frame if frame.size == size else Frame(frame.time, _letterbox_image(frame, size))


def _letterbox_image(frame: Frame, size: tuple[int, int]) -> Image:
    scale = min(size[0] / frame.size[0], size[1] / frame.size[1])
    width, height = (max(round(length * scale), 1) for length in frame.size)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    image = np.zeros((size[1], size[0], 3), np.uint8)
    image[top : top + height, left : left + width] = cv2.resize(
        frame.image, (width, height), interpolation=interpolation
    )
    return image


def reduced(frame: Frame, factor: float) -> Frame:
    """Smaller by this factor, if it is above 1."""
    if factor <= 1:
        return frame
    small = cv2.resize(
        frame.image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA
    )
    return Frame(frame.time, np.asarray(small))


def duration(
    path: Video, image_fps: float | None = None, *, source_fps: float | None = None
) -> float:
    """In seconds. The frames are decoded only if the header does not say."""
    if isinstance(path, Path):
        if path.is_dir():
            return _image_times(path, image_fps)[-1][0] + 1 / (image_fps or 1)
        with open_recording(path) as recording:
            if declared_seconds(recording):
                return (recording.duration or 0) / av.time_base
    times = [frame.time for frame in read_frames(path, source_fps=source_fps)]
    return times[-1] + (times[-1] - times[0]) / max(len(times) - 1, 1)


def _frames_of(
    video: Video, image_fps: float | None, source_fps: float | None, longest: float
) -> Iterable[Frame]:
    if isinstance(video, Clip):
        return video.frames
    is_folder = video.is_dir()
    return read_ahead(
        _folder_frames(video, image_fps) if is_folder else _video_frames(video, source_fps, longest)
    )


def _video_frames(path: Path, source_fps: float | None, longest: float) -> Generator[Frame]:
    with open_recording(path) as recording:
        validate_duration(path, declared_seconds(recording), longest)
        yield from decode_frames(recording, str(path), source_fps)


def _image_times(folder: Path, fps: float | None) -> list[tuple[float, Path]]:
    """Times come from the numbers, so that a missing image delays nothing."""
    numbered = ((image_number(path), path) for path in folder.iterdir() if path.is_file())
    images = sorted((number, path) for number, path in numbered if number is not None)
    if not images:
        raise UtteranceError(fault(folder, None, *_NO_FRAME))
    if not fps:
        remedy = "give it with --image-fps"
        raise UtteranceError(fault(folder, None, "images state no frame rate", remedy))
    for (number, first), (next_number, second) in pairwise(images):
        if number == next_number:
            problem = f"{first.name} and {second.name} have the same number"
            raise UtteranceError(fault(folder, None, problem, "keep one recording per folder"))
    step = min((later[0] - earlier[0] for earlier, later in pairwise(images)), default=1)
    return [(round((number - images[0][0]) / step / fps, 6), path) for number, path in images]


def _folder_frames(folder: Path, fps: float | None) -> Generator[Frame]:
    for time, path in _image_times(folder, fps):
        try:
            yield Frame(time, read_photograph(path))
        except UtteranceError:
            log.warning("%s: skipped a damaged image", path)


def read_photograph(path: Path) -> Image:
    encoded = np.fromfile(path, np.uint8)
    if not encoded.size or (image := cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB)) is None:
        raise UtteranceError(fault(path, None, "a damaged image", "give another copy"))
    return np.asarray(image)
