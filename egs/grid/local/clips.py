"""Reads GRID's talkers and clips: sN/ID.mpg, with its words' times in alignments/sN/ID.align."""

import logging
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from lipcue.core.errors import LipcueError, fault
from lipcue.core.files import numbered_lines, symbols
from lipcue.data import datadir
from lipcue.data.ctm import Segment
from lipcue.data.tables import id_from_name

VIDEO_SUFFIXES = (".mpg", ".mp4")  # where a clip has both, the later one is used
TICKS_PER_SECOND = 25_000
PAUSES = ("sil", "sp")
log = logging.getLogger("lipcue")


class Clip(NamedTuple):
    talker: str
    sentence: str  # the file's name, which spells it
    video: str  # empty if it is missing
    segments: list[Segment]

    @property
    def words(self) -> list[Segment]:
        return [segment for segment in self.segments if segment.label not in PAUSES]


def find_root(corpus: Path) -> Path:
    for root in (corpus, corpus / "data", corpus / "grid"):
        if (root / "alignments").is_dir():
            return root
    raise LipcueError(f"{corpus} is not GRID: it has no alignments/; check the folder")


def talkers_in(root: Path, names: str) -> list[str]:
    """`names` has commas between them, or is `all`. A talker with no video does not count."""
    aligned = (folder.name for folder in (root / "alignments").glob("[!.]*/"))
    present = sorted(talker for talker in aligned if (root / talker).is_dir())
    wanted = present if names == "all" else names.lower().replace(",", " ").split()
    if missing := sorted(set(wanted) - set(present)):
        problem = f"no video and alignments of {', '.join(missing)}"
        raise LipcueError(fault(root, None, problem, f"choose among: {', '.join(present)}"))
    return sorted(set(wanted))


def read_clips(root: Path, talkers: Collection[str], name_talker: bool = True) -> dict[str, Clip]:
    """By utterance id. Talkers share sentences, so among several the id must name the talker."""
    clips = {}
    for talker in talkers:
        videos = {
            file.stem: str(file)
            for suffix in VIDEO_SUFFIXES
            for file in (root / talker).glob(f"[!.]*{suffix}")
        }
        for file in sorted((root / "alignments" / talker).glob("[!.]*.align")):
            key = id_from_name(f"{talker}-{file.stem}" if name_talker else file.stem)
            video = videos.pop(file.stem, "")
            clips[key] = Clip(id_from_name(talker), file.stem, video, read_align(file))
        for name in sorted(videos):
            log.warning("skipped %s/%s: it has no .align file", talker, name)
    return clips


def read_align(path: Path) -> list[Segment]:
    words = []
    for number, line in numbered_lines(path):
        try:
            start, end, word = symbols(line.lower())
            words.append(Segment(word, int(start) / TICKS_PER_SECOND, int(end) / TICKS_PER_SECOND))
        except ValueError:
            remedy = "write `START END WORD`, or copy the corpus again"
            raise LipcueError(fault(path, number, "not a timed word", remedy)) from None
    return words


def write_set(directory: Path, clips: dict[str, Clip], name: str) -> None:
    skipped = {key: "it has no video" for key, clip in clips.items() if not clip.video}
    if len(skipped) == len(clips):
        raise LipcueError(f"there is no clip of {name}; check the corpus and its talkers")
    if skipped:
        log.warning("skipped %d sentences of %s that have no video", len(skipped), name)
    tables = {
        "utt2spk": {key: clip.talker for key, clip in clips.items()},
        "text": {key: " ".join(word.label for word in clip.words) for key, clip in clips.items()},
        "video.scp": {key: clip.video for key, clip in clips.items() if clip.video},
    }
    datadir.write_tables(directory, datadir.skip(tables, skipped))
