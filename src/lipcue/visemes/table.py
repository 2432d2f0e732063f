"""Phone-to-viseme tables, and words spelt in visemes."""

import re
from collections.abc import Mapping
from pathlib import Path

from lipcue.core.errors import fault, raise_faults
from lipcue.core.files import numbered_lines, symbols, write_lines
from lipcue.lang.lang import SILENCE_ID, Lang

TABLE_FILE = "visemes.txt"
_NAME = re.compile(r"\w[\w+/.-]*")  # nothing that a grammar would take for its own


def write_viseme_table(path: Path, visemes: Mapping[str, str]) -> None:
    heading = "# PHONE VISEME. Edit this table and run the recipe again: later stages follow it."
    write_lines(path, [heading, *(f"{phone} {viseme}" for phone, viseme in visemes.items())])


def read_viseme_table(path: Path, lang: Lang) -> dict[str, str]:
    """The viseme of each phone of `lang`. Silence is always a class of its own."""
    silence = lang.phones[SILENCE_ID]
    visemes, faults = {silence: silence}, []
    for number, line in numbered_lines(path):
        match symbols(re.sub(r'[,;"]', " ", line.partition("#")[0])):
            case []:
                continue
            case [phone, _] if phone not in lang.phones:
                problem = f"{phone} is not a phone of the lang directory", "correct it"
            case [phone, viseme] if visemes.get(phone, viseme) != viseme:
                problem = f"{phone} is already in {visemes[phone]}", "give it one viseme"
            case [phone, viseme] if not _NAME.fullmatch(viseme) or viseme == silence != phone:
                problem = f"{viseme} cannot name a viseme", "use a name such as C1"
                visemes[phone] = viseme
            case [phone, viseme]:
                visemes[phone] = viseme
                continue
            case _:
                problem = "not two columns", "write `PHONE VISEME`, or # a comment"
        faults.append(fault(path, number, *problem))
    if missing := " ".join(phone for phone in lang.phones if phone not in visemes):
        faults.append(fault(path, None, f"no viseme for {missing}", "add `PHONE VISEME` lines"))
    raise_faults(faults)
    return visemes


def viseme_classes(visemes: Mapping[str, str]) -> dict[str, list[str]]:
    """The phones of each viseme."""
    names = sorted(set(visemes.values()))
    return {name: [phone for phone, own in visemes.items() if own == name] for name in names}


def spellings(lang: Lang, visemes: Mapping[str, str]) -> dict[str, list[str]]:
    """Each word's likeliest pronunciation, in visemes and without silence."""
    return {word: [visemes[phone] for phone in lang.phones_of([word])] for word in lang.lexicon}
