"""Which recording each transcript and sound file is for."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from lipcue.core.errors import LipcueError, fault, one_file
from lipcue.corpus.folder import SETS, TEXT_SUFFIXES, Folder, Recording, folders_of, key_of
from lipcue.corpus.options import CorpusOptions
from lipcue.corpus.timed_transcripts import NoTranscriptError, is_same_transcript
from lipcue.corpus.transcripts import Entry, read_entries
from lipcue.data.ctm import UNRECOGNISED_LABEL
from lipcue.data.recordings import SOUND_SUFFIXES, VIDEO_SUFFIXES
from lipcue.data.sheets import plain_name

log = logging.getLogger(__name__)
_NOT_LISTS = re.compile(
    r"(readme|lisez.?moi|licen[cs]e|notice|citation|notes?|remarques?|comment(aire)?s?|todo)(\..*)?"
    r"|~\$.*|segments|(?!utt2spk$)(spk|utt|reco)2\w+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Fault:
    message: str
    spoilt: Collection[Recording] = ()  # it can be avoided by doing without these
    is_unpaired: bool = False  # a recording or a transcript merely lacks the other


class Pairing:
    def __init__(self, folder: Folder, options: CorpusOptions, mlf: Path | None) -> None:
        self.folder, self.options = folder, options
        self.entries: dict[Recording, Entry] = {}  # each sums up all that name its recording
        self.sounds: dict[Recording, Path] = {}
        self.sources = {recording: [recording.path] for recording in folder.recordings}
        self.faults: list[Fault] = []
        self.unpaired_entries: list[Entry] = []  # these name no recording
        self._keys = {recording.key for recording in folder.recordings}
        files = [mlf] if mlf else list(self._text_files())
        entries = [entry for file in files for entry in self._entries_in(file)]
        entries = self._resolve_fallbacks(entries)
        self.has_transcripts = bool(entries or self.faults)
        self._pair(entries)
        if options.audio_dir:
            self._pair_sounds(Folder.read(options.audio_dir, videos_only=True))

    def _text_files(self) -> Iterator[Path]:
        folder, pattern = self.folder, self.options.transcripts
        for file in sorted(set(folder.files).difference(folder.unused, *self.sources.values())):
            if file.suffix.lower() in SOUND_SUFFIXES and self.options.audio_dir:
                continue
            if file.suffix.lower() not in TEXT_SUFFIXES:
                folder.unused[file] = "neither a recording nor a transcript in a supported format"
            elif pattern and not any(map(file.match, (pattern, f"{pattern}/*", "utt2spk"))):
                folder.unused[file] = "--transcripts leaves it out"
            elif pattern or key_of(file.name) in self._keys or not _NOT_LISTS.fullmatch(file.name):
                yield file
            else:
                folder.unused[file] = "by its name it holds no transcripts; see --transcripts"

    def _entries_in(self, file: Path) -> list[Entry]:
        is_own = key_of(file.name) in self._keys and file.suffix.lower() != ".mlf"
        try:
            with one_file(file):
                if not file.is_file():
                    raise LipcueError(fault(file, None, "not a readable file", "restore it"))
                return read_entries(file, self._keys, self.options)
        except LipcueError as error:
            self.folder.unused[file] = str(error)
            if isinstance(error, NoTranscriptError):
                return []
            if is_own:
                return [Entry(file, None, file.name, problem=str(error))]
            if file.suffix.lower() not in ("", ".txt") or file.name in ("text", "utt2spk"):
                self.faults.append(Fault(str(error)))  # any other may well be a stranger to it
            return []

    def _resolve_fallbacks(self, entries: list[Entry]) -> list[Entry]:
        """Keep the fallback entries of recordings without another transcript, and list the rest."""
        fallbacks = [entry for entry in entries if entry.is_fallback]
        entries = [entry for entry in entries if not entry.is_fallback]
        if not fallbacks:
            return entries
        recordings = self.folder.recordings
        by_directory = defaultdict(list)
        for recording in recordings:
            by_directory[recording.path.parent].append(recording)
        entry_counts = Counter(entry.file for entry in fallbacks)
        for index, entry in enumerate(fallbacks):
            if entry.name or entry_counts[entry.file] > 1:
                continue
            # A file such as s02.srt, found beside s01.mp4, belongs to a missing recording.
            if self.folder.files == [entry.file]:
                candidates = recordings
            else:
                has_number = any(map(str.isdigit, entry.file.stem))
                candidates = [] if has_number else by_directory[entry.file.parent]
            if len(candidates) == 1:
                fallbacks[index] = replace(entry, name=candidates[0].name)
        transcribed = self._fitting([e for e in entries if e.text is not None or e.problem])
        used: dict[int, Entry] = {}
        for recording, matches in self._fitting([e for e in fallbacks if e.name]).items():
            for _, entry in matches:
                if transcribed[recording]:
                    other_file = transcribed[recording][0][1].file
                    reason = f"the transcript of {recording.name} is read from {other_file}"
                    self.folder.unused[entry.file] = reason
                else:
                    used[id(entry)] = entry
        for file in entry_counts:
            reason = "it names no recording; give it the name of the one that it transcribes"
            self.folder.unused.setdefault(file, reason)
        for file, count in Counter(entry.file for entry in used.values()).items():
            del self.folder.unused[file]
            log.info("read %d of the transcripts from %s", count, file)
        return [*entries, *used.values()]

    def _fitting(self, entries: Sequence[Entry]) -> dict[Recording, list[tuple[int, Entry]]]:
        """An entry filed under a cuer or a set is for that one alone, and is closer by each.

        Any other is for every recording of its name, so that one list can serve all the cuers.
        """
        telling = {name for recording in self.folder.recordings for name in recording.folders}
        by_key = defaultdict(list)
        for entry in entries:
            typed = [entry.cuer, entry.subset, *re.split(r"[/\\]", entry.name)[:-1]]
            scope = telling & {*folders_of(entry.file, self.folder.root), *map(plain_name, typed)}
            by_key[key_of(entry.name)].append((scope, entry))
        return {
            each: [(len(scope), e) for scope, e in by_key[each.key] if scope <= set(each.folders)]
            for each in self.folder.recordings
        }

    def _pair(self, entries: list[Entry]) -> None:
        fitting = self._fitting(entries)
        unused_by_key = defaultdict(list)
        for file, reason in self.folder.unused.items():
            if file.suffix.lower() not in {*SOUND_SUFFIXES, *VIDEO_SUFFIXES}:
                note = f" ({file.name}: {reason.removeprefix(f'{file}: ')})"
                unused_by_key[key_of(file.stem)].append(note)
        for recording, own in fitting.items():
            texts = _closest([(n, e) for n, e in own if e.text is not None or e.problem])
            about = [entry for _, entry in own if entry.cuer or entry.subset]
            self.sources[recording] += [entry.file for entry in texts + about]
            if not texts and recording.path.is_dir():
                self.folder.unused[recording.path] = "images that no transcript names"
            elif not texts:
                remedy = f"add one, such as {recording.name}.txt, or remove the recording"
                problem = "no transcript" + "".join(unused_by_key[recording.key][:3])
                message = fault(recording.path, None, problem, remedy)
                self.faults.append(Fault(message, [recording], is_unpaired=True))
            elif message := next(_disagreements(texts, about), ""):
                self.faults.append(Fault(message, [recording]))
            else:
                cuer = next((plain_name(e.cuer) for e in about if e.cuer), recording.cuer)
                subset = next((SETS[e.subset.lower()] for e in about if e.subset), recording.subset)
                self.entries[recording] = replace(texts[0], cuer=cuer, subset=subset)
        if self.folder.recordings and not entries:  # one message, and not one for each recording
            name = self.folder.recordings[0].name
            remedy = f"add {name}.txt, or a table with a row for {name}, and so on for each one"
            problem = "no transcripts" + "".join(unused_by_key[name.casefold()][:3])
            none = Fault(fault(self.folder.root, None, problem, remedy))
            self.faults = [each for each in self.faults if not each.is_unpaired] or [none]
        paired = {id(entry) for own in fitting.values() for _, entry in own}
        self.unpaired_entries = [entry for entry in entries if id(entry) not in paired]
        for entry in self.unpaired_entries:
            remedy = "add the recording, or remove its transcript"
            message = entry.fault(f"there is no recording named {entry.name!r}", remedy)
            self.faults.append(Fault(message, is_unpaired=True))

    def _pair_sounds(self, audio: Folder) -> None:
        files = [file for file in audio.files if file.suffix.lower() in SOUND_SUFFIXES]
        self.folder.files.extend(files)
        fitting = self._fitting([Entry(f, None, str(f.relative_to(audio.root))) for f in files])
        for recording in self.entries:
            if len(own := _closest(fitting[recording])) == 1:
                self.sounds[recording] = own[0].file
                self.sources[recording].append(own[0].file)
            else:
                problem = f"{len(own) or 'no'} sound files of its name in {audio.root}"
                message = fault(recording.path, None, problem, "give it one")
                self.faults.append(Fault(message, [recording], is_unpaired=not own))


def _closest(fitting: list[tuple[int, Entry]]) -> list[Entry]:
    closest = max((closeness for closeness, _ in fitting), default=0)
    return [entry for closeness, entry in fitting if closeness == closest]


def _disagreements(texts: list[Entry], about: list[Entry]) -> Iterator[str]:
    yield from (entry.problem for entry in texts if entry.problem)
    first, placed = texts[0], [entry for entry in about if entry.subset]
    for rival in texts:
        if UNRECOGNISED_LABEL in (rival.text or ""):
            message = f"{UNRECOGNISED_LABEL} marks a part of {rival.name} that was not recognised"
            yield rival.fault(message, "replace it with what was cued")
        if rival is not first and not is_same_transcript(rival.text or "", first.text or ""):
            place = ":".join(map(str, filter(None, [first.file, first.line])))
            remedy = "keep one, or choose the files with --transcripts"
            yield rival.fault(f"{rival.name} has another transcript in {place}", remedy)
    for entry in placed:
        if entry.subset.lower() not in SETS:
            yield entry.fault(f"no set is called {entry.subset}", "write train, dev or test")
        if SETS[entry.subset.lower()] != SETS[placed[0].subset.lower()]:
            yield entry.fault(f"{entry.name} is also in {placed[0].subset}", "keep it in one set")
