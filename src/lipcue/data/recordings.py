"""What counts as a recording, and what must be said of one that its file does not say."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from lipcue.core.errors import LipcueError, UtteranceError, fault
from lipcue.core.options import POSITIVE, SHARED
from lipcue.data.frame_rate import AssumedRate, warn_assumed_rate
from lipcue.data.frames import Clip
from lipcue.data.landmarks import Landmarks, UntimedFiles, check_assumed_rate
from lipcue.data.streams import LONGEST_UTTERANCE
from lipcue.data.tables import id_from_name
from lipcue.data.tracks import Track

VIDEO_SUFFIXES = {
    ".264", ".3gp", ".asf", ".avi", ".dv", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v",
    ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts",
    ".vob", ".webm", ".wmv",
}  # fmt: skip
SOUND_SUFFIXES = {".aif", ".aiff", ".flac", ".m4a", ".mp3", ".ogg", ".opus", ".sph", ".wav"}
IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
DEFAULT_IMAGE_FPS = 50.0


@dataclass(frozen=True)
class Command:
    """An entry of wav.scp that ends in `|`. It is run only where the user has allowed that."""

    line: str

    def __str__(self) -> str:
        return self.line


Recording = Path | Clip | Landmarks | Command
Side = Literal["auto", "left", "right"]  # of the image
Misfit = Literal["refuse", "keep"]
HandSide = Annotated[Side, "side of the image on which the cueing hand is"]
PersonInView = Annotated[Side, "among several in view; auto is the one who cues, or talks", SHARED]


@dataclass(frozen=True)
class RecordingOptions:
    """The options of every command that reads recordings.

    None means unspecified. A specified value overrides the one that a model stored.
    """

    image_fps: Annotated[
        float | None, "frame rate of a directory of numbered images", POSITIVE, SHARED
    ] = None
    positions: Annotated[
        Path | None,
        "for region features: true fingertip positions (a file, or a directory of ID.csv)",
    ] = None
    person: PersonInView = "auto"
    hand_side: Annotated[
        Side | None,
        "side of the image on which the cueing hand is (default: the model's, or auto)",
        SHARED,
    ] = None
    untimed: UntimedFiles = UntimedFiles()
    # Not an option: `with_default_image_fps` sets it where it supplies `image_fps`.
    assumed_image_fps: float | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        for name, rate in (("image_fps", self.image_fps), ("source_fps", self.untimed.source_fps)):
            if rate is not None and not POSITIVE.holds(rate):
                raise LipcueError(f"{name} is {rate}; it must be {POSITIVE.value}")
        for name, side in (("person", self.person), ("hand_side", self.hand_side or "auto")):
            if side not in get_args(Side):
                raise LipcueError(f"{name} is {side!r}; it must be auto, left or right")

    def with_default_image_fps(
        self, recordings: Iterable[Recording], default_fps: float = DEFAULT_IMAGE_FPS
    ) -> Self:
        """Return a copy with `image_fps` set, and warn if `default_fps` applies to a recording."""
        if self.image_fps:
            return self
        if any(map(_is_image_directory, recordings)):
            warn_assumed_rate(AssumedRate(default_fps, "--image-fps"))
        return replace(self, image_fps=default_fps, assumed_image_fps=default_fps)

    def check_image_fps(
        self, recording: Recording, blocks: Iterator[Landmarks]
    ) -> Iterator[Landmarks]:
        """Return `blocks`, tracked in `recording`, with a check of an assumed `image_fps`."""
        if not (self.assumed_image_fps and _is_image_directory(recording)):
            return blocks
        return check_assumed_rate(
            recording, blocks, AssumedRate(self.assumed_image_fps, "--image-fps")
        )


def _is_image_directory(recording: Recording) -> bool:
    return isinstance(recording, Path) and recording.is_dir()


def recording_name(path: Path) -> str:
    return path.absolute().name if path.is_dir() else path.stem


def distinct_names(files: Iterable[Path]) -> dict[Path, str]:
    """Each one's stem. Where that is shared, as many folders as it takes, and then its suffix."""
    paths = {Path(os.path.abspath(file)): file for file in files}  # noqa: PTH100 (links stay)
    depths = dict.fromkeys(paths, 0)

    def name(path: Path) -> str:
        twins = stems[path.parent, recording_name(path)] > 1
        folders = path.parent.parts[1:][-depths[path] :] if depths[path] else ()
        return "-".join([*folders, path.name if twins else recording_name(path)])

    stems = Counter((path.parent, recording_name(path)) for path in paths)
    while True:
        keys = {path: id_from_name(name(path)).casefold() for path in paths}
        counts = Counter(keys.values())
        shared = [path for path in paths if counts[keys[path]] > 1]
        if not shared:
            return {file: name(path) for path, file in paths.items()}
        if all(depths[path] > len(path.parts) for path in shared):
            raise LipcueError(f"{shared[0]} and {shared[1]} have the same name; rename one")
        for path in shared:
            depths[path] += 1


def output_files(names: dict[Path, str], directory: Path, suffix: str) -> dict[Path, Path]:
    """A new file for each recording."""
    outputs = {file: directory / f"{name}.{suffix}" for file, name in names.items()}
    for output in outputs.values():
        if output.exists():
            raise LipcueError(f"{output} exists; move it away, or name another --output-dir")
    directory.mkdir(parents=True, exist_ok=True)
    return outputs


def image_number(path: Path) -> int | None:
    """The last number in the name of an image that is one frame of a recording."""
    numbers = re.findall(r"[0-9]+", path.stem)
    is_frame = numbers and path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")
    return int(numbers[-1]) if is_frame else None


def validate_duration(path: object, elapsed_seconds: float, max_seconds: float) -> None:
    """Raise `UtteranceError` if `elapsed_seconds` exceeds `max_seconds`."""
    if elapsed_seconds <= max_seconds:
        return
    hint = "split the file"
    if max_seconds == LONGEST_UTTERANCE:
        hint += ", or add a `segments` file"
    limit = f"{max_seconds / 3600:g} hours" if max_seconds > 3600 else f"{max_seconds / 60:g} min"
    message = (
        f"duration of at least {elapsed_seconds:.1f} s exceeds the limit of "
        f"{max_seconds:g} s ({limit})"
    )
    raise UtteranceError(fault(path, None, message, hint))


def joined_within[AnyTrack: Track](
    path: object, blocks: Iterable[AnyTrack], longest: float
) -> AnyTrack:
    """Refuses as soon as the blocks run past `longest` seconds."""
    held: list[AnyTrack] = []
    for block in blocks:
        held.append(block)
        validate_duration(path, block.times[-1] - held[0].times[0], longest)
    return held[0].join(held)
