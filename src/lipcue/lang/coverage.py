"""Coverage of a text's words by a lexicon, a language model or a grammar."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from lipcue.core.errors import LipcueError

log = logging.getLogger(__name__)
# Function words alone cover more than this, even for a vocabulary taken from a few sentences.
MIN_COVERAGE_FRACTION = 1 / 3
_WARNING_COVERAGE_FRACTION = 0.9
_MAX_EXAMPLE_COUNT = 5

Words = Iterable[str] | Mapping[str, int]  # running words, or the count of each distinct word


@dataclass(frozen=True)
class Coverage:
    """Counts of a text's running words (tokens) and distinct words (types) in a vocabulary."""

    token_count: int
    covered_token_count: int
    type_count: int
    missing_words: tuple[str, ...]  # most frequent first

    @classmethod
    def from_words(cls, words: Words, vocabulary: Container[str]) -> Self:
        """Look each distinct word of `words` up in `vocabulary`, once."""
        counts = +Counter(words)
        missing = Counter({word: count for word, count in counts.items() if word not in vocabulary})
        missing_words = tuple(word for word, _ in missing.most_common())
        return cls(counts.total(), counts.total() - missing.total(), len(counts), missing_words)

    @property
    def fraction(self) -> float:
        """The covered fraction of the running words, which is 1 for an empty text."""
        return self.covered_token_count / self.token_count if self.token_count else 1.0

    def format_summary(self, vocabulary_name: str, text_name: str, units: str = "words") -> str:
        """Return one line with the covered percentage and the most frequent missing words."""
        if not self.missing_words:
            return f"{vocabulary_name} covers all {self.token_count:,} {units} of {text_name}"
        percentage = 1000 * self.covered_token_count // self.token_count / 10  # never rounds to 100
        return (
            f"{vocabulary_name} covers {percentage:.1f}% of the {self.token_count:,} {units} of "
            f"{text_name}, and lacks {len(self.missing_words):,} of {self.type_count:,} distinct "
            f"{units}, such as {' '.join(self.missing_words[:_MAX_EXAMPLE_COUNT])}"
        )


def check_coverage(
    words: Words,
    vocabulary: Container[str],
    *,
    vocabulary_name: str,
    text_name: str,
    hint: str = "check that both have the same language, units and letter case",
    min_fraction: float = MIN_COVERAGE_FRACTION,
    units: str = "words",
) -> Coverage:
    """Log and return the coverage of `words` by `vocabulary`.

    The two names are noun phrases for the message, such as "the lexicon" and "data/dev", and
    `units` names the tokens. Low coverage is logged as a warning, so that callers who have not
    configured logging see it.

    Raises `LipcueError`, ending in `hint`, if the covered fraction of the running words is below
    `min_fraction`.
    """
    coverage = Coverage.from_words(words, vocabulary)
    summary = coverage.format_summary(vocabulary_name, text_name, units)
    if coverage.fraction < min_fraction:
        raise LipcueError(f"{summary}; the minimum is {min_fraction:.0%}, so {hint}")
    is_low = coverage.fraction < _WARNING_COVERAGE_FRACTION
    log.log(logging.WARNING if is_low else logging.INFO, "%s", summary)
    return coverage
