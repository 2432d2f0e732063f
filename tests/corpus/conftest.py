import pytest

from lipcue.corpus.corpus import Corpus
from lipcue.corpus.options import CorpusOptions


@pytest.fixture
def read(tmp_path):
    """Reads a corpus of these files. Videos are not opened at this point, so they may be empty."""

    def read_corpus(files, videos=("s1.mp4", "s2.mp4"), **options):
        for name, text in (dict.fromkeys(videos, "") | files).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        corpus = Corpus(tmp_path, CorpusOptions(**options))
        text = {key: " ".join(corpus.transcribed.text[r]) for key, r in corpus.utterances.items()}
        faults = dict.fromkeys(fault.message for fault in corpus.faults)
        entries = corpus.transcribed.vocabulary.entries
        lexicon = {word: set(map(" ".join, entry.variants)) for word, entry in entries.items()}
        read_corpus.unused = {path.name: why for path, why in corpus.folder.unused.items()}
        return text, [fault.replace(f"{tmp_path}/", "") for fault in faults], lexicon

    return read_corpus
