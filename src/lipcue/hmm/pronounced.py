"""Which of its pronunciations a sentence was given, by a CTC network's scores."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lipcue.core.arrays import Floats
from lipcue.core.errors import UtteranceError
from lipcue.hmm.search import Search
from lipcue.hmm.topology import BLANK, Topology
from lipcue.hmm.transcript import TranscriptGraph, transcript_graph
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Phones

_BEAM = 100.0


class Pronounced:
    def __init__(self, words: Sequence[str], lang: Lang) -> None:
        self._words, self._lang = words, lang
        self.likeliest = lang.phones_of(words)
        self._varies = any(len(said) > 1 for said in lang.in_sentence(words))

    def shown_by(self, scores: Floats) -> Phones:
        """`scores` is (frames, phones). If they fit no pronunciation, it gives the likeliest."""
        if not self._varies:
            return self.likeliest
        transcript, search = self._search
        try:
            [path] = search.paths(scores, _BEAM, len(transcript.phones))
        except UtteranceError:
            return self.likeliest
        phones = transcript.phones[path.labels[:-1]].tolist()
        return tuple(self._lang.phones[phone] for phone in phones if phone != BLANK)

    @cached_property
    def _search(self) -> tuple[TranscriptGraph, Search]:
        transcript = transcript_graph(self._words, self._lang, Topology(self._lang.phones))
        return transcript, Search(transcript.graph, np.zeros((len(self._lang.phones), 2)))
