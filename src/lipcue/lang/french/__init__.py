"""French. Nothing outside this package knows its spelling or its sounds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from lipcue.lang.french import dictionary, guessing, rules, spelling, tables
from lipcue.lang.language import NO_WRITTEN_FORMS, SENTENCE_END, Given, Language
from lipcue.lang.lexicon import Phones
from lipcue.lang.variation import Chances, Word


def enrolment_sentences() -> list[str]:
    return [" ".join(words) for words in tables.rows("enrolment")]


@dataclass(frozen=True)
class French(Language):
    """Words divide after an apostrophe and before a hyphen: l' ami, est -ce, a -t -il."""

    has_dictionary: ClassVar[bool] = True
    uses_espeak: ClassVar[bool] = False

    def tokens(self, text: str) -> list[str]:
        return spelling.tokens(text)

    def written(self, token: str) -> str:
        return SENTENCE_END if token in "\n.!?" else spelling.written(token)

    def headword(self, word: str) -> str:
        return spelling.written(word).lower()

    def is_joined(self, word: str, following: str) -> bool:
        return word.endswith("'") or following.startswith("-")

    def frequencies(self) -> dict[str, float]:
        return dictionary.frequencies()

    def chances(self) -> Chances:
        return Chances(rules.priors())

    def words(
        self,
        spellings: Collection[str],
        given: Given,
        written: Mapping[str, str] = NO_WRITTEN_FORMS,
        has_variants: bool = False,
    ) -> dict[str, Word]:
        """Pronounce `spellings` as in `given`, else from the dictionary, else by a guess."""
        words = {}
        for word in spellings:
            stem = word.lstrip("-")
            user_phones = given.get(word) or given.get(stem, ())
            written_form = written.get(word, "").lstrip("-")
            if entry := _pronounce_word(word, user_phones, written_form, has_variants):
                words[word] = entry
        return words


def _pronounce_word(
    word: str, user_phones: Sequence[Phones], written_form: str, has_variants: bool
) -> Word | None:
    stem = word.lstrip("-")
    senses, names = dictionary.senses(stem), dictionary.get_name_pronunciations(stem)
    if user_phones or word in rules.exceptions() or stem in rules.exceptions():
        is_name = not senses and written_form[:1].isupper()
        return rules.word(word, senses, user_phones, has_variants, is_name)
    if senses or names:
        candidates = dict.fromkeys(names, 1.0) | guessing.guess_initialism(stem, written_form)
        return rules.build_word(word, senses, candidates)
    candidates = guessing.guess_pronunciations(stem, written_form)
    entry = rules.build_word(
        word, (), candidates, guessing.guess_part_of_speech(stem, written_form)
    )
    return entry and entry._replace(is_guess=True)
