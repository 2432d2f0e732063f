"""Adds a user's names and sentences to a model's lexicon and language model, with no training."""

import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from lipcue.core.errors import LipcueError
from lipcue.core.files import StrPath
from lipcue.data.transcripts import TranscriptsLike
from lipcue.hmm.word_scores import WordScores
from lipcue.lang.additions import Additions
from lipcue.lang.compounds import CompoundIndex
from lipcue.lang.coverage import Coverage, check_coverage
from lipcue.lang.lang import Lang
from lipcue.lang.language import Language, chart_for, language_named, likeliest_language
from lipcue.lang.language_model import LanguageModel, train_lm
from lipcue.lang.lexicon import Entry, Lexicon
from lipcue.lang.names import find_names
from lipcue.lang.ngram import mixed
from lipcue.lang.text import SUMMARY_FILE, Text, prepare_text, read_source_lines
from lipcue.lang.user_lexicon import read_typed_forms
from lipcue.lang.vocabulary import pronouncer_for
from lipcue.system.model import Model, ModelLike, as_whole_model

log = logging.getLogger(__name__)
_HALF_WEIGHT_WORD_COUNT = 2000
_MAX_DEFAULT_WEIGHT = 0.3
_MAX_EXAMPLE_COUNT = 20
_MIN_PROSE_SENTENCE_WORD_COUNT = 5
_MIN_PROSE_WORD_COUNT = 20
_MAX_PROSE_SENTENCE_COUNT = 1000
# Loan words and homographs alone cover up to 80% of an English text.
_MIN_FOREIGN_COVERAGE_FRACTION = 0.95


def add_text(
    model: ModelLike,
    *texts: TranscriptsLike,
    lexicon: StrPath | None = None,
    weight: float | None = None,
) -> Model:
    """Return `model` with the words of `texts` and `lexicon`, and the texts' n-grams mixed in.

    Each of `texts` is a path, a dataset or a mapping of ids to words. `weight` is their fraction
    of the mixture; by default it grows with their size, up to 0.3. A word that the model already
    has keeps its spelling and pronunciations, unless `lexicon` has an entry for it.
    """
    model = as_whole_model(model)
    graph = model.graph
    if not (graph and graph.word_scores and graph.lang.language):
        raise LipcueError("the model has no open vocabulary; docs/words.md shows how to make one")
    if not (texts or lexicon):
        raise LipcueError("give a text, a --lexicon, or both")
    if weight is not None and not 0 < weight < 1:
        raise LipcueError(f"weight is {weight}; it must lie between 0 and 1")
    language, scores = language_named(graph.lang.language), graph.word_scores
    text = _prepare_texts(texts, language) if texts else None
    additions = _collect_additions(graph.lang, language, texts, text, lexicon)
    counts = _count_headwords(text, additions) if text else Counter()
    if text:
        _check_prior_coverage(text, counts, graph.lang, language)

    requested = {*additions.pronouncer.headwords, *additions.compounds, *additions.listed_words}
    requested -= _get_redundant_words(additions, counts)
    entries = additions.build_entries({*counts, *requested})
    new_words = {word for word in entries if word not in graph.lang.lexicon}
    lang = replace(graph.lang, lexicon=Lexicon.of(graph.lang.lexicon.entries() | entries))
    missing_words = [
        word for word in [*counts, *sorted(requested - counts.keys())] if word not in lang.lexicon
    ]
    _report_missing_words(missing_words, requested, has_new_words=bool(new_words))
    _report_unchanged_names(additions.names.listed, lang)

    # A new word that the text does not use counts as a sentence, so that it can be recognised.
    if unused := {word: [word] for word in sorted(new_words - counts.keys())}:
        text = prepare_text(*([text.path] if text else []), unused, language=language.code)
        counts.update(unused.keys())
    ngrams = scores.words
    if text:
        text_lang = _select_words(lang, counts)
        word_count = sum(counts[word] for word in text_lang.words)
        default_weight = word_count / (word_count + _HALF_WEIGHT_WORD_COUNT)
        weight = weight or min(default_weight, _MAX_DEFAULT_WEIGHT)
        text_ngrams = train_lm(text, text_lang, order=len(ngrams.spans)).words
        ngrams = mixed([ngrams, text_ngrams], [1 - weight, weight])
        message = "added %d new words, and %d words of text at a weight of %.4f"
        log.info(message, len(new_words), word_count, weight)
    if corrected_count := len(entries) - len(new_words):
        log.info("replaced the entries of %d words with those of the lexicon", corrected_count)
    scores = WordScores.of(LanguageModel(ngrams, scores.classes), lang, scores.class_weight)
    return model.with_search(replace(graph, lang=lang, word_scores=scores), model.tuned)


def _prepare_texts(texts: Sequence[TranscriptsLike], language: Language) -> Text:
    match texts:
        case [str() | Path() as path] if Path(path, SUMMARY_FILE).is_file():
            return Text.read(path)
    return prepare_text(*texts, language=language.code)


