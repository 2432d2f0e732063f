"""The lexicon's files in a dict or lang directory.

lexicon.txt, lexiconp.txt   Kaldi's
liaisons.txt                WORD OTHER VOWEL BOUND PHONE...: a probability before each Onset
word_notes.txt              WORD ONSET WRITTEN CLASS FREQUENCY
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from math import inf
from pathlib import Path

from lipcue.core.errors import fault, raise_faults
from lipcue.core.files import numbered_lines, symbols
from lipcue.lang.lexicon import Entry, Onset, Phones

RESERVED = ("<eps>", "<s>", "</s>", "#0")
_NO_CLASS = "-"
_Variants = dict[str, dict[Phones, tuple[float, ...]]]


def rows_of(path: Path) -> Iterator[tuple[int, list[str]]]:
    """A file that is absent has none."""
    lines = numbered_lines(path) if path.exists() else []
    return ((number, symbols(line)) for number, line in lines)


def read_entries(directory: Path, known_phones: set[str] | None) -> dict[str, Entry]:
    variants = _read_variants(directory, known_phones)

    def add_liaison(word: str, *cells: str) -> None:
        chances, phones = tuple(map(float, cells[: len(Onset)])), cells[len(Onset) :]
        if not (phones and all(0 <= chance <= 1 for chance in chances)):
            raise ValueError
        if phones in variants.get(word, ()):
            variants[word][phones] = chances

    def add_notes(word: str, onset: str, written: str, word_class: str, frequency: str) -> None:
        if not 0 <= float(frequency) < inf:
            raise ValueError
        if word in variants:
            entries[word] = Entry(
                variants[word],
                Onset[onset.upper()],
                "" if written == word else written,
                "" if word_class == _NO_CLASS else word_class,
                float(frequency),
            )

    entries = {word: Entry(found) for word, found in variants.items()}
    _each_row(directory / "liaisons.txt", add_liaison, "WORD OTHER VOWEL BOUND PHONE...")
    _each_row(directory / "word_notes.txt", add_notes, "WORD ONSET WRITTEN CLASS FREQUENCY")
    return entries


def entry_files(entries: Mapping[str, Entry]) -> dict[str, Iterable[str]]:
    """The lines of each file that is needed."""
    variants = [
        (w, phones, p) for w in sorted(entries) for phones, p in entries[w].variants.items()
    ]
    liaisons = [" ".join([w, *map(repr, p), *phones]) for w, phones, p in variants if len({*p}) > 1]
    notes = [
        f"{word} {Onset(entry.onset).name.lower()} {entry.written or word} "
        f"{entry.word_class or _NO_CLASS} {entry.frequency:.4g}"
        for word, entry in sorted(entries.items())
        if any(entry[1:])
    ]
    lexicon = [" ".join([word, repr(max(p)), *phones]) for word, phones, p in variants]
    optional = {"liaisons.txt": liaisons, "word_notes.txt": notes}
    return {"lexiconp.txt": lexicon, **{name: lines for name, lines in optional.items() if lines}}


def _each_row(path: Path, add: Callable[..., None], form: str) -> None:
    faults = []
    for number, row in rows_of(path):
        try:
            add(*row)
        except KeyError, TypeError, ValueError:
            faults.append(fault(path, number, f"bad entry for {row[0]}", f"write `{form}`"))
    raise_faults(faults)


def _read_variants(directory: Path, known: set[str] | None) -> _Variants:
    weighted = (directory / "lexiconp.txt").exists()
    path = directory / ("lexiconp.txt" if weighted else "lexicon.txt")
    variants: _Variants = {}
    faults = []
    for number, (word, *phones) in rows_of(path):
        try:
            probability = float(phones.pop(0)) if weighted and phones else 1.0
        except ValueError:
            probability = 0
        if not phones or not 0 < probability <= 1:
            form = "WORD PROBABILITY PHONE..." if weighted else "WORD PHONE..."
            faults.append(fault(path, number, f"bad entry for {word}", f"write `{form}`"))
        elif word in RESERVED:
            faults.append(fault(path, number, f"{word} is reserved", "remove the line"))
        elif known and not known.issuperset(phones):
            unknown = " ".join(phone for phone in phones if phone not in known)
            remedy = "correct it, or add it to nonsilence_phones.txt"
            faults.append(fault(path, number, f"{word} has the unlisted phone {unknown}", remedy))
        variants.setdefault(word, {})[tuple(phones)] = (probability,) * len(Onset)
    raise_faults(faults)
    return variants
