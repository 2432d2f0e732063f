"""An annotation as tidy CSV, a TextGrid, or an ELAN file."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from lipcue.annotation.annotation import Annotation, SeenCue, Syllable
from lipcue.data.ctm import UNRECOGNISED_LABEL, Segment
from lipcue.data.elan import write_eaf
from lipcue.data.sheets import Cells
from lipcue.data.textgrid import write_textgrid
from lipcue.data.unobserved_spans import UnobservedSpan

Format = Literal["csv", "textgrid", "eaf"]
SUFFIXES = {"csv": "csv", "textgrid": "TextGrid", "eaf": "eaf"}
CUE_COLUMNS = ("file", "start", "target", "end", "shape", "position", "confidence")
SYLLABLE_COLUMNS = (
    *CUE_COLUMNS, "word", "phones", "expected_shape", "expected_position", "mismatch", "lips",
    "sound", "lead_over_lips", "lead_over_sound",
)  # fmt: skip


def rows_of(name: str, annotation: Annotation) -> list[Cells]:
    if annotation.syllables:
        return syllable_rows(name, annotation.syllables)
    events: list[SeenCue | UnobservedSpan] = [*annotation.cues, *annotation.unobserved_spans]
    return [(name, *_format_cue(event)) for event in sorted(events, key=lambda event: event.end)]


def syllable_rows(name: str, syllables: Iterable[Syllable]) -> list[Cells]:
    return [
        (name, *_format_cue(syllable.seen or syllable.unobserved_span), *_expected(syllable))
        for syllable in syllables
    ]


def write_tiers(path: Path, annotation: Annotation, format: Format, media: Sequence[Path]) -> None:
    """ELAN opens the `media` beside the tiers."""
    if format == "textgrid":
        write_textgrid(path, tiers_of(annotation), annotation.duration)
    else:
        write_eaf(path, tiers_of(annotation), media)


def tiers_of(annotation: Annotation) -> dict[str, list[Segment]]:
    """A cue's labels span its movement and its hold, which the tier `phase` tells apart."""
    cues, syllables = annotation.cues, annotation.syllables
    tiers = {
        column: [_over(cue, str(getattr(cue, column))) for cue in cues]
        for column in ("shape", "position", "confidence")
    }
    tiers["phase"] = [
        phase
        for cue in cues
        for phase in (Segment("move", cue.start, cue.target), Segment("hold", cue.target, cue.end))
    ]
    tiers["unobserved"] = [
        Segment(UNRECOGNISED_LABEL, span.start, span.end) for span in annotation.unobserved_spans
    ]
    if not syllables:
        return tiers
    cued = [(each, each.seen) for each in syllables if each.seen]
    tiers["expected"] = [_over(cue, " ".join(s.expected)) for s, cue in cued if s.expected]
    tiers["mismatch"] = _mismatches(annotation)
    for side in ("lips", "sound"):
        leads = ((getattr(each, f"lead_over_{side}"), cue) for each, cue in cued)
        tier = [_over(cue, f"{1000 * lead:.0f} ms") for lead, cue in leads if lead is not None]
        tiers[f"lead over {side}"] = tier
    said = {"words": annotation.words, "syllables": annotation.syllable_spans}
    return tiers | said | {"phones": annotation.phones}


def _mismatches(annotation: Annotation) -> list[Segment]:
    """A missing cue has no time, so it is noted on the cue after it, or else on the last."""
    notes: dict[SeenCue, list[str]] = {cue: [] for cue in annotation.cues}
    owner = annotation.cues[-1] if annotation.cues else None
    for each in reversed(annotation.syllables):
        owner = each.seen or owner
        if owner and each.mismatch and not each.unobserved_span:
            notes[owner].insert(
                0, each.mismatch if each.seen else f"missing {''.join(each.phones)}"
            )
    return [_over(cue, "; ".join(own)) for cue, own in notes.items() if own]


def _over(cue: SeenCue, label: str) -> Segment:
    return Segment(label, cue.start, cue.end)


def _format_cue(cue: SeenCue | UnobservedSpan | None) -> Cells:
    """Return the cells of `CUE_COLUMNS` after `file`."""
    if isinstance(cue, UnobservedSpan):
        return cue.start, None, cue.end, UNRECOGNISED_LABEL, UNRECOGNISED_LABEL, None
    return [getattr(cue, column, None) for column in CUE_COLUMNS[1:]]


def _expected(each: Syllable) -> Cells:
    called_for = each.expected_shape, each.expected_position
    leads = each.lead_over_lips, each.lead_over_sound
    return (
        each.word,
        " ".join(each.phones),
        *called_for,
        each.mismatch,
        each.lips,
        each.sound,
        *leads,
    )
