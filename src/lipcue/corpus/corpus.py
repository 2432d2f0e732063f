"""A corpus folder, read and checked. Both imports go this way, and account for every file."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from lipcue.core.errors import fault, raise_faults
from lipcue.core.files import write_lines
from lipcue.corpus.folder import Folder, Recording
from lipcue.corpus.options import CorpusOptions
from lipcue.corpus.pairing import Fault, Pairing
from lipcue.corpus.spelling import spell
from lipcue.data import datadir
from lipcue.data.ctm import Segment
from lipcue.data.dataset import MemoryDataset
from lipcue.data.silences import SILENCE_NAME, with_one_silence
from lipcue.lang.chart import CHARTS
from lipcue.lang.lang import Lang
from lipcue.lang.language import chart_for, code_for, is_french

log = logging.getLogger(__name__)
_LINES_SHOWN = 30  # on the terminal; the files have them all


class Corpus:
    """This reads all the text, and opens no recording."""

    def __init__(
        self,
        root: Path | Folder,
        options: CorpusOptions,
        mlf: Path | None = None,
        *,
        model_lang: Lang | None = None,
    ) -> None:
        """Given an MLF, it reads no other transcript, and takes videos and not landmarks.

        If the words of `model_lang` are a language's, it pronounces those that it has, and its
        language is the default.
        """
        if not (model_lang and model_lang.language):
            model_lang = None
        elif not (options.language or is_french(model_lang.language)):
            options = replace(options, language=model_lang.language)
        self.is_cued, videos_only = options.is_cued, bool(mlf) or not options.is_cued
        self.folder = root if isinstance(root, Folder) else Folder.read(root, videos_only)
        lexicon, ipa = (
            self.folder.file_for(role, vars(options)[role]) for role in ("lexicon", "ipa")
        )
        given = self.folder.file_for("chart", options.chart_file)
        chart, options = chart_and_language(given if self.is_cued else None, options)
        self._paired = Pairing(self.folder, options, mlf)
        self.entries, self.sounds = self._paired.entries, self._paired.sounds
        self.unpaired_entries = self._paired.unpaired_entries
        self.transcribed = spell(self.entries, options, lexicon, ipa, chart, model_lang)
        self.faults = self._paired.faults + self.transcribed.faults
        self.utterances: dict[str, Recording] = {}
        for recording, entry in self.entries.items():
            name = recording.name.removeprefix(f"{entry.cuer}-")
            key = "-".join(filter(None, [entry.cuer, recording.subset, name]))
            if (first := self.utterances.setdefault(key, recording)) is not recording:
                message = fault(recording.path, None, f"{first.path} has the same name", "keep one")
                self.faults.append(Fault(message, [recording]))

    @property
    def has_transcripts(self) -> bool:
        """Whether any file seems to hold some, be it ever so faulty."""
        return self._paired.has_transcripts

    def failures(self) -> dict[str, str]:
        """The utterances that a fault spoils, each with the first."""
        spoilt = {r: each.message for each in reversed(self.faults) for r in each.spoilt}
        return {key: spoilt[r] for key, r in self.utterances.items() if r in spoilt}

    def require_sound(self, skip_bad: bool, skip_unpaired: bool = False) -> None:
        """Lists every fault at once, unless those that there are may be avoided."""
        usable = len(self.utterances) - len(self.failures())
        faults = (f for f in self.faults if not (f.is_unpaired and skip_unpaired and usable))
        messages = list(dict.fromkeys(each.message for each in faults))
        if not usable or (messages and not skip_bad):
            _log_unused(
                {
                    f: why
                    for f, why in self.folder.unused.items()
                    if f not in self.transcribed.sources
                }
            )
            if usable:
                log.info("--skip-bad true would go on with the %d recordings not at fault", usable)
            remedy = "it should hold videos, or landmark files with columns such as lip_x0"
            raise_faults(messages or [fault(self.folder.root, None, "no recordings", remedy)])

    def timed_phones(self, key: str) -> list[Segment]:
        """Empty unless its labels have times, and each is one phone or a mark such as silence."""
        recording = self.utterances[key]
        labels, said = self.entries[recording].timed, self.transcribed.text[recording]
        phones = [
            replace(each, label="".join(self.transcribed.alphabet.tokens(each.label)))
            for each in labels
        ]
        phones = with_one_silence(phones, {each.label for each in phones} - set(said))
        is_whole = [each.label for each in phones if each.label != SILENCE_NAME] == said
        return phones if is_whole and all(0 <= each.start <= each.end for each in phones) else []

    def dataset(self, keys: Collection[str]) -> MemoryDataset:
        """Utterances that failed are in it as skipped, to be scored."""
        recordings = {key: self.utterances[key] for key in keys}
        return MemoryDataset(
            text={key: self.transcribed.text[each] for key, each in recordings.items()},
            speakers={key: self.entries[each].cuer for key, each in recordings.items()},
            recordings={key: each.path for key, each in recordings.items()},
            skipped={key: reason for key, reason in self.failures().items() if key in recordings},
        )

    def write_data(
        self, directory: Path, keys: Collection[str], table: str, files: Mapping[str, Path]
    ) -> None:
        """`table` lists the files."""
        data, sounds = self.dataset(keys), self.sounds
        tables = {
            "utt2spk": dict(data.speakers),
            "text": {key: " ".join(words) for key, words in data.text.items()},
            "wav.scp": {k: str(sounds[r]) for k in keys if (r := self.utterances[k]) in sounds},
            table: {key: str(files[key]) for key in keys},
        }
        datadir.write_tables(directory, datadir.skip(tables, data.skipped))

    def finish(
        self,
        directory: Path,
        keys: Collection[str],
        held_out: Collection[str] = (),
        cautions: Collection[str] = (),
    ) -> dict[Path, str]:
        """Writes the dict directory for these utterances. Returns why each other file is unused.

        Those that are `held_out` add no words to it.
        """
        used = [self.utterances[key] for key in set(keys).difference(self.failures())]
        unseen = {self.utterances[key] for key in held_out if self.transcribed.are_words}
        self.transcribed.write_dict(directory / "dict", set(used) - unseen, self.is_cued)
        if not self.is_cued:  # to spell the references in visemes
            self.transcribed.write_dict(directory / "dict_all", used, self.is_cued)
        warnings = [*dict.fromkeys(each.message for each in self.faults), *cautions]
        write_lines(directory / "warnings.txt", warnings)
        for warning in warnings[:_LINES_SHOWN]:
            log.warning("%s", warning)

        reasons, sources = dict(self.folder.unused), self._paired.sources
        for recording in self.utterances.values():
            reasons |= dict.fromkeys(sources[recording], "dev or test has the same sentence")
        for each in self.faults:
            files = (file for recording in each.spoilt for file in sources[recording])
            reasons |= dict.fromkeys(files, each.message)
        everything = {*self.folder.files, *self.folder.unused}
        unused = {
            file: reasons.get(file, "neither a recording nor a transcript that one needs")
            for file in everything.difference(self.transcribed.sources, *(sources[r] for r in used))
        }
        lines = (f"{file}: {_about(file, unused[file])}" for file in sorted(unused))
        write_lines(directory / "unused.txt", lines)
        counts = len(everything) - len(unused), len(everything), len(used)
        log.info("used %d of %d files, %d of them recordings", *counts)
        _log_unused(unused)
        return unused


def _about(file: Path, message: str) -> str:
    """A fault's message, without the name of the file that it is listed under."""
    return message.removeprefix(f"{file}: ").replace(f"{file}:", "line ")


def _log_unused(unused: Mapping[Path, str]) -> None:
    alike = defaultdict(list)
    for file, reason in sorted(unused.items()):
        alike[file.parent, _about(file, reason)].append(file.name)
    for (folder, reason), names in list(alike.items())[:_LINES_SHOWN]:
        more = f" and {len(names) - 3} more" if names[3:] else ""
        log.info("not used: %s/%s%s: %s", folder, ", ".join(names[:3]), more, reason)
    if len(alike) > _LINES_SHOWN:
        log.info("not used: still others, which unused.txt lists")


def chart_and_language(
    chart: Path | None, options: CorpusOptions
) -> tuple[Path | None, CorpusOptions]:
    """A shipped chart brings its language, and a language its chart. French needs neither said."""
    named = chart_for(options.language or "")
    for name in ("english", "mandarin"):
        is_chosen = named == name or (chart == CHARTS[name] and not options.language)
        if is_chosen and chart in (None, CHARTS[name]):
            return CHARTS[name], replace(options, language=code_for(name))
    return chart, options
