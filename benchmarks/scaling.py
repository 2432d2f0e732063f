"""The steps and commands on a small corpus and on ten times as much, and on extreme inputs.

The data come from the simulated cuer, so that nothing has been tuned to them. Each command is timed
as a whole process, with its peak memory.
"""

import argparse
import os
import random
import shlex
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from kaldi import HERE, timed
from threadpoolctl import threadpool_limits

from lipcue.core.files import read_json, write_lines
from lipcue.data.datadir import DataDir, write_tables
from lipcue.data.landmarks import write_landmarks
from lipcue.lang.chart import CueChart
from lipcue.simulate.cuer import Cuer, as_tracked, perform
from lipcue.system.model import Model

PIPELINE = """
make-cue-feats corpus/train data/points
validate-data-dir data/points
train-pca --dimensions lips=10,shape=10,position=4 data/points exp/pca
transform exp/pca data/points data/raw
resync --shift auto data/raw data/auto
resync data/raw data/train
train-mono data/train data/lang exp/mono
align data/train data/lang exp/mono exp/ali
train-tri 1000 4000 data/train data/lang exp/ali exp/tri
train-lda --dimensions lips=10,shape=10,position=4 data/train exp/tri exp/ali exp/lda
train-lm corpus/train/text data/lang exp/lm
mkgraph --lm exp/lm/lm.arpa data/lang exp/tri exp/tri/graph
make-feats exp/tri corpus/dev data/dev
tune exp/tri exp/tri/graph data/dev exp/tri/graph/tuning
make-feats exp/tri corpus/test data/test
decode exp/tri/graph data/test exp/tri/decode_test
score data/test/text exp/tri/decode_test/hyp.txt
compare exp/tri/decode_test exp/tri/decode_test
make-textgrids data/train data/lang exp/ali exp/grids
export-htk exp/tri exp/htk
report .
transcribe exp/tri TEST_FILES
annotate TEST_FILES
train-nnet --epochs 4 data/points data/lang exp/nnet
"""
VIDEO_PREPARATION = """
import-recordings film/video film/phones.mlf film_data
prepare-lang film_data/dict data/film_lang
make-mfcc film_data/all data/sound
train-mono data/sound data/film_lang exp/sound
align data/sound data/film_lang exp/sound exp/sound_ali
"""
VIDEO_PIPELINE = """
make-landmarks film_data/all data/tracked
make-region-feats film_data/all data/regions
make-mouth-feats film_data/all data/mouths
train-tandem data/regions data/film_lang exp/sound_ali exp/tandem
train-mouth-net --epochs 4 data/mouths exp/sound exp/sound_ali exp/mouth
"""


def lipcue(command, folder):
    words = shlex.split(command)
    if words[-1] == "TEST_FILES":
        words[-1:] = DataDir(folder / "corpus/test").table("landmarks.scp").values()
    return timed(["lipcue", *words], folder, folder / "log")


def run_each(commands, folder):
    return {command: lipcue(command, folder) for command in commands.splitlines() if command}


def pipeline(folder, sentences):
    folder.mkdir()
    sizes = f"--train {sentences} --dev {sentences // 25} --test {sentences // 5}"
    lipcue(f"simulate-landmarks {sizes} corpus", folder)
    lipcue("prepare-lang corpus/dict data/lang", folder)
    lipcue(f"simulate-video --sentences {sentences // 25} film", folder)
    run_each(VIDEO_PREPARATION, folder)
    return run_each(PIPELINE + VIDEO_PIPELINE, folder)


def record(folder, name, sentences):
    """Writes a data directory with a recording for each list of (words, phones) sentences."""
    tables, cuer = {"utt2spk": {}, "text": {}, "landmarks.scp": {}}, Cuer()

    def blocks(parts, first):
        clock = 0
        for number, (_, phones) in enumerate(parts, 10**6 + 10**4 * first):
            block = as_tracked(perform(cuer, number, phones), cuer, number)
            yield replace(block, times=block.times + clock)
            clock += len(block) / cuer.fps

    for index, parts in enumerate(sentences):
        key = f"{name}-{index:03}"
        write_landmarks(folder / f"{key}.csv", blocks(parts, index))
        tables["utt2spk"][key], tables["landmarks.scp"][key] = name, folder / f"{key}.csv"
        tables["text"][key] = " ".join(word for words, _ in parts for word in words)
    write_tables(folder / name, tables)


