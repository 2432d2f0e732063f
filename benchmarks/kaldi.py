"""Our HMM steps beside Kaldi's programs on their stock schedule, as whole processes in two jobs.

Both get the same observations, lexicon, language model and numbers of leaves and Gaussians: those
of the finished recipe. Graphs are built, and the LM weight and penalty are tuned on dev, outside
the timings. Kaldi's decoding time is that of its lattices, without their scoring.

Kaldi is also trained on the shortest schedule that costs it at most a point of accuracy on dev.
"""

import argparse
import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from kaldi_corpora import Corpus, in_syllables

from lipcue.core.files import write_lines
from lipcue.core.parallel import thread_map
from lipcue.data.datadir import DataDir
from lipcue.data.tables import read_table, read_text, write_text
from lipcue.evaluate.scoring import Score
from lipcue.hmm import compile_graph
from lipcue.interop.kaldi import as_text, write_lang
from lipcue.lang.arpa import read_arpa
from lipcue.lang.lang import Lang
from lipcue.lang.lexicon import Lexicon
from lipcue.system.model import Model

HERE = Path(__file__).absolute().parent
PARTS = {
    "train": "training",
    "cut": "training, Kaldi's cut short",
    "align": "forced alignment",
    "loop": "decoding, phone loop",
    "words": "decoding, word graph",
}
LM_WEIGHTS, PENALTIES = (7, 10, 13, 17, 22), (-2, -1, 0, 1)
DIVISORS, SLACK = (10, 6, 4, 3, 2), 1.0  # of its 74 passes; points of accuracy
TUNING_UTTERANCES = 50  # at most, for ours, which decodes again for each value
# A child's peak memory starts from its parent's, so a small Python stands between.
METER = """
import json, os, sys, time
start = time.monotonic()
to_stderr = [(os.POSIX_SPAWN_DUP2, 2, 1)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=to_stderr)
_, status, used = os.wait4(child, 0)
print(json.dumps([time.monotonic() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024]))
sys.exit(bool(status))
"""


@dataclass(frozen=True)
class Cost:
    wall: float = 0
    cpu: float = 0
    memory: float = 0  # MB, of the largest process

    def __add__(self, other):
        return Cost(self.wall + other.wall, self.cpu + other.cpu, max(self.memory, other.memory))


@dataclass(frozen=True)
class Task:
    """One graph to decode with."""

    lang: Path
    option: tuple  # for mkgraph.sh
    references: dict

    def accuracy(self, hypotheses):
        """Syllables are scored as their phones."""
        split = {k: "_".join(v).split("_") if v else [] for k, v in hypotheses.items()}
        return Score.of(self.references, split).total.accuracy


def output_of(command, cwd, log):
    with log.open("a") as file:
        done = subprocess.run(
            list(map(str, command)), cwd=cwd, stdout=subprocess.PIPE, stderr=file, text=True
        )
    if done.returncode:
        sys.exit(f"a step failed; see {log}")
    return done.stdout


def timed(command, cwd, log):
    return Cost(*json.loads(output_of([sys.executable, "-S", "-c", METER, *command], cwd, log)))


