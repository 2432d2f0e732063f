"""What each file of a corpus folder is, and which cuer and set each recording belongs to."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Self

from lipcue.core.errors import LipcueError, fault
from lipcue.data.landmarks import LANDMARK_SUFFIXES, has_landmark_header
from lipcue.data.recordings import SOUND_SUFFIXES, VIDEO_SUFFIXES, image_number, recording_name
from lipcue.data.sheets import WORKBOOK_SUFFIXES, plain_name
from lipcue.data.tables import id_from_name
from lipcue.data.tiers import TIER_SUFFIXES
from lipcue.jobs.inputs import walk

SETS = {"train": "train", "dev": "dev", "val": "dev", "valid": "dev", "test": "test"}
TEXT_SUFFIXES = {
    "", ".align", ".lab", ".mlf", ".phn", ".rec", ".text", *TIER_SUFFIXES, *LANDMARK_SUFFIXES,
}  # fmt: skip
_SUFFIXES = {*TEXT_SUFFIXES, *VIDEO_SUFFIXES, *SOUND_SUFFIXES}
_KINDS = {"landmarks", "video", "videos", "vidéo", "vidéos"}  # folders that name no cuer
_TABLE = "|".join(map(re.escape, [".txt", ".csv", ".tsv", *WORKBOOK_SUFFIXES]))
_ROLES = {
    "lexicon": rf"lexi(conp?|que)({_TABLE})|.*\.dict",
    "ipa": f"ipa({_TABLE})",
    "chart": r"chart\.txt",
}


def key_of(name: str) -> str:
    """What a recording and its transcript have in common, however either was typed."""
    path = PurePosixPath(name.strip().replace("\\", "/"))
    return _plain_stem(path.stem if path.suffix.lower() in _SUFFIXES else path.name).casefold()


def _plain_stem(stem: str) -> str:
    return re.sub(r"(?<=.)_(coordinates|landmarks)$", "", id_from_name(stem))


@dataclass(frozen=True)
class Recording:
    path: Path
    name: str
    folders: tuple[str, ...]  # those that tell it from other recordings: its cuer's and its set's
    video: Path | None = None  # beside a landmark file, under its name

    @property
    def key(self) -> str:
        return self.name.casefold()

    @property
    def cuer(self) -> str:
        return "_".join(name for name in self.folders if name not in SETS) or "cuer"

    @property
    def subset(self) -> str:
        return next((SETS[name] for name in self.folders if name in SETS), "")

    @property
    def is_video(self) -> bool:
        """A folder of images counts as one."""
        return self.path.suffix.lower() not in LANDMARK_SUFFIXES

    @property
    def soundtrack(self) -> Path | None:
        """The file that would hold its sound."""
        return self.path if self.is_video else self.video


@dataclass(frozen=True)
class Folder:
    root: Path
    files: list[Path]  # a folder of images stands for them
    recordings: list[Recording]
    unused: dict[Path, str]  # with the reasons; it grows as the files are read

    @classmethod
    def read(cls, root: Path, videos_only: bool = False) -> Self:
        if not root.is_dir():
            raise LipcueError(fault(root, None, "not a folder", "name the folder of recordings"))
        found = {Path(path): reason for path, reason in walk(str(root))}
        unused = {path: reason for path, reason in found.items() if reason}
        files = [path for path in found if path not in unused]
        films = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
        tracked = [] if videos_only else list(filter(_is_landmarks, files))
        frames = {path for path in files if image_number(path) is not None}
        parents = {folder for path in [*films, *tracked] for folder in path.parents}
        reels = {path.parent for path in frames} - parents - {root}
        frames = {path for path in frames if path.parent in reels}
        recordings = _placed(root, [*films, *sorted(reels), *tracked])
        in_points = {(r.folders, r.key) for r in recordings if not r.is_video}
        twins = [r for r in recordings if r.is_video and (r.folders, r.key) in in_points]
        unused |= {twin.path: "its landmark file is used instead of its pictures" for twin in twins}
        videos = {(twin.folders, twin.key): twin.path for twin in twins}
        kept = (r for r in recordings if r.path not in unused)
        recordings = [replace(r, video=videos.get((r.folders, r.key))) for r in kept]
        files = [path for path in files if path not in frames] + sorted(reels)
        return cls(root, files, recordings, unused)

    @classmethod
    def of_files(cls, recordings: list[Path], transcripts: Path) -> Self:
        """Recordings from anywhere, with one file of transcripts or a folder of them."""
        if not transcripts.exists():
            raise LipcueError(fault(transcripts, None, "no such file or folder", "check the path"))
        texts = [transcripts]
        if transcripts.is_dir():
            found = cls.read(transcripts)
            texts = sorted(set(found.files) - {each.path for each in found.recordings})
        whole = [path.absolute() for path in recordings]
        placed = _placed(Path(os.path.commonpath([path.parent for path in whole])), whole)
        named = [replace(each, path=path) for each, path in zip(placed, recordings, strict=True)]
        return cls(transcripts if transcripts.is_dir() else transcripts.parent, texts, named, {})

    def file_for(self, role: str, given: Path | None) -> Path | None:
        """The corpus's lexicon, ipa or chart, unless another is given."""
        keys = {recording.key for recording in self.recordings}
        named = (path for path in self.files if re.fullmatch(_ROLES[role], path.name.lower()))
        own = [path for path in named if key_of(path.name) not in keys]
        if len(own) > 1 and not given:
            raise LipcueError(f"{own[0]} and {own[1]} could both be it; choose one with --{role}")
        tables = (path for path in self.files if path in own or path == given)
        self.unused.update(dict.fromkeys(tables, f"a {role} table that is not needed"))
        return given or min(own, default=None)


def _is_landmarks(path: Path) -> bool:
    return path.suffix.lower() in LANDMARK_SUFFIXES and path.is_file() and has_landmark_header(path)


def folders_of(path: Path, root: Path) -> list[str]:
    parts = path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()
    return list(map(plain_name, parts))


def _placed(root: Path, files: list[Path]) -> list[Recording]:
    folders = [folders_of(path, root) for path in files]
    unspecific = _KINDS | set(min(folders, default=())).intersection(*folders)
    telling = (tuple(name for name in names if name not in unspecific) for names in folders)
    names = (_plain_stem(recording_name(path)) for path in files)
    return list(map(Recording, files, names, telling, strict=True))
