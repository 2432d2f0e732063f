"""flashlight-text's lexicon decoder. It runs in an environment of its own: see words.py.

It reads a task and a file of scores, and prints the words and seconds of each setting, as JSON.
"""

import json
import math
import sys
import time
from collections import Counter

import numpy as np
from flashlight.lib.text import decoder as flashlight
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import Dictionary

MOST_HOMOPHONES = 6  # its own limit


class Flashlight:
    """It has no place for a pronunciation's probability, or for the word that must follow one."""

    def __init__(self, words, pronunciations, units, blank, arpa):
        self.words, self.blank = [*words, "<unk>"], blank
        self.lm = KenLM(arpa, Dictionary(self.words))
        # It wants a silence, which is here a unit that no frame can have.
        self.silence, start = units, self.lm.start(True)
        self.trie, homophones = flashlight.Trie(self.silence + 1, self.silence), Counter()
        for word, phones in pronunciations:
            homophones[tuple(phones)] += 1
            if homophones[tuple(phones)] <= MOST_HOMOPHONES:
                self.trie.insert(phones, word, self.lm.score(start, word)[1])
        self.trie.smear(flashlight.SmearingMode.MAX)

    def decoder(self, lm_weight, penalty, beam):
        options = flashlight.LexiconDecoderOptions(
            beam_size=beam,
            beam_size_token=10,
            beam_threshold=18,
            lm_weight=lm_weight * math.log(10),
            word_score=-penalty * lm_weight,
            unk_score=-math.inf,
            sil_score=0,
            log_add=False,
            criterion_type=flashlight.CriterionType.CTC,
        )
        unknown = len(self.words) - 1
        search = flashlight.LexiconDecoder(
            options, self.trie, self.lm, self.silence, self.blank, unknown, [], False
        )

        def decode(scores):
            padded = np.pad(scores, ((0, 0), (0, 1)), constant_values=-1e4)
            best = search.decode(padded.ctypes.data, *padded.shape)[0]
            return [self.words[word] for word in best.words if word >= 0]

        return decode


task, sentences, results = json.load(sys.stdin), dict(np.load(sys.argv[1])), []
peer = Flashlight(**task["language"])
for setting in task["settings"]:
    decode, start = peer.decoder(*setting), time.process_time()
    hypotheses = {key: decode(scores) for key, scores in sentences.items()}
    results.append((hypotheses, time.process_time() - start))
json.dump(results, sys.stdout)
