"""Loading MediaPipe's models, which are package data, and running them on LiteRT."""

import hashlib
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from lipcue.core.arrays import Floats, Image
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import write_bytes
from lipcue.core.parallel import cores_per_item

_MOST_THREADS = 2  # they spin while they wait, so more would burden a shared machine
_PACKAGE_DIRECTORY = Path(__file__).parents[1] / "models"
_XNNPACK_NOTICE = b"INFO: Created TensorFlow Lite XNNPACK delegate for CPU.\n"
_STDERR_DESCRIPTOR = 2
_STDERR_LOCK = threading.Lock()
SHA256 = {
    "face_detection_full_range_sparse": "2c3728e6da56f21e21a320433396fb06d40d9088f2247c05e5635a688d45dfe1",  # noqa: E501
    "face_landmark": "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814",
    "palm_detection_full": "1b14e9422c6ad006cde6581a46c8b90dd573c07ab7f3934b5589e7cea3f89a54",
    "hand_landmark_full": "11c272b891e1a99ab034208e23937a8008388cf11ed2a9d776ed3d01d0ba00e3",
}


def fetch_models() -> Path:
    """Verify the models and return their directory. If $LIPCUE_MODELS is set, copy them there."""
    directory = _get_model_directory()
    for name in SHA256:
        path = directory / f"{name}.tflite"
        if not path.exists():
            content = _read_model(_PACKAGE_DIRECTORY / path.name)
            directory.mkdir(parents=True, exist_ok=True)
            write_bytes(path, content)
        _read_model(path)
    return directory


def _get_model_directory() -> Path:
    return Path(os.environ.get("LIPCUE_MODELS") or _PACKAGE_DIRECTORY)


def _read_model(path: Path) -> bytes:
    """Return the content of the model file `path`, which must have its digest in `SHA256`."""
    hint = "reinstall lipcue" if path.parent == _PACKAGE_DIRECTORY else "delete the file"
    if not path.is_file():
        raise LipcueError(fault(path, None, "the model file is missing", hint))
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != SHA256[path.stem]:
        message = "the SHA-256 digest differs from that of MediaPipe 0.10.21's model"
        raise LipcueError(fault(path, None, message, hint))
    return content


@contextmanager
def _suppress_xnnpack_notice() -> Iterator[None]:
    """Buffer file descriptor 2, and then write back everything except `_XNNPACK_NOTICE`.

    LiteRT prints the notice from C++, and no log level or environment variable disables it.
    """
    if sys.__stderr__ is None:  # the descriptor was closed at startup, and may be another file's
        yield
        return
    with (
        _STDERR_LOCK,
        tempfile.TemporaryFile() as buffer,
        os.fdopen(os.dup(_STDERR_DESCRIPTOR), "wb") as stderr,
    ):
        os.dup2(buffer.fileno(), _STDERR_DESCRIPTOR)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), _STDERR_DESCRIPTOR)
            buffer.seek(0)
            stderr.write(buffer.read().replace(_XNNPACK_NOTICE, b""))


class Network:
    """A model that reads one square RGB image. It keeps nothing from one call to the next."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._interpreter = Interpreter(model_content=_read_model(path), num_threads=threads)
        with _suppress_xnnpack_notice():
            self._interpreter.allocate_tensors()
        (image,) = self._interpreter.get_input_details()
        self.side = int(image["shape"][1])
        self._input = self._interpreter.tensor(image["index"])
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, image: Image, black: float = 0.0) -> list[Floats]:
        """Maps pixels to the range from `black` to 1."""
        np.multiply(image, np.float32((1 - black) / 255), out=self._input()[0])
        if black:
            self._input()[0] += black
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


def network(name: str) -> Network:
    """Loads a model once for each caller, since neither threads nor forked jobs can share it."""
    caller = os.getpid(), threading.get_ident()
    return _load_network(_get_model_directory(), name, min(cores_per_item(), _MOST_THREADS), caller)


@cache
def _load_network(
    directory: Path, name: str, thread_count: int, _caller: tuple[int, int]
) -> Network:
    """Load the model `name` from `directory`, or from the package if `directory` lacks it."""
    path = directory / f"{name}.tflite"
    return Network(path if path.exists() else _PACKAGE_DIRECTORY / path.name, thread_count)