def _collect_additions(
    lang: Lang,
    language: Language,
    sources: Sequence[TranscriptsLike],
    text: Text | None,
    lexicon: StrPath | None,
) -> Additions:
    """Read the user's `lexicon`, and the names in `sources`, from which `text` was prepared."""

    def is_common_word(word: str) -> bool:
        return word in lang.lexicon and not lang.lexicon.entry(word).written

    pronouncer = pronouncer_for(lang, language, lexicon)
    forms = read_typed_forms(Path(lexicon), pronouncer.alphabet, language) if lexicon else {}
    lines = chain.from_iterable(read_source_lines(source, language) for source in sources)
    return Additions(
        lang,
        pronouncer,
        text.usage() if text else {},
        find_names(lines, language, is_common_word),
        {word: forms[word] for word in pronouncer.typed},
    )


def _count_headwords(text: Text, additions: Additions) -> Counter[str]:
    """Count the words of `text`, with each old or new compound as one word."""
    headwords = [*additions.lang.words, *additions.compounds]
    index = CompoundIndex.from_headwords(headwords, additions.pronouncer.language)
    counts = Counter[str]()
    for block in chain.from_iterable(text.sources()):
        counts.update(index.merge_words(block.replace("\n", " . ").split()))
    del counts["."]
    return counts


def _get_redundant_words(additions: Additions, counts: Mapping[str, int]) -> set[str]:
    """Return the listed names that need no entry, because their parts spell them."""
    language = additions.pronouncer.language
    candidates = additions.listed_words.keys() - additions.compounds.keys() - counts.keys()
    return {word for word in candidates if language.words_of(word) != [word]}


def _check_prior_coverage(
    text: Text, counts: Mapping[str, int], lang: Lang, language: Language
) -> None:
    """Log the model's coverage of `text`, and raise `LipcueError` if it is in another language.

    A list of names or terms may have no known word, so only longer sentences are judged.
    """
    lines = (line for block in chain.from_iterable(text.sources()) for line in block.splitlines())
    sentences = (line for line in lines if len(line.split()) >= _MIN_PROSE_SENTENCE_WORD_COUNT)
    names = {word for word, usage in text.usage().items() if usage.get_name_form(False)}
    prose = " ".join(islice(sentences, _MAX_PROSE_SENTENCE_COUNT)).split()
    prose = [word for word in prose if word not in names]
    known_count = sum(word in lang.lexicon for word in prose)
    if len(prose) >= _MIN_PROSE_WORD_COUNT and known_count < _MIN_FOREIGN_COVERAGE_FRACTION * len(
        prose
    ):
        code = likeliest_language([language.joined(prose)])
        if (chart_for(code) or code) != (chart_for(language.code) or language.code.split("-")[0]):
            check_coverage(
                prose,
                lang.lexicon,
                vocabulary_name="the model's lexicon",
                text_name=f"the text, which seems to be in {code}",
                hint=f"give a text in {language.code}",
                min_fraction=_MIN_FOREIGN_COVERAGE_FRACTION,
            )
    coverage = Coverage.from_words(counts, lang.lexicon)
    log.info("before the addition, %s", coverage.format_summary("the lexicon", "the text"))


def _report_missing_words(
    words: Sequence[str], requested: Collection[str], has_new_words: bool
) -> None:
    """Name the `words` that have no pronunciation. Tokens with no letter are ignored.

    Raises `LipcueError` if one of them is `requested`, or if no other word was added.
    """
    if not (words := [word for word in words if any(map(str.isalpha, word))]):
        return
    message = (
        f"no pronunciation for {len(words)} words, such as {' '.join(words[:_MAX_EXAMPLE_COUNT])}; "
        "give them in a --lexicon, or remove them"
    )
    if not has_new_words or any(word in requested for word in words):
        raise LipcueError(message)
    log.warning("%s", message)


def _report_unchanged_names(listed_names: Collection[str], lang: Lang) -> None:
    """Log those of `listed_names` that `lang` writes as common words."""
    lexicon = lang.lexicon
    known_names = (name for name in listed_names if name.istitle() and name.lower() in lexicon)
    names = [name for name in known_names if not lexicon.entry(name.lower()).written]
    if names:
        log.info(
            "%d names are also common words, and stay in lower case: %s; "
            "an entry in a --lexicon gives a word its capital everywhere",
            len(names),
            " ".join(names[:_MAX_EXAMPLE_COUNT]),
        )


def _select_words(lang: Lang, words: Collection[str]) -> Lang:
    """Return `lang` with only those of `words` that it has."""
    entries: dict[str, Entry] = {w: lang.lexicon.entry(w) for w in words if w in lang.lexicon}
    if not entries:
        raise LipcueError("the text has no words; give sentences, or a name on each line")
    return replace(lang, lexicon=Lexicon.of(entries))
