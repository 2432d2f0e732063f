"""Make a lang directory from a Kaldi dict directory.

DICT needs lexicon.txt (or lexiconp.txt), or nonsilence_phones.txt to make each phone a word. It
may hold silence_phones.txt, optional_silence.txt and extra_questions.txt as in Kaldi, ipa.txt
(`SYMBOL IPA...` lines, for symbols that are not IPA) and chart.txt (a cue chart).
"""

from pathlib import Path
from typing import Annotated, Literal

from lipcue.jobs.stage import Stage
from lipcue.lang.chart import ChartName
from lipcue.lang.grammar_words import add_grammar_words
from lipcue.lang.lang import LangOptions, prepare_lang


def run(
    dictionary: Annotated[Path, "dict directory"],
    stage: Annotated[Stage, "LANG", "lang directory to write"],
    *,
    chart: Annotated[
        ChartName | Literal["none"] | Path, "cue chart in IPA, where DICT has none of its own"
    ] = "french",
    grammar: Annotated[
        Path | None, "a grammar whose words are added, pronounced in DICT's language"
    ] = None,
    options: LangOptions,
) -> None:
    lang = prepare_lang(dictionary, None if chart == "none" else chart, options)
    (add_grammar_words(lang, grammar) if grammar else lang).write(stage.work)
