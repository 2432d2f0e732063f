"""How a French word varies: liaison, elision, optional schwas, glides and the mid vowels."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from lipcue.lang.french.dictionary import Sense
from lipcue.lang.french.tables import rows, table
from lipcue.lang.lexicon import Onset, Phones
from lipcue.lang.variation import Reading, Site, Word

_VOWELS = {*"aeiouyɑɔɛəøœ", "ɑ̃", "ɛ̃", "ɔ̃", "œ̃"}
_GLIDES = {"j": "i", "ɥ": "y", "w": "u"}
_PAIRS = {"e": "ɛ", "ɛ": "e", "o": "ɔ", "ɔ": "o", "ø": "œ", "œ": "ø", "œ̃": "ɛ̃"}
# The consonant that a silent last letter gives before a vowel.
_LIAISONS = {"s": "z", "x": "z", "z": "z", "t": "t", "d": "t", "n": "n", "p": "p", "r": "ʁ"}
_LINKED_BY_N = {"un", "aucun", "en", "on", "mon", "ton", "son", "bien", "rien"}
_LINKED_BY_P_OR_R = {"trop", "beaucoup", "premier", "dernier", "léger"}
_ALWAYS_LINKED = {"en", "très", "dans", "sans", "chez", "sous", "tout"}
_LIAISON_KINDS = {
    "ADV": "adverb", "PRE": "adverb", "CON": "adverb", "AUX": "auxiliary", "VER": "verb",
    "ADJ": "adjective",
}  # fmt: skip
_ELIDING = {"le", "la", "de", "ne", "que", "je", "me", "te", "se", "ce", "jusque", "du", "au"}
_UNELIDED = 0.05  # the weight of those before a vowel
_RAREST_SENSE, _RAREST_CLASS = 0.1, 0.15  # a floor, and a threshold, on its share of the spelling


@cache
def priors() -> dict[str, list[float]]:
    return {kind: list(map(float, chances)) for kind, chances in table("chances").items()}


def word(
    spelling: str,
    senses: Sequence[Sense],
    given: Sequence[Phones],
    has_variants: bool,
    is_name: bool,
) -> Word | None:
    """Return the entry of a word that a user has `given`, or else that exceptions.txt lists.

    A user's pronunciations gain a liaison unless `is_name`, and other variants if `has_variants`.
    """
    stem = spelling.lstrip("-")
    if not given:
        return _assemble_word(spelling, senses, exceptions().get(spelling) or exceptions()[stem])
    readings = [
        Reading(tuple(_sites(phones, stem))) if has_variants else Reading.fixed(phones)
        for phones in _unlinked(stem, given)
    ]
    liaison_type = None if is_name else _liaison_kind(stem, senses)
    linked = [form for reading in readings for form in _linked(stem, reading, liaison_type)]
    return _assemble_word(spelling, senses, linked)


def build_word(
    spelling: str,
    senses: Sequence[Sense],
    candidates: Mapping[Phones, float],
    guessed_part_of_speech: str = "",
) -> Word | None:
    """Return the entry for the dictionary's `senses` and for `candidates`, with their weights.

    `candidates` are names or guesses. They have a liaison only with a `guessed_part_of_speech`.
    """
    stem, readings = spelling.lstrip("-"), []
    listed = {sense.phones for sense in senses}
    for phones, weight in candidates.items():
        if phones not in listed:
            guess = Sense(phones, guessed_part_of_speech)
            liaison_type = _liaison_kind(stem, [guess]) if guessed_part_of_speech else None
            weights = (max(weight, _RAREST_SENSE),) * len(Onset)
            readings += _linked(stem, Reading(tuple(_sites(phones, stem)), weights), liaison_type)
    liaison_type = (
        _liaison_kind(stem, senses) if any(sense.part_of_speech for sense in senses) else None
    )
    for reading in _readings(stem, senses):
        readings += _linked(stem, reading, liaison_type)
    return _assemble_word(spelling, senses, readings)


def _assemble_word(spelling: str, senses: Sequence[Sense], readings: list[Reading]) -> Word | None:
    if not readings:
        return None
    if spelling in _ELIDING:
        readings = [reading._replace(weights=(1, _UNELIDED, _UNELIDED)) for reading in readings]
    frequency = sum(sense.frequency for sense in senses) if spelling[0] != "-" else 0
    return Word(tuple(readings), _onset(spelling, readings[0]), _class_of(senses), frequency)


@cache
def exceptions() -> dict[str, list[Reading]]:
    readings = defaultdict(list)
    for spelling, *cells in rows("exceptions"):
        weights, phones = tuple(map(float, cells[: len(Onset)])), tuple(cells[len(Onset) :])
        readings[spelling].append(Reading(tuple(_sites(phones, spelling)), weights))
    return dict(readings)


@cache
def _aspirated() -> re.Pattern[str]:
    return re.compile("|".join(start for row in rows("aspirated") for start in row))


def _onset(spelling: str, reading: Reading) -> Onset:
    first = reading.sites[0].options[0][0]
    if (first not in _VOWELS and first not in _GLIDES) or _aspirated().match(spelling.lstrip("-")):
        return Onset.OTHER
    return Onset.BOUND if spelling.startswith("-") else Onset.VOWEL


def _class_of(senses: Sequence[Sense]) -> str:
    total = sum(sense.frequency for sense in senses)
    usual = (sense for sense in senses if sense.frequency >= _RAREST_CLASS * total)
    return "|".join(sorted({f"{s.part_of_speech}:{s.inflection}".strip(":") for s in usual}))


def _readings(stem: str, senses: Sequence[Sense]) -> list[Reading]:
    frequencies: Counter[Phones] = Counter()
    for sense in senses:
        frequencies[sense.phones] += sense.frequency + 0.01  # type: ignore[assignment]
    most = max(frequencies.values(), default=0)
    return [
        Reading(tuple(_sites(phones, stem)), (max(frequency / most, _RAREST_SENSE),) * len(Onset))
        for phones, frequency in frequencies.most_common()
    ]


def _sites(phones: Phones, spelling: str) -> Iterator[Site]:
    vowels = [place for place, phone in enumerate(phones) if phone in _VOWELS]
    fixed: Phones = ()
    for place, phone in enumerate(phones):
        if site := _site(phones, place, vowels):
            yield from [Site((fixed,)), site] if fixed else [site]
            fixed = ()
        else:
            fixed += (phone,)
    if fixed:
        yield Site((fixed,))
    if vowels and phones[-1] not in _VOWELS and spelling.endswith(("e", "es", "ent")):
        after_cluster = len(phones) - vowels[-1] > 2
        yield Site(((), ("ə",)), "mute-e-after-cluster" if after_cluster else "mute-e")


def _site(phones: Phones, place: int, vowels: list[int]) -> Site | None:
    phone = phones[place]
    if phone == "ɲ":
        return Site(((phone,), ("n", "j")), "ɲ")
    if phone in "jɥ" and place and place + 1 in vowels and place - 1 not in vowels:
        vowel = _GLIDES[phone]
        return Site(((phone,), (vowel,), (vowel, phone)), phone)
    if phone == "j" and place and phones[place - 1] == "i" and place + 1 in vowels:
        return Site(((phone,), ()), "j-after-i")
    if phone == "ə":
        if place == vowels[0]:
            where = "first" if place and len(vowels) > 1 else "alone"
        else:
            where = "after-consonant" if place - 2 in vowels else "after-cluster"
        return Site(((phone,), ()), f"ə-{where}")
    if phone not in _PAIRS:
        return None
    coda = phones[place + 1 : next((later for later in vowels if later > place), None)]
    if place == vowels[-1]:
        where = "last-closed" if coda else "last-open"
    else:
        next_onset = 2 if coda[-1:] and coda[-1] in "ʁljɥw" else 1
        is_closed = len(coda) > next_onset or phones[place + 1 + len(coda)] == "ə"
        where = "closed" if is_closed else "open"
    return Site(((phone,), (_PAIRS[phone],)), f"{phone}-{where}")


def _liaison_kind(stem: str, senses: Sequence[Sense]) -> str | None:
    """None for a word that never links."""
    if stem[-1] not in _LIAISONS or stem == "et":
        return None
    if stem[-1] == "n" and stem not in _LINKED_BY_N:
        return None
    if stem[-1] in "pr":
        return "liaison-adverb" if stem in _LINKED_BY_P_OR_R else None
    usual = max(senses, key=lambda sense: sense.frequency, default=Sense(()))
    part = usual.part_of_speech
    if part.startswith(("ART", "ADJ:", "PRO")) or stem in _ALWAYS_LINKED:
        return "liaison-close"
    if part == "NOM" and usual.inflection.endswith("s"):  # a singular
        return None
    return f"liaison-{_LIAISON_KINDS.get(part, 'noun')}"


def _unlinked(stem: str, given: Sequence[Phones]) -> list[Phones]:
    """A lexicon may list the linked forms too, but does not say where they belong."""
    link = _LIAISONS.get(stem[-1])
    return [phones for phones in given if not (phones[-1] == link and phones[:-1] in given)]


def _linked(stem: str, reading: Reading, kind: str | None) -> list[Reading]:
    if not kind:
        return [reading]
    consonant = _LIAISONS[stem[-1]]
    last_sound = [phone for site in reading.sites for phone in site.options[0]][-1]
    # In grosses and partent, the consonant that is heard is not the last letter.
    if last_sound in (consonant, stem[-1].replace("x", "s")) and not stem.endswith(("es", "tent")):
        return [reading]
    weight = reading.weights[Onset.OTHER]
    return [
        Reading(reading.sites, (weight, weight, 0), (kind, 0)),
        Reading((*reading.sites, Site(((consonant,),))), (0, weight, weight), (kind, 1)),
    ]
