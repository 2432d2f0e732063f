"""Detects whether transcripts hold words or phones, and rejects pairs in different units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Literal, Self

from lipcue.core.errors import LipcueError

Units = Literal["words", "phones"]
# Silence and noise markers, which occur among words and phones alike.
_MARKER = re.compile(r"<.*>|\[.*\]|!?(?i:sil|sp|spn|nsn)|[\W_]+")
_PHONE = re.compile(
    r"""(?: [^\W\u2e80-\U0003ffff][\u02b0-\u036f\d:`/]*    # one letter that is no ideograph
      | (?i:[b-df-hj-np-tv-xzʃʒ]{2,3})                     # gn, tS, CH
      | (?i:a[aehowxy]|e[hry]|i[hxy]|o[wy]|u[hwx])[012]?   # ARPAbet vowels
      | \S*(?:[~^@\\]|[a-z][A-Z])\S*                       # SAMPA
      | [^-+]+-[^-+]+\+[^-+]+                              # HTK triphones
    )(?:_[BEIS])?""",
    re.VERBOSE,
)
_MIN_PHONE_FRACTION_GAP = 0.4
_MIN_PHONE_TOKEN_COUNT = 4
# Two transcripts of this length in one alphabet lack under 5% of each other's running phones.
_MIN_ALPHABET_TOKEN_COUNT = 200
_MIN_UNSHARED_FRACTION = 0.15
_MIN_UNSHARED_SYMBOL_COUNT = 4
_EXAMPLE_COUNT = 5


@dataclass(frozen=True)
class TokenProfile:
    """The tokens of some transcripts, without silence markers and bare punctuation."""

    counts: Counter[str]
    phone_fraction: float  # of the running tokens, those that are spelt like phone symbols

    @classmethod
    def from_transcripts(cls, transcripts: Iterable[Iterable[str]]) -> Self:
        counts = Counter(chain.from_iterable(transcripts))
        counts = Counter({token: n for token, n in counts.items() if not _MARKER.fullmatch(token)})
        phone_count = sum(
            count
            for token, count in counts.items()
            if _PHONE.fullmatch(unicodedata.normalize("NFC", token))
        )
        return cls(counts, phone_count / max(counts.total(), 1))

    @property
    def units(self) -> Units:
        """Visemes and other short symbols count as phones."""
        return "phones" if self.phone_fraction > 0.5 else "words"


def validate_same_units(
    first: TokenProfile, second: TokenProfile, first_name: str, second_name: str, hint: str
) -> None:
    """Raise `LipcueError` if one profile is of words and the other of phones.

    Two profiles of phones are also rejected if they are in different alphabets, such as IPA and
    SAMPA. Profiles that are too short to tell are accepted.
    """
    if not (first.counts and second.counts):
        return
    if first.units != second.units:
        phones = first if first.units == "phones" else second
        gap = abs(first.phone_fraction - second.phone_fraction)
        if gap >= _MIN_PHONE_FRACTION_GAP and phones.counts.total() >= _MIN_PHONE_TOKEN_COUNT:
            raise LipcueError(
                f"different units: {first.units} in {first_name} "
                f"({_format_examples(first.counts)}), and {second.units} in {second_name} "
                f"({_format_examples(second.counts)}); {hint}"
            )
    elif first.units == "phones":
        first_only = _find_unshared_phones(first.counts, second.counts)
        second_only = _find_unshared_phones(second.counts, first.counts)
        if first_only and second_only:
            raise LipcueError(
                f"different phone alphabets: {_format_examples(first_only)} occur only in "
                f"{first_name}, and {_format_examples(second_only)} only in {second_name}; {hint}"
            )


def _find_unshared_phones(counts: Counter[str], other_counts: Counter[str]) -> Counter[str]:
    """Return the phones that `other_counts` lacks, or none if sampling could explain them."""
    unshared = Counter({phone: n for phone, n in counts.items() if phone not in other_counts})
    is_systematic = (
        other_counts.total() >= _MIN_ALPHABET_TOKEN_COUNT
        and len(unshared) >= _MIN_UNSHARED_SYMBOL_COUNT
        and unshared.total() >= _MIN_UNSHARED_FRACTION * counts.total()
    )
    return unshared if is_systematic else Counter()


def _format_examples(counts: Counter[str]) -> str:
    return " ".join(token for token, _ in counts.most_common(_EXAMPLE_COUNT))
