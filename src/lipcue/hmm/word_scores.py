"""A language model, fitted to a lexicon's labels so that the search can apply it as it goes."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lipcue.core.arrays import Floats, Ints
from lipcue.core.compiled import inner_kernel
from lipcue.core.errors import LipcueError
from lipcue.core.registry import register
from lipcue.core.storage import are_indices, require
from lipcue.lang.lang import Lang
from lipcue.lang.language_model import LanguageModel
from lipcue.lang.ngram import END_ID, START_ID, UNKNOWN, Ngrams, Trie, advance

CLASS_WEIGHT = 0.4
# A context holds an entry of the words' trie in its low half, and one of the classes' in its high.
_HALF = 32
AT_START = (START_ID + 1) | (START_ID + 1) << _HALF
_WORDS, _CLASSES = 0, 1
_LN_10 = math.log(10)


class NgramTables(NamedTuple):
    words: Trie
    classes: Trie
    ids: Ints
    class_weight: float


@register("word_scores")
@dataclass(frozen=True, eq=False)
class WordScores:
    """A word's score is its log probability, plus `class_weight` times its class's gain.

    The gain is how much likelier the class is after these classes than it is anywhere.
    """

    words: Ngrams
    classes: Ngrams | None
    class_weight: float
    ids: Ints  # (labels, 2): in each of the two. Label 0 is the end of the sentence.
    shares: Floats  # (labels,) log of a word's share of its id: 0, unless it stands as <unk>

    @classmethod
    def of(cls, model: LanguageModel, lang: Lang, class_weight: float) -> Self:
        ids = np.full((len(lang.words) + 1, 2), END_ID, np.int32)
        own = model.words.ids_of(lang.words)
        if (own < 0).all():
            raise LipcueError(
                "the language model has none of the lexicon's words; check their case"
            )
        unknown = model.words.ids_of([UNKNOWN, UNKNOWN.upper()]).max().item()
        share = -math.log(max(int((own < 0).sum()), 1)) if unknown >= 0 else -np.inf
        ids[1:, _WORDS] = np.where(own < 0, max(unknown, END_ID), own)
        classes = model.classes if class_weight else None
        if classes:
            ids[1:, _CLASSES] = model.class_ids(lang)
        shares = np.append(0, np.where(own < 0, share, 0)).astype(np.float32)
        return cls(model.words, classes, float(class_weight if classes else 0), ids, shares)

    def validate(self) -> None:
        labels, models = len(self.ids), (self.words, self.classes or self.words)
        require(
            (self.ids.shape, self.shares.shape) == ((labels, 2), (labels,))
            and self.ids.dtype == np.int32
            and all(are_indices(self.ids[:, n], 0, m.size, (labels,)) for n, m in enumerate(models))
            and (self.shares <= 0).all()
            and math.isfinite(self.class_weight),
            "its words are not those of its n-grams",
        )

    def alone(self) -> Floats:
        """Each label's log probability with no history."""
        return np.asarray(_LN_10 * self.words.log_probabilities[self.ids[:, _WORDS] + 1])

    def for_kernels(self) -> NgramTables:
        classes = self.classes or self.words
        return NgramTables(self.words.trie, classes.trie, self.ids, float(self.class_weight))


@inner_kernel
def score_word(tables: NgramTables, context: int, label: int) -> tuple[float, int]:
    """Returns its natural log score, which leaves out its share, and the context after it."""
    score, after = advance(tables.words, context & (1 << _HALF) - 1, tables.ids[label, _WORDS])
    if tables.class_weight:
        word_class = tables.ids[label, _CLASSES]
        class_score, class_after = advance(tables.classes, context >> _HALF, word_class)
        gain = class_score - tables.classes.log_probabilities[word_class + 1]
        score, after = score + tables.class_weight * gain, after | class_after << _HALF
    return _LN_10 * score, after
