"""Word decoding beside flashlight-text's, and the cost of getting from text to a decoder.

It needs the work directory of `egs/french/run.sh --folds true`. Both decoders get the same scores
of the folds' sentences, the same pronunciations and the same word n-grams, on one core. Each has
its LM weight and penalty tuned on those sentences, outside the timings.
"""

import argparse
import itertools
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from kaldi import HERE, Cost, timed

from lipcue import DataDir, Lang, Model, SearchOptions, score
from lipcue.core.files import read_json, write_lines
from lipcue.hmm.decoder import Decoder, DecodingGraph
from lipcue.hmm.topology import BLANK
from lipcue.hmm.word_scores import CLASS_WEIGHT, WordScores
from lipcue.lang.language_model import LanguageModel

LM_WEIGHTS, PENALTIES = (0.8, 1.0, 1.2, 1.5), (-1, 0, 1)
LOADING = """
import sys, time, lipcue, lipcue.system.recogniser
start = time.perf_counter()
lipcue.Recogniser(sys.argv[1])
print(time.perf_counter() - start)
"""


def flashlight(python, lang, arpa, unigrams, scores_file):
    commonest_first = np.argsort(-unigrams, kind="stable").tolist()  # it drops later homophones
    language = {
        "words": list(lang.words),
        "pronunciations": [
            (word, [lang.phone_ids[phone] for phone in phones])
            for word in commonest_first
            for _, phones in lang.lexicon[lang.words[word]]
        ],
        "units": len(lang.phones),
        "blank": BLANK,
        "arpa": str(arpa),
    }

    def decode(settings):
        task = json.dumps({"language": language, "settings": settings})
        command = [python, HERE / "words_flashlight.py", scores_file]
        return json.loads(subprocess.check_output(command, input=task, text=True))

    return decode


def ours(scorer, graph, sentences):
    def decode(settings):
        for lm_weight, penalty, beam in settings:
            decoder = Decoder(scorer, graph, SearchOptions(lm_weight, penalty, beam=beam))
            start = time.process_time()
            found = {key: decoder.search(each, None)[0].words for key, each in sentences.items()}
            yield found, time.process_time() - start

    return decode


def compare_searches(work, peer_python, folder):
    lang, lm = Lang.read(work / "data/lang_words"), LanguageModel.read(work / "exp/lm")
    sentences, references = {}, {}
    for fold in sorted(work.glob("exp/folds/*")):
        scorer, data = Model.read_without_graph(fold / "nnet").scorer, DataDir(fold / "held_out")
        for key, features in data.usable_features():
            sentences[key] = scorer.scores(features)
            references[key] = data.words(key)
    plain = DecodingGraph(None, lang, scorer.topology, WordScores.of(lm, lang, 0))
    whole = replace(plain, word_scores=WordScores.of(lm, lang, CLASS_WEIGHT))
    plain, whole = plain.with_tree(), whole.with_tree()
    np.savez(folder / "scores.npz", **sentences)
    unigrams = plain.word_scores.alone()[1:]
    peer = flashlight(peer_python, lang, work / "exp/lm/lm.arpa", unigrams, folder / "scores.npz")

    def word_error(hypotheses):
        return 100 - score(references, hypotheses).total.accuracy

    print("| Decoder | Beam | Word error | CPU seconds |\n|---|---|---|---|")
    for name, decode, beams in (
        ("flashlight-text", peer, (50, 200, 1000)),
        ("lipcue, word n-grams alone", ours(scorer, plain, sentences), (11, 13, 15)),
        ("lipcue, with classes", ours(scorer, whole, sentences), (11, 13, 15)),
    ):
        grid = list(itertools.product(LM_WEIGHTS, PENALTIES, beams[:1]))
        lm_weight, penalty, _ = grid[np.argmin([word_error(found) for found, _ in decode(grid)])]
        results = decode([(lm_weight, penalty, beam) for beam in beams])
        for beam, (found, seconds) in zip(beams, results, strict=True):
            print(f"| {name} | {beam} | {word_error(found):.1f} | {seconds:.2f} |", flush=True)


def from_text(work, sources, folder):
    """The cost of each step from the text to a model that decodes."""
    data = work / "data"
    held_out = [f"--held-out={data}/{name}_words" for name in ("train", "dev", "test")]
    labels = ["--words", data / "train_words", "--phones", data / "train"]
    sizes = ["--config", HERE.parent / "egs/french/conf/lm.conf", "--dev", data / "train_words"]
    steps = {
        "prepare-text": [*held_out, *sources, "text"],
        "make-lexicon": [*labels, "text", data / "lang", "lang"],
        "train-lm": [*sizes, "text", "lang", "lm"],
        "mkgraph": ["--lm", "lm", "lang", work / "exp/nnet", "graph"],
    }
    folder.mkdir()
    return {n: timed(["lipcue", n, *words], folder, folder / "log") for n, words in steps.items()}


def enlarged(sources, times, folder):
    """Joins the halves of different sentences, so that the n-grams grow as those of new text do."""
    chooser = random.Random(0)
    for number, source in enumerate(sources):
        lines = [line for file in source.rglob("*.txt") for line in file.read_text().split("\n")]

        def pairs(lines=lines):
            for _ in range(times):
                for line, other in zip(lines, chooser.sample(lines, len(lines)), strict=True):
                    first, second = line.split(), other.split()
                    yield " ".join(first[: len(first) // 2] + second[len(second) // 2 :])

        write_lines(folder / f"{number}.txt", pairs())
        yield folder / f"{number}.txt"


def print_costs(work, corpora, times, folder):
    sources = sorted((corpora / "french/CommonVoice-Data/data").glob("*/"))
    print("\n| Words of text | Step | Seconds | MB |\n|---|---|---|---|")
    for name in ("usual", "larger")[: 1 + (times > 1)]:
        texts = sources if name == "usual" else list(enlarged(sources, times, folder))
        costs = from_text(work, texts, folder / name)
        words = read_json(folder / name / "text/text.json")["words"]
        for step, cost in (*costs.items(), ("all", sum(costs.values(), Cost()))):
            print(f"| {words:,} | {step} | {cost.wall:.1f} | {cost.memory:.0f} |", flush=True)

    model, files = work / "exp/nnet", DataDir(work / "data/dev").table("landmarks.scp").values()
    command = [sys.executable, "-c", LOADING, model]
    loading = min(float(subprocess.check_output(command)) for _ in range(3))
    print(f"\nLoading the model takes {loading:.2f} s, once its libraries are imported.")
    write_lines(folder / "names.txt", ["Leonetti", "Meunier", "Dijon"])
    for title, words in {
        f"Transcribing {len(files)} files": ["transcribe", model, *files],
        "Adding three names": ["add-text", model, "names.txt", "named"],
    }.items():
        cost = timed(["lipcue", *words], folder, folder / "log")
        print(f"{title} takes {cost.wall:.1f} s and {cost.memory:.0f} MB.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_dir", type=Path, help="of egs/french")
    parser.add_argument("corpora", type=Path, help="as given to it")
    parser.add_argument("peer_python", help="of an environment made from benchmarks/peers.txt")
    parser.add_argument("--times", type=int, default=10, help="the larger text's size; 1 for none")
    given = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="words-"))
    compare_searches(given.work_dir.absolute(), given.peer_python, folder)
    print_costs(given.work_dir.absolute(), given.corpora.absolute(), given.times, folder)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