class Ours:
    def __init__(self, corpus, folder):
        self.corpus, self.folder = corpus, folder
        folder.mkdir()

    def step(self, name, *arguments):
        command = [HERE.parent / f"steps/{name}.sh", "--nj", 2, "--cmd", "run_local.sh", *arguments]
        return timed(command, self.corpus.tri.directory, self.folder / "log")

    def train(self):
        inputs = self.corpus.train, self.corpus.lang
        mono, ali, tri = (self.folder / name for name in ("mono", "mono_ali", "tri"))
        return (
            self.step("train_mono", *self.corpus.mono.options, *inputs, mono)
            + self.step("align", *inputs, mono, ali)
            + self.step("train_tri", *self.corpus.tri.options, *inputs, ali, tri)
        )

    def size(self):
        model = Model.read(self.folder / "tri").scorer
        return len(model.stay), len(model.mixtures[0].weights)

    def align(self):
        model, ali = self.folder / "tri", self.folder / "tri_ali"
        cost = self.step("align", self.corpus.train, self.corpus.lang, model, ali)
        return cost, len(read_table(ali / "ali.scp"))

    def decode(self, name, task, dev):
        model, graph, decode = (self.folder / f"tri/{n}" for n in ("", name, f"decode_{name}"))
        self.step("mkgraph", *task.option, task.lang, model, graph)
        sample, utterances = self.folder / f"tune_{name}", DataDir(dev).utterances
        DataDir(dev).write_subset(sample, utterances[:: 1 + len(utterances) // TUNING_UTTERANCES])
        self.step("tune", "--tune-weights", "false", model, graph, sample, graph / "tuning")
        cost = self.step("decode", graph, dev, decode)
        return cost, task.accuracy(read_text(decode / "hyp.txt"))


class Kaldi:
    def __init__(self, corpus, folder, divisor=1):
        self.corpus, self.folder, lang = corpus, folder, Lang.read(corpus.lang)
        (folder / "lang").mkdir(parents=True)
        write_lang(folder / "lang", lang)
        train, dev = DataDir(corpus.train), DataDir(corpus.dev)
        labels, ids = {word: n for n, word in enumerate(lang.words, 1)}, lang.phone_ids
        settings = corpus.tri.settings
        questions = ([ids[p] + 1 for p in phones if p in ids] for phones in lang.questions())
        files = {
            "delta_opts": [
                f"--delta-order={settings['deltas']} --delta-window={settings['delta_window']}"
            ],
            "divisor": [divisor],
            "lang/backoff.int": [len(labels) + 1],
            "lang/sets.int": range(1, len(ids) + 1),
            "lang/extra_questions.int": [as_text(sorted(set(q))) for q in questions if q],
            "sample.1.scp": self.entries(train, train.utterances[:10]),
        }
        for job in (1, 2):
            files[f"dev.{job}.scp"] = self.entries(dev, dev.utterances[job - 1 :: 2])
            keys = train.utterances[job - 1 :: 2]
            files[f"train.{job}.scp"] = self.entries(train, keys)
            files[f"text.{job}"] = [
                f"{k} {as_text(labels[w] for w in train.words(k))}" for k in keys
            ]
        for name, lines in files.items():
            write_lines(folder / name, lines)
        self.ask("prepare")

    @staticmethod
    def entries(data, keys):
        return [f"{key} {data.row('feats.scp', key).value}" for key in keys]

    def ask(self, *arguments):
        return output_of([HERE / "kaldi_stock.sh", *arguments], self.folder, self.folder / "log")

    def step(self, *arguments):
        return timed([HERE / "kaldi_stock.sh", *arguments], self.folder, self.folder / "log")

    def train(self):
        mono, tri = self.corpus.mono.settings, self.corpus.tri.settings
        return (
            self.step("train_mono", mono["gaussians"])
            + self.step("align", "mono")
            + self.step("train_tri", tri["leaves"], tri["gaussians"])
        )

    def size(self):
        return [int(self.ask("count", "tri/final.mdl", what)) for what in ("pdfs", "gaussians")]

    def align(self):
        return self.step("align", "tri"), len(self.ask("aligned", "tri").split())

    def decode(self, name, task, _):
        lang, graph = Lang.read(task.lang), self.folder / name
        graph.mkdir()
        write_lang(graph, lang)
        match task.option:
            case ("--lm", path):
                words = compile_graph.from_ngrams(read_arpa(path), lang)
            case ("--grammar", path):
                words = compile_graph.from_grammar(path, lang)
            case _:
                words = compile_graph.free_loop(lang)
        words.write(str(graph / "G.fst"))
        self.ask("mkgraph", name)
        cost = self.step("decode", name)

        def accuracy(values):
            rows = map(str.split, self.ask("best_paths", name, *values).splitlines())
            return task.accuracy(
                {k: [lang.words[int(n) - 1] for n in labels] for k, *labels in rows}
            )

        return cost, max(thread_map(accuracy, itertools.product(LM_WEIGHTS, PENALTIES)))


def make_task(corpus, part, folder):
    """Returns the task, and the dev set with its transcripts in that task's words."""
    lang, dev = Lang.read(corpus.lang), DataDir(corpus.dev)
    references = {key: dev.words(key) for key in dev.utterances}
    if (part == "words") == bool(corpus.grammar):
        option = ("--grammar", corpus.grammar) if corpus.grammar else ()
        return Task(corpus.lang, option, references), corpus.dev
    if corpus.grammar:
        words, option = {phone: [phone] for phone in lang.phones[1:]}, ()
        text = references = {
            key: [phone for word in said for phone in lang.pronunciations(word)[0][1]]
            for key, said in references.items()
        }
    else:
        train = DataDir(corpus.train)
        sentences = sorted({tuple(in_syllables(train.words(k), lang)) for k in train.utterances})
        words = {w: w.split("_") for w in itertools.chain(lang.words, *sentences)}
        text = {key: in_syllables(phones, lang) for key, phones in references.items()}
        option = ("--lm", folder / "lm/lm.arpa")
    lexicon = {word: ((1.0, tuple(phones)),) for word, phones in words.items()}
    replace(lang, lexicon=Lexicon.without_liaison(lexicon)).write(folder / "lang")
    dev.write_subset(folder / "dev", dev.utterances)
    write_text(folder / "dev/text", text)
    (folder / "dev/skipped_text").unlink(missing_ok=True)
    if option:
        write_text(folder / "text", {str(n): said for n, said in enumerate(sentences)})
        output_of(["lipcue", "train-lm", "text", "lang", "lm"], folder, folder / "log")
    return Task(folder / "lang", option, references), folder / "dev"


def compare(corpus, parts, folder):
    """Yields the table's rows. Training is always done, since the other parts need its models."""
    sides = Ours(corpus, folder / "ours"), Kaldi(corpus, folder / "kaldi")
    trained = [side.train() for side in sides]
    own_graph = "words" if corpus.grammar else "loop"
    for part in dict.fromkeys([own_graph, *parts]):
        if part == "cut":
            continue
        if part == "align":
            costs, counts = zip(*(side.align() for side in sides), strict=True)
            yield row(corpus, part, costs, [f"{count} aligned" for count in counts])
            continue
        task, dev = make_task(corpus, part, folder / part)
        costs, scores = zip(*(side.decode(part, task, dev) for side in sides), strict=True)
        cells = [f"{score:.1f}" for score in scores]
        if part == own_graph:
            sizes = ["{} states, {} Gaussians".format(*side.size()) for side in sides]
            yield row(corpus, "train", trained, map("{} ({})".format, cells, sizes, strict=True))
            if "cut" in parts:
                cost, score, divisor = cut_short(corpus, task, folder, trained[1], scores[1])
                passes = math.ceil(40 / divisor) + math.ceil(34 / divisor)
                results = [cells[0], f"{score:.1f} ({passes} passes)"]
                yield row(corpus, "cut", (trained[0], cost), results)
        yield row(corpus, part, costs, cells)


def cut_short(corpus, task, folder, stock_cost, stock_score):
    """Returns the cost, accuracy and divisor of Kaldi's shortest schedule that is good enough."""
    for divisor in DIVISORS:
        kaldi = Kaldi(corpus, folder / f"kaldi_{divisor}", divisor)
        cost, (_, score) = kaldi.train(), kaldi.decode("graph", task, None)
        if score >= stock_score - SLACK:
            return cost, score, divisor
    return stock_cost, stock_score, 1


def row(corpus, part, costs, results):
    ours, kaldi = costs
    cells = [
        corpus.name,
        PARTS[part],
        f"{ours.wall:.1f} / {kaldi.wall:.1f}",
        f"**{kaldi.wall / ours.wall:.1f}x**",
        f"{ours.cpu:.1f} / {kaldi.cpu:.1f}",
        f"{kaldi.cpu / ours.cpu:.1f}x",
        f"{ours.memory:.0f} / {kaldi.memory:.0f}",
        " / ".join(results),
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--csf22", type=Path, help="work directory of egs/csf22, through stage 2")
    parser.add_argument("--large", type=Path, help="the same, to make ten perturbed copies of")
    parser.add_argument("--grid", type=Path, help="work directory of egs/grid, through stage 5")
    parser.add_argument(
        "--parts", nargs="*", default=[*PARTS][1:], choices=[*PARTS][1:],
        help="what to time besides training and the recipe's own decoding (default: all)",
    )  # fmt: skip
    parser.add_argument("--compile", action="store_true", help="also time the first compilation")
    parser.add_argument("--work-dir", type=Path, default=HERE / "work", help="for models and logs")
    given = parser.parse_args()
    if not Path(os.environ.get("LIPCUE_KALDI", ""), "bin/gmm-est").exists():
        parser.error("run utils/setup_kaldi.sh, and start this through benchmarks/run.sh")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    os.environ.pop("OMP_NUM_THREADS", None)
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"
    given.work_dir.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix="kaldi-", dir=given.work_dir)).absolute()

    corpora = []
    if given.csf22:
        corpora.append(
            Corpus.of("CSF22", given.csf22 / "exp/mono_resync", given.csf22 / "exp/tri_resync")
        )
    if given.grid:
        grammar = HERE.parent / "egs/grid/conf/grammar.txt"
        corpora.append(
            Corpus.of("GRID", given.grid / "exp/word_mono", given.grid / "exp/word_gmm", grammar)
        )
    if given.large:
        corpora.append(
            Corpus.of(
                "CSF22", given.large / "exp/mono_resync", given.large / "exp/tri_resync"
            ).tenfold(work / "copies")
        )
    timed(["lipcue", "compile"], work, work / "log")
    print("Each pair is ours / Kaldi's, and each ratio is Kaldi's time over ours.\n")
    print("| Corpus | Work | Wall (s) | Ratio | CPU (s) | Ratio | Largest process (MB) | Dev Acc |")
    print("|---|---|---|---|---|---|---|---|")
    for number, corpus in enumerate(corpora):
        (work / str(number)).mkdir()
        for line in compare(corpus, given.parts, work / str(number)):
            print(line, flush=True)
    if given.compile:
        cost = timed(
            ["env", f"NUMBA_CACHE_DIR={work}/cache", "lipcue", "compile"], work, work / "log"
        )
        print(f"\nCompiling our kernels, once at set-up, takes {cost.wall:.0f} s.")


if __name__ == "__main__":
    main()
