"""What lies behind word errors: words that the lexicon lacks, and words that sound alike."""

from collections.abc import Iterable, Mapping, Sequence

from lipcue.data.dataset import Dataset
from lipcue.evaluate.scoring import Score
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Phones
from lipcue.lang.writing import as_in_lexicon, as_written


def references_for(data: Dataset, lang: Lang) -> dict[str, list[str]]:
    """Divided into words as the lexicon's are."""
    return {key: as_in_lexicon(words, lang) for key, words in data.references().items()}


def word_figures(score: Score, lang: Lang) -> dict[str, float]:
    """In percent of the references' words. Homophones have the same likeliest pronunciation."""

    def sound(word: str) -> Phones | None:
        # Scoring has taken off the hyphen that joins a word to the last.
        known = [form for form in (word, f"-{word}") if form in lang.lexicon]
        return lang.phones_of(known[:1]) if known else None

    pairs, total = score.confusions.items(), score.total
    unknown = sum(count for (said, _), count in pairs if said and sound(said) is None)
    alike = sum(n for (a, b), n in pairs if a != b and sound(a) and sound(a) == sound(b))
    return {
        "oov": round(100 * unknown / total.size, 4),
        "acc_with_homophones": round(total.accuracy + 100 * alike / total.size, 4),
    }


def sentence_lines(hypotheses: Mapping[str, Sequence[str]], lang: Lang) -> Iterable[str]:
    return (" ".join([key, *as_written(words, lang)]) for key, words in hypotheses.items())
