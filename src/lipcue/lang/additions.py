"""Builds the lexicon entries for a user's words and names, and leaves other entries unchanged."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import itemgetter

from lipcue.lang.compounds import SPACE_MARK
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Entry, Onset, Phones
from lipcue.lang.names import Names, split_name
from lipcue.lang.pronouncing import Pronouncer
from lipcue.lang.text import Usage
from lipcue.lang.user_lexicon import make_headword

_MAX_COMPOUND_VARIANT_COUNT = 8


@dataclass(frozen=True)
class Additions:
    """What a user's text and lexicon add to `lang`."""

    lang: Lang
    pronouncer: Pronouncer
    usage: Mapping[str, Usage]
    names: Names
    lexicon_forms: Mapping[str, str]  # each headword of the user's lexicon, as typed

    @cached_property
    def listed_words(self) -> dict[str, str]:
        """The headword and typed form of each word of the names that are listed in the text."""
        tokens = (token for name in self.names.listed for token in split_name(name))
        return {self._make_headword(token): token for token in tokens}

    @cached_property
    def compounds(self) -> dict[str, str]:
        """The headword and written form of each name that needs an entry as a whole.

        A name needs one if its parts would not be written, or pronounced, as the user typed it.
        """
        language, compounds = self.pronouncer.language, {}
        sequences = [*self.names.compound, *self.names.listed]
        tokens = [token for name in sequences for token in split_name(name)]
        for name in tokens:
            if len(language.words_of(name)) > 1 and not self._is_known_as_typed(name):
                compounds[self._make_headword(name)] = name
        for name in sequences:
            forms = (
                compounds.get(self._make_headword(p)) or self._write_parts(p) for p in name.split()
            )
            if " " in name and not name.isupper() and " ".join(forms) != name:
                compounds[self._make_headword(name)] = name.replace(" ", SPACE_MARK)
        compounds = {
            word: form for word, form in compounds.items() if word not in self.lang.lexicon
        }
        for word, form in self.lexicon_forms.items():
            name = form.replace(SPACE_MARK, " ")
            is_needed = word in self.pronouncer.headwords or not self._is_known_as_typed(name)
            if len(language.words_of(word)) > 1 and is_needed:
                known_form = (
                    self.lang.lexicon.entry(word).written if word in self.lang.lexicon else ""
                )
                fallback_form = known_form or compounds.get(word, form)
                compounds[word] = fallback_form if self._is_case_blind(word) else form
        return compounds

    def build_entries(self, words: Collection[str]) -> dict[str, Entry]:
        """Return an entry for each of `words` that is new, or that the user's lexicon corrects.

        A word that cannot be pronounced in the phones of `lang` is omitted.
        """
        lexicon, typed = self.lang.lexicon, self.pronouncer.typed
        compounds = self.compounds
        requested = {word for word in words if word in typed or word not in lexicon}
        parts = {
            word: self._split_compound(word)
            for word in (requested & compounds.keys()) - typed.keys()
        }
        new_parts = {
            p for word_parts in parts.values() for p in word_parts if p in typed or p not in lexicon
        }
        entries = self._pronounce_words((requested - parts.keys()) | new_parts)
        for word, word_parts in parts.items():
            if all(part in entries or part in lexicon for part in word_parts):
                entries[word] = _concatenate_entries(
                    [entries.get(p) or lexicon.entry(p) for p in word_parts]
                )
        return {
            word: entry._replace(
                written=compounds.get(word) or self._choose_form(word, bool(entry.word_class))
            )
            for word, entry in entries.items()
            if word in requested
        }

    def _make_headword(self, name: str) -> str:
        return make_headword(name, self.pronouncer.language)

    def _pronounce_words(self, words: Collection[str]) -> dict[str, Entry]:
        pronouncer = self.pronouncer
        forms = {word: self._choose_form(word, has_word_class=False) or word for word in words}
        pronounced = pronouncer.words(words, forms)
        return pronouncer.entries(pronounced, pronouncer.language.chances(), self.lang.ipa)

    def _split_compound(self, headword: str) -> list[str]:
        """Return the parts to pronounce. One like o'neill, with no elision, stays whole."""
        language, parts = self.pronouncer.language, list[str]()
        for unit in re.split(f"[-{SPACE_MARK}]", headword):
            words = language.words_of(unit)
            is_whole = "'" in unit and len(language.runs(words)) > 1
            parts += [unit] if is_whole or unit in self.pronouncer.typed else words
        return parts

    def _is_case_blind(self, word: str) -> bool:
        """Return whether the user's lexicon says nothing of the capitals of `word`.

        That holds for an entry in lower case, and for a lexicon in upper case throughout.
        """
        return self.lexicon_forms.get(word, word) == word or self._is_lexicon_upper_case

    @cached_property
    def _is_lexicon_upper_case(self) -> bool:
        return all(form.isupper() for form in self.lexicon_forms.values())

    def _choose_form(self, word: str, has_word_class: bool) -> str:
        """Return the value of `Entry.written` for `word`, which is empty if it has no capital."""
        if not self._is_case_blind(word):
            return self.lexicon_forms[word]
        if word in self.lang.lexicon:
            return self.lang.lexicon.entry(word).written
        form = self.listed_words.get(word)
        if not form and word in self.usage:
            form = self.usage[word].get_name_form(has_word_class)
        elif not form:
            form = self.lexicon_forms.get(word, "")
        return form if form != word else ""

    def _write_parts(self, name: str) -> str:
        """Return `name` as it would be written with no entry for the whole."""
        language = self.pronouncer.language
        words = language.words_of(name)
        forms = [self._choose_form(word, has_word_class=False) or word for word in words]
        return " ".join("".join(forms[run]) for run in language.runs(words))

    def _is_known_as_typed(self, name: str) -> bool:
        """Return whether the existing entries spell `name`. Upper case matches any spelling."""
        words = self.pronouncer.language.words_of(name)
        if not all(word in self.lang.lexicon for word in words):
            return False
        is_upper_case = name.isupper() and not any(map(str.isdigit, name))
        return is_upper_case or self._write_parts(name) == name


def _concatenate_entries(entries: Sequence[Entry]) -> Entry:
    """Return the entry of a compound from those of its parts, with its likeliest variants."""
    prefixes: list[tuple[float, Phones]] = [(1.0, ())]
    for entry, following in pairwise(entries):
        # Within a name, liaison is possible but never certain.
        onsets = (Onset.OTHER, min(following.onset, Onset.VOWEL))
        prefixes = _keep_likeliest(
            (probability * max(probabilities[onset] for onset in onsets), prefix + phones)
            for probability, prefix in prefixes
            for phones, probabilities in entry.variants.items()
        )
    variants = {
        prefix + phones: tuple(probability * value for value in probabilities)
        for probability, prefix in reversed(prefixes)
        for phones, probabilities in entries[-1].variants.items()
    }
    return Entry(variants, min(entries[0].onset, Onset.VOWEL))


def _keep_likeliest(variants: Iterable[tuple[float, Phones]]) -> list[tuple[float, Phones]]:
    """Return the likeliest of `variants`, scaled so that the first has probability 1."""
    ranked = sorted(variants, key=itemgetter(0), reverse=True)[:_MAX_COMPOUND_VARIANT_COUNT]
    return [(probability / ranked[0][0], phones) for probability, phones in ranked if probability]
