"""espeak-ng's readings, for the words that no dictionary has. French never uses it."""

import re
import subprocess
from collections.abc import Collection, Sequence
from functools import partial

from lipcue.core.errors import LipcueError
from lipcue.core.files import symbols
from lipcue.core.parallel import thread_map
from lipcue.jobs.code import locate_program
from lipcue.lang.lexicon import Phones

_BATCH = 1000  # words


def is_installed() -> bool:
    return locate_program("espeak-ng") is not None


def read_aloud(words: Collection[str], language: str) -> dict[str, Phones]:
    """In IPA, with no stress or length. Without espeak-ng there are none."""
    if not re.fullmatch(r"[a-zA-Z]+(-\w+)*", language):
        raise LipcueError(f"{language!r} names no language; `espeak-ng --voices` lists them")
    listed = list(words) if words and is_installed() else []
    batches = (listed[start : start + _BATCH] for start in range(0, len(listed), _BATCH))
    readings = thread_map(partial(_read, language=language), batches)
    return {word: said for batch in readings for word, said in batch.items()}


def _read(words: Sequence[str], language: str) -> dict[str, Phones]:
    done = subprocess.run(
        ["espeak-ng", "-q", "-b", "1", "-v", language, "--ipa", "--sep=_"],
        input="".join(f"{word}\n" for word in words),
        capture_output=True,
        encoding="utf-8",
    )
    lines = done.stdout.splitlines()
    if done.returncode or len(lines) != len(words):
        raise LipcueError(f"espeak-ng could not read the words ({done.stderr.strip()})")
    sounds = (re.sub(r"\([\w-]+\)|[ˈˌː-]", "", line).replace("_", " ") for line in lines)
    return {
        word: said
        for word, text in zip(words, sounds, strict=True)
        if (said := tuple(symbols(text)))
    }
