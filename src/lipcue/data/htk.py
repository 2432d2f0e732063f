"""HTK's parameter files, and the script files that list them."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path, PurePath

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import LipcueError, fault, raise_faults
from lipcue.core.files import numbered_lines
from lipcue.data.mlf import TICKS
from lipcue.data.streams import LONGEST_RECORDING
from lipcue.data.tables import Row, id_from_name, repeated_keys
from lipcue.jobs.record import stamp_of

WIDEST = 1250  # HTK refuses a frame of more numbers
_HEADER = "iihH"  # frames, their period, the bytes of each, and their kind
_HEADER_SIZE = 12
_BASIC_KIND, _USER = 0o77, 9
_WAVEFORM, _IREFC, _DISCRETE = 0, 5, 10
_DELTAS, _COMPRESSED, _CHECKSUM, _CODEBOOK = 0o400, 0o2000, 0o10000, 0o40000
_SCALE_FRAMES = 4  # the room that a compressed file's two vectors of floats take
_ENTRY = re.compile(
    r"(?:(?P<name>[^=/]+)=)?(?P<file>.+?)(?:\[(?P<first>\d{1,9}),\s*(?P<last>\d{1,9})\])?"
)


@dataclass(frozen=True)
class Parameters:
    frames: Floats
    frame_shift: float  # seconds
    has_deltas: bool = False


@dataclass(frozen=True)
class ScriptEntry:
    file: Path
    first: int
    last: int | None  # included

    def read(self) -> Parameters:
        whole = read_parameters(self.file)
        if self.last is None:
            return whole
        if not self.first <= self.last < len(whole.frames):
            problem = f"it has {len(whole.frames)} frames, so no [{self.first},{self.last}]"
            raise LipcueError(fault(self.file, None, problem, "count from 0, with both ends"))
        frames = whole.frames[self.first : self.last + 1]
        return Parameters(frames, whole.frame_shift, whole.has_deltas)


def read_script(path: Path) -> dict[str, ScriptEntry]:
    """Reads lines of `FILE` or `NAME=FILE[FIRST,LAST]`. Keys are the names' stems, as in an MLF."""
    rows, entries, faults = [], {}, []
    for number, line in numbered_lines(path):
        found = _ENTRY.fullmatch(line.strip().strip('"') or ".")
        assert found
        key = id_from_name(PurePath(found["name"] or found["file"]).stem)
        rows.append(Row(number, key, line))
        last = int(found["last"]) if found["last"] else None
        entries[key] = ScriptEntry(Path(found["file"]).absolute(), int(found["first"] or 0), last)
        if not stamp_of(str(entries[key].file)):
            remedy = "list one parameter file a line, from the current directory or in full"
            faults.append(fault(path, number, f"there is no file {found['file']}", remedy))
    if not rows:
        faults.append(fault(path, None, "empty", "list one parameter file a line"))
    raise_faults(faults + repeated_keys(path, rows))
    return entries


def read_parameters(path: Path) -> Parameters:
    """Takes either byte order: only the right one makes the header agree with the file's size."""
    with path.open("rb") as file:
        header = file.read(_HEADER_SIZE).ljust(_HEADER_SIZE)
    for order in "><":
        count, period, size, kind = struct.unpack(order + _HEADER, header)
        expected = _HEADER_SIZE + count * size + 2 * bool(kind & _CHECKSUM)
        if min(period, size) > 0 and path.stat().st_size == expected:
            break
    else:
        remedy = "check that it is whole, and that HCopy wrote it with TARGETFORMAT = HTK"
        raise LipcueError(fault(path, None, "not an HTK parameter file", remedy))
    basic = kind & _BASIC_KIND
    cell = np.dtype(order + ("i2" if kind & _COMPRESSED or basic == _IREFC else "f4"))
    width, rest = divmod(size, cell.itemsize)
    skip = _SCALE_FRAMES * bool(kind & _COMPRESSED)
    if basic in (_WAVEFORM, _DISCRETE) or kind & _CODEBOOK or rest or count < skip:
        remedy = "convert it with HCopy to a kind such as MFCC or USER"
        raise LipcueError(fault(path, None, "it holds no plain feature vectors", remedy))
    if count * period / TICKS > LONGEST_RECORDING:
        problem = f"longer than {LONGEST_RECORDING // 3600} hours"
        raise LipcueError(fault(path, None, problem, "cut it up with HCopy"))
    content = path.read_bytes()
    cells = np.frombuffer(content, cell, (count - skip) * width, _HEADER_SIZE + skip * size)
    frames = cells.reshape(-1, width).astype(np.float32)
    if kind & _COMPRESSED:
        scale, bias = np.frombuffer(content, order + "f4", 2 * width, _HEADER_SIZE).reshape(2, -1)
        with np.errstate(all="ignore"):  # what is not finite is refused later
            frames = (frames + bias) / scale
    elif basic == _IREFC:
        frames /= np.iinfo(np.int16).max
    return Parameters(frames, period / TICKS, bool(kind & _DELTAS))


def write_parameters(path: Path, frames: Floats, frame_shift: float) -> None:
    """Writes the kind USER, big-endian as HTK expects."""
    count, width = frames.shape
    if 4 * width > np.iinfo(np.int16).max:
        raise LipcueError(f"an HTK file cannot hold {width} numbers a frame; reduce them first")
    header = struct.pack(">" + _HEADER, count, round(frame_shift * TICKS), 4 * width, _USER)
    path.write_bytes(header + frames.astype(">f4").tobytes())
