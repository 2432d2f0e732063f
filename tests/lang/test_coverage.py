import logging

import pytest

from lipcue.core.errors import LipcueError
from lipcue.lang.coverage import Coverage, check_coverage

NAMES = {"vocabulary_name": "the lexicon", "text_name": "dev"}


def test_coverage_counts_tokens_and_types_from_words_or_counts():
    expected = Coverage(
        token_count=6, covered_token_count=3, type_count=3, missing_words=("c", "b")
    )
    assert Coverage.from_words(["a", "a", "b", "c", "a", "c"], {"a", "z"}) == expected
    assert Coverage.from_words({"a": 3, "b": 1, "c": 2, "unused": 0}, {"a", "z"}) == expected


@pytest.mark.parametrize(
    ("counts", "level", "message"),
    [
        ({"a": 5}, logging.INFO, "the lexicon covers all 5 words of dev"),
        ({"a": 99_999, "b": 1}, logging.INFO, "covers 99.9% of the 100,000 words"),
        ({"a": 1, "b": 1}, logging.WARNING, "lacks 1 of 2 distinct words, such as b"),
    ],
)
def test_check_coverage_logs_summary(caplog, counts, level, message):
    with caplog.at_level(logging.INFO, "lipcue"):
        check_coverage(counts, {"a"}, **NAMES)
    [record] = caplog.records
    assert record.levelno == level
    assert message in record.getMessage()


def test_check_coverage_below_minimum_raises_with_hint():
    with pytest.raises(LipcueError, match=r"covers 25\.0% .* minimum is 33%, so add them"):
        check_coverage({"a": 1, "b": 3}, {"a"}, hint="add them", **NAMES)
