"""The cache of bundled models, and the checksum of stored arrays."""

import io
import os
import random
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from lipcue.core import shipped, storage
from lipcue.core.errors import LipcueError

FILES = {
    "model.json": b"{}",
    "final.safetensors": random.Random(0).randbytes(300_001),
    "graph/tuning/search.json": b"[1]",
}


def write_archive(directory, files):
    with tarfile.open(directory / "french.tar.xz", "w:xz", preset=0) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    write_archive(tmp_path, FILES)
    monkeypatch.setattr(shipped, "FOLDER", tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "cache/lipcue"


def overwrite_bytes(path, offset, content):
    """Keep the size and the modification time, as a disk error would."""
    stat = path.stat()
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))


DAMAGE = {
    "zeroed": lambda model: overwrite_bytes(model / "final.safetensors", 270_000, bytes(8)),
    "last byte": lambda model: overwrite_bytes(model / "final.safetensors", 300_000, b"\1"),
    "truncated": lambda model: os.truncate(model / "final.safetensors", 4096),
    "altered": lambda model: overwrite_bytes(model / "graph/tuning/search.json", 1, b"2"),
    "no summary": lambda model: (model / "model.json").unlink(),
    "no graph": lambda model: shutil.rmtree(model / "graph"),
    "no model": shutil.rmtree,
    "empty manifest": lambda model: model.with_name("checksums.json").write_text(""),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_cache_is_unpacked_again(cache, damage):
    directory = shipped.located("french")
    before = read_files(cache)
    DAMAGE[damage](directory)
    assert read_files(cache) != before
    assert read_files(shipped.located("french")) == FILES
    assert read_files(cache) == before


def test_intact_cache_is_not_unpacked_again(cache):
    inode = (shipped.located("french") / "model.json").stat().st_ino
    assert (shipped.located("french") / "model.json").stat().st_ino == inode


def test_each_version_of_the_archive_has_its_own_cache(cache, tmp_path):
    old_directory = shipped.located("french")
    write_archive(tmp_path, {"model.json": b"[]"})
    assert read_files(shipped.located("french")) == {"model.json": b"[]"}
    assert read_files(old_directory) == FILES


def test_kill_while_unpacking_leaves_nothing_after_the_next_run(cache):
    program = (
        "import os, pathlib; from lipcue.core import shipped; shipped.FOLDER = pathlib.Path();"
        "pathlib.Path.replace = lambda *_: os._exit(9); shipped.located('french')"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    assert len(list(cache.rglob("final.safetensors"))) == 1
    directory = shipped.located("french")
    assert list(cache.rglob("final.safetensors")) == [directory / "final.safetensors"]
    assert [path for path in cache.iterdir() if path.is_dir()] == [directory.parent]


def test_concurrent_callers_all_read_a_whole_model(cache):
    with ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda _: read_files(shipped.located("french")), range(6))
        assert list(results) == [FILES] * 6


@pytest.mark.parametrize("offset", [100, 150_000, -40])
def test_damaged_archive_raises_and_caches_nothing(cache, tmp_path, offset):
    archive = tmp_path / "french.tar.xz"
    overwrite_bytes(archive, offset % archive.stat().st_size, b"\xff" * 4)
    with pytest.raises(LipcueError, match=r"archive is damaged .*reinstall lipcue"):
        shipped.located("french")
    assert not list(cache.rglob("*.json"))


def test_incomplete_model_of_the_users_own_is_not_replaced_by_the_bundled_one(cache, tmp_path):
    (tmp_path / "french").mkdir()
    (tmp_path / "french/final.safetensors").touch()
    assert shipped.located("french") == Path("french")


def test_any_changed_byte_of_a_stored_array_raises(tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "a.safetensors"
    arrays = rng.normal(size=(50, 41)), np.array(3), np.zeros((0, 2)), rng.random(4099) < 0.5
    storage.save(path, arrays)
    assert storage.are_same(storage.load(path), arrays)
    content = path.read_bytes()
    for array in (arrays[0], arrays[3]):
        for offset in content.index(array.tobytes()) + rng.integers(array.nbytes, size=20):
            damaged = bytearray(content)
            damaged[offset] ^= 1
            with pytest.raises(LipcueError, match="checksum mismatch"):
                storage.from_bytes(bytes(damaged), path)
