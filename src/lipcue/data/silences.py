"""The labels that corpora give to silence, which are no phone or word."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from lipcue.data.ctm import Segment

SILENCE_NAME = "sil"
# Those of HTK, Kaldi, SPPAS, MAUS and CSF22.
SILENCES = ("sil", "sp", "_", "#", "+", "<sil>", "<s>", "</s>", "<start>", "<end>", "<p:>")


def with_one_silence(labels: Iterable[Segment], silences: Collection[str]) -> list[Segment]:
    """Renames every kind of silence, and drops the pauses of no length that HTK's `sp` leaves."""
    return [
        replace(label, label=SILENCE_NAME) if label.label in silences else label
        for label in labels
        if not (label.label in silences and label.start == label.end >= 0)
    ]
