"""Lang and data directories whose words are visemes."""

import logging
from dataclasses import replace
from pathlib import Path

from lipcue.core.errors import fault, raise_faults
from lipcue.core.files import write_lines
from lipcue.data.datadir import DataDir, write_tables
from lipcue.data.tables import read_text, write_text
from lipcue.lang.grammar import with_words_replaced
from lipcue.lang.lang import SILENCE_ID, Lang
from lipcue.visemes.table import read_viseme_table, spellings, viseme_classes

log = logging.getLogger(__name__)
_SPELLINGS_FILE = "spellings.txt"


def write_viseme_lang(directory: Path, table: Path, lang: Lang, grammar: Path | None) -> None:
    visemes, silence = read_viseme_table(table, lang), lang.phones[SILENCE_ID]
    classes, in_visemes = viseme_classes(visemes), spellings(lang, visemes)
    del classes[silence]
    viseme_lang = Lang.of_phones(classes, options=replace(lang.options, oov=None))
    replace(viseme_lang, phones=(silence, *classes)).write(directory)
    write_text(directory / "classes.txt", classes)
    write_text(directory / _SPELLINGS_FILE, in_visemes)
    if grammar:
        write_lines(directory / "grammar.txt", with_words_replaced(grammar, in_visemes))
    log.info("visemes: %s", "; ".join(f"{n} {' '.join(phones)}" for n, phones in classes.items()))


def write_viseme_data(directory: Path, data: DataDir, viseme_lang: Path) -> None:
    in_visemes = read_text(viseme_lang / _SPELLINGS_FILE)
    references, tables = data.references(), data.tables()
    unknown = sorted({word for words in references.values() for word in words} - in_visemes.keys())
    raise_faults([fault(data, None, f"{w} is not in the lexicon", "add it there") for w in unknown])
    for name in ("text", "skipped_text"):
        tables[name] = {
            key: " ".join(viseme for word in references[key] for viseme in in_visemes[word])
            for key in tables.get(name, ())
        }
    write_tables(directory, tables)
    data.copy_description(directory)
