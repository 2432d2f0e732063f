"""A checksum against accidental damage, fast enough to verify a model whenever it is loaded."""

import zlib
from collections.abc import Buffer, Iterable, Iterator
from pathlib import Path

_BLOCK_BYTES = 4096
_CHUNK_BYTES = 64 * _BLOCK_BYTES


def compute_checksum(buffers: Iterable[Buffer]) -> int:
    """Return the CRC-32 of the sums of each block's 64-bit words, and of the remaining bytes.

    This is about ten times as fast as the CRC-32 of all the bytes.
    """
    import numpy as np  # the command-line parser imports this module

    checksum = 0
    for buffer in buffers:
        content = memoryview(buffer)
        blocked_bytes = content.nbytes - content.nbytes % _BLOCK_BYTES
        blocks = np.frombuffer(content[:blocked_bytes], "<u8").reshape(-1, _BLOCK_BYTES // 8)
        checksum = zlib.crc32(blocks.sum(axis=1).astype("<u8").tobytes(), checksum)
        checksum = zlib.crc32(content[blocked_bytes:], checksum)
    return checksum


def compute_file_checksum(path: Path) -> int:
    """Return `compute_checksum` of the content of `path`, holding one chunk at a time."""

    def read_chunks() -> Iterator[bytes]:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    return compute_checksum(read_chunks())
