"""The capture mode to request from a camera."""

from dataclasses import dataclass
from typing import Annotated

from lipcue.core.options import POSITIVE


@dataclass(frozen=True)
class CameraOptions:
    """None leaves a setting to the camera."""

    camera_fps: Annotated[float | None, "frame rate (default: the camera's own)", POSITIVE] = None
    camera_size: Annotated[str | None, "such as 1280x720 (default: the camera's own)"] = None
    camera_format: Annotated[str | None, "pixel format or codec, such as yuyv422 or mjpeg"] = None
