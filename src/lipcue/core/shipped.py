"""The models that come with lipcue. Each is an archive, which is unpacked into the user's cache.

CACHE/NAME-DIGEST/NAME/             the model directory, for one version of the archive
CACHE/NAME-DIGEST/checksums.json    the size and checksum of each of its files, written last
CACHE/NAME.unpacking/               exists only while a process unpacks, or after it was killed
CACHE/NAME.lock                     held by the process that changes any of these

The caches of other versions are kept, because another installation may be using them.
"""

import json
import logging
import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

from lipcue.core.checksum import compute_file_checksum
from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import StrPath, user_cache

log = logging.getLogger(__name__)
FOLDER = Path(__file__).parents[1] / "models"
NAMES = ("french",)
_MODEL_FILES = ("model.json", "final.safetensors")
_MANIFEST_FILE = "checksums.json"
_XZ_TRAILER_BYTES = 64  # an xz file ends with checksums of its content


def located(model: StrPath) -> Path:
    """Return the directory of `model`, which is a path or the name of a bundled model.

    A user's own model directory takes precedence, even if it is incomplete. A bundled model is
    verified, and unpacked again if any of its files is missing or damaged.
    """
    name = os.fspath(model)
    if name not in NAMES or any(Path(name, file).exists() for file in _MODEL_FILES):
        return Path(name)
    archive = FOLDER / f"{name}.tar.xz"
    with archive.open("rb") as file:
        file.seek(max(archive.stat().st_size - _XZ_TRAILER_BYTES, 0))
        directory = user_cache() / f"{name}-{zlib.crc32(file.read()):08x}" / name
    if not _is_intact(directory):
        try:
            _update_cache(archive, directory)
        except OSError as error:
            message = f"the model {name} cannot be unpacked here ({error.strerror})"
            hint = "set XDG_CACHE_HOME to a directory that has 100 MB free"
            raise LipcueError(fault(directory.parent, None, message, hint)) from None
    elif _get_staging_directory(directory).exists():
        with suppress(OSError):  # an intact cache may be read-only
            _update_cache(archive, directory)
    return directory


def _is_intact(directory: Path) -> bool:
    try:
        manifest = json.loads(directory.with_name(_MANIFEST_FILE).read_bytes())
        return bool(manifest) and manifest == {
            name: _describe_file(directory / name) for name in manifest
        }
    except OSError, TypeError, ValueError:
        return False


def _describe_file(path: Path) -> list[int]:
    return [path.stat().st_size, compute_file_checksum(path)]


def _get_staging_directory(directory: Path) -> Path:
    return directory.parent.with_name(f"{directory.name}.unpacking")


def _update_cache(archive: Path, directory: Path) -> None:
    """Remove what a killed process left, and unpack `archive` unless `directory` is intact."""
    from filelock import FileLock

    staging_directory = _get_staging_directory(directory)
    manifest_file = directory.with_name(_MANIFEST_FILE)
    staging_directory.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(staging_directory.with_suffix(".lock")):
        shutil.rmtree(staging_directory, ignore_errors=True)
        if _is_intact(directory):  # another process may have unpacked it meanwhile
            return
        if manifest_file.exists():
            log.info("%s is damaged or incomplete; unpacking it again", directory)
        try:
            _unpack_archive(archive, staging_directory)
            files = (path for path in staging_directory.rglob("*") if path.is_file())
            manifest = {str(p.relative_to(staging_directory)): _describe_file(p) for p in files}
            for name in manifest:  # each atomically, since another process may be reading them
                (directory / name).parent.mkdir(parents=True, exist_ok=True)
                (staging_directory / name).replace(directory / name)
            manifest_file.write_text(json.dumps(manifest, sort_keys=True))
        finally:
            shutil.rmtree(staging_directory, ignore_errors=True)


def _unpack_archive(archive: Path, directory: Path) -> None:
    import lzma
    import tarfile

    try:
        with lzma.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as members:
            members.extractall(directory, filter="data")
            stream.read()  # xz verifies its checksum at the end of the stream
    except (EOFError, lzma.LZMAError, tarfile.TarError) as error:
        message = f"the archive is damaged ({error})"
        raise LipcueError(fault(archive, None, message, "reinstall lipcue")) from None