def extremes(folder):
    """Yields a title, and the command to time; what lies between prepares for it."""
    chooser, chart = random.Random(0), CueChart.read()
    kinds = chart.consonants, chart.vowels

    def syllables(count):
        return [chooser.choice(kind) for _ in range(count) for kind in kinds]

    spelt = {f"w{n}": syllables(chooser.randint(1, 4)) for n in range(10_000)}
    drawn = iter(chooser.choices(list(spelt), [1 / n for n in range(1, 10_001)], k=10**6))
    text = [[next(drawn) for _ in range(6)] for _ in range(30_050)]
    (folder / "dict").mkdir()
    write_lines(folder / "dict/lexicon.txt", (" ".join([w, *p]) for w, p in spelt.items()))
    write_lines(folder / "words.txt", (" ".join([str(n), *s]) for n, s in enumerate(text[50:])))
    record(folder, "words", [[(s, [p for word in s for p in spelt[word]])] for s in text[:50]])
    lipcue("prepare-lang dict data/words_lang", folder)
    lipcue("make-feats exp/tri words data/words", folder)
    yield "Trigram from 180,000 words", "train-lm words.txt data/words_lang exp/words_lm"
    graph = "--lm exp/words_lm/lm.arpa data/words_lang exp/tri exp/tri/graph_words"
    yield "Its graph, with 10,000 words", f"mkgraph {graph}"
    yield "Decoding 50 sentences with it", "decode exp/tri/graph_words data/words exp/tri/words"

    for name, count in (("minutes", 150), ("hour", 900)):
        record(folder, name, [[(phones := syllables(9), phones) for _ in range(count)]])
    yield "Features of a 10-minute utterance", "make-feats exp/tri minutes data/minutes"
    yield "Aligning it", "align data/minutes data/lang exp/tri exp/minutes_ali"
    yield "Decoding it", "decode exp/tri/graph data/minutes exp/tri/minutes"
    training = "--passes 4 200 200 data/minutes data/lang exp/minutes_ali exp/minutes"
    yield "Four passes of Baum-Welch on it", f"train-tri {training}"
    yield "Transcribing an hour of landmarks", "transcribe --format srt exp/tri hour-000.csv"
    yield "`lipcue --help`", "--help"
    yield "A step that is current", "decode exp/tri/graph data/minutes exp/tri/minutes"


def best_of_five(work):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(5))


def scoring_speed(folder):
    """GFLOP/s on one core, at the four operations a dimension that a matrix product would need."""
    import torch

    model = Model.read(folder / "exp/tri").scorer
    features = DataDir(folder / "data/minutes").features("minutes-000").between(0, 60)
    operations = 4 * len(features) * sum(stream.means.size for stream in model.mixtures)
    ours = operations / best_of_five(lambda: model.scores(features))
    square = np.ones((2000, 2000), np.float32)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        products = (square, torch.from_numpy(square))
        peak = 2 * 2000**3 / min(best_of_five(lambda m=m: m @ m) for m in products)
    return ours / 1e9, peak / 1e9


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=200, help="in the small corpus")
    parser.add_argument("--work-dir", type=Path, default=HERE / "work", help="for models and logs")
    given = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    given.work_dir.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix="scaling-", dir=given.work_dir)).absolute()

    small = pipeline(work / "small", given.sentences)
    large = pipeline(work / "large", 10 * given.sentences)
    print("| Command | Seconds | At ten times | Ratio | MB | At ten times | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for command, one in small.items():
        ten, name = large[command], " ".join(command.split()[: 3 if "auto" in command else 1])
        print(
            f"| `{name}` | {one.wall:.1f} | {ten.wall:.1f} | {ten.wall / one.wall:.1f}x "
            f"| {one.memory:.0f} | {ten.memory:.0f} | {ten.memory / one.memory:.2f}x |"
        )
    print("\n| Work | Seconds | MB |\n|---|---|---|")
    for title, command in extremes(work / "large"):
        cost = lipcue(command, work / "large")
        print(f"| {title} | {cost.wall:.2f} | {cost.memory:.0f} |", flush=True)
    words, minutes = (
        read_json(work / f"large/exp/tri/{n}/score.json") for n in ("words", "minutes")
    )
    print(
        f"\nAccuracy: {words['acc']:.1f} on the words, {minutes['acc']:.1f} on the long utterance."
    )
    ours, peak = scoring_speed(work / "large")
    print(f"Mixtures: {ours:.0f} GFLOP/s a core, {ours / peak:.0%} of a product's {peak:.0f}.")


if __name__ == "__main__":
    main()
