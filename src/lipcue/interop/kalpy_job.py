"""Viterbi training by Kaldi, with a set of mixtures for each stream and one transition model.

This is a script for the Python that has kalpy, so it imports nothing of lipcue's. It works in the
directory that `kaldi_engine.py` prepared.
"""

import json
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from _kalpy import decoder, fstext, gmm, hmm, matrix, tree, util

_SILENCE_LABEL = 1
ACOUSTIC_SCALE, SELF_LOOP_SCALE = 0.1, 0.1  # as in Kaldi's recipes
UPDATES_PER_PASS = 2  # Viterbi training converges more slowly than Baum-Welch
RETRY_WIDENING = 8
FLAT_START_UTTERANCES = 100


class Trainer:
    def __init__(self, task: SimpleNamespace) -> None:
        self.task = task
        self.topology = read(hmm.HmmTopology(), "topo", binary=False)
        self.alignments: dict[str, Any] = {}

    def utterances(self, bounds: list[int] | None = None) -> Iterator[tuple[str, list[Any]]]:
        for key, features in entries(util.SequentialBaseFloatMatrixReader("ark:feats.ark")):
            frames, streams = features.numpy(), []
            for first, stop in pairwise(bounds or self.task.bounds):
                streams.append(matrix.FloatMatrix())
                streams[-1].from_numpy(np.ascontiguousarray(frames[:, first:stop]))
            yield key, streams

    def start_flat(self) -> None:
        sample = [streams for _, streams in islice(self.utterances(), FLAT_START_UTTERANCES)]
        phones = [[phone] for phone in self.topology.GetPhones()]
        for number, stream in enumerate(zip(*sample, strict=True)):
            gmm.gmm_init_mono(self.topology, stream, phones, f"{number}.mdl", "tree")
        self.load()

    def align_equally(self) -> None:
        for key, streams, graph in self.with_graphs():
            if alignment := (gmm.gmm_align_equal(graph, streams[0]) or [None])[0]:
                self.alignments[key] = np.array(alignment, np.int32)

    def start_tied(self) -> None:
        """Grows one tree for all streams from the alignments, whose ids are a monophone model's."""
        self.start_flat()
        old = self.transitions
        for key, alignment in entries(util.SequentialInt32VectorReader("ark:ali.ark")):
            self.alignments[key] = np.array(alignment, np.int32)
        [stats] = self.tree_stats([0, self.task.bounds[-1]])
        phones = set(self.topology.GetPhones())
        alone = [[phone] for phone in sorted(phones)]
        found = tree.automatically_obtain_questions(stats, alone, [1], 1)
        # With silence in no question, the ends of an utterance answer as silence does.
        sets = {frozenset(q) for q in [*found, *alone, *self.task.questions]}
        questions = [sorted(phones - q if _SILENCE_LABEL in q else q) for q in sets]
        tree.build_tree(
            self.topology, sorted(filter(None, questions)), stats, "roots", "tree",
            max_leaves=self.task.leaves, round_num_leaves=False,
        )  # fmt: skip
        tied = read(tree.ContextDependency(), "tree", binary=True)
        for number, own in enumerate(self.tree_stats(self.task.bounds)):
            gmm.gmm_init_model(self.topology, tied, own, f"{number}.mdl", self.task.variance_floor)
        self.load()
        for key, ids in self.alignments.items():
            converted = hmm.convert_alignments(old, self.transitions, tied, ids.tolist())
            self.alignments[key] = np.array(converted, np.int32)

    def tree_stats(self, bounds: list[int]) -> list[list[Any]]:
        options = hmm.AccumulateTreeStatsOptions()
        options.var_floor = self.task.variance_floor
        info = hmm.AccumulateTreeStatsInfo(options)
        info.ci_phones = [_SILENCE_LABEL]
        totals: list[dict[Any, Any]] = [{} for _ in bounds[1:]]
        for key, streams in self.utterances(bounds):
            ids = self.alignments[key].tolist() if key in self.alignments else None
            for total, stream in zip(totals, streams, strict=True) if ids else ():
                for event, sums in hmm.accumulate_tree_stats(self.transitions, info, ids, stream):
                    if total.setdefault(tuple(event), sums) is not sums:
                        total[tuple(event)].Add(sums)
        if not totals[0]:
            raise SystemExit("no utterance has both features and an alignment")
        return [list(total.items()) for total in totals]

    def load(self) -> None:
        self.tree, self.mixtures = read(tree.ContextDependency(), "tree", binary=True), []
        for number in range(len(self.task.stream_weights)):
            file = util.Input(f"{number}.mdl", True)
            self.transitions, mixtures = hmm.TransitionModel(), gmm.AmDiagGmm()
            self.transitions.Read(file.Stream(), True)
            mixtures.Read(file.Stream(), True)
            self.mixtures.append(mixtures)

    def compile_graphs(self) -> None:
        """Transition probabilities are left out, and added as they stand at each alignment."""
        lexicon = fstext.VectorFst.Read("L_disambig.fst")  # kalpy crashes if given the name
        compiler = decoder.TrainingGraphCompiler(
            self.transitions,
            self.tree,
            lexicon,
            list(map(int, Path("disambig.int").read_text().split())),
            decoder.TrainingGraphCompilerOptions(0.0, 0.0),
        )
        writer = fstext.VectorFstWriter("ark:graphs.ark")
        for key, words in self.task.utterances.items():
            writer.Write(key, compiler.CompileGraphFromText(words))
        writer.Close()

    def with_graphs(self) -> Iterator[tuple[str, list[Any], Any]]:
        graphs = entries(fstext.SequentialVectorFstReader("ark:graphs.ark"))
        for (key, streams), (_, graph) in zip(self.utterances(), graphs, strict=True):
            yield key, streams, graph

    def align(self) -> None:
        """Kaldi's faster decoders cannot take a sum of streams that is computed on demand."""
        self.alignments, options = {}, decoder.LatticeSimpleDecoderConfig()
        options.lattice_beam = 0.1  # only the best path is wanted
        for key, streams, graph in self.with_graphs():
            hmm.AddTransitionProbs(self.transitions, [], 1.0, SELF_LOOP_SCALE, graph)
            each = [
                gmm.DecodableAmDiagGmmScaled(mixtures, self.transitions, stream, ACOUSTIC_SCALE)
                for mixtures, stream in zip(self.mixtures, streams, strict=True)
            ]
            scores = decoder.DecodableSum(list(zip(each, self.task.stream_weights, strict=True)))
            for widening in (1, RETRY_WIDENING):
                options.beam = self.task.beam * ACOUSTIC_SCALE * widening
                search = decoder.LatticeSimpleDecoder(graph, options)
                if search.Decode(scores) and search.ReachedFinal():
                    ids, *_ = fstext.GetLinearSymbolSequence(search.GetBestPath()[1])
                    self.alignments[key] = np.array(ids, np.int32)
                    break

    def update(self, gaussians: int) -> float:
        """Returns the weighted log-likelihood of a frame, before the update."""
        if not self.alignments:
            raise SystemExit("no utterance could be aligned with its transcript")
        counts, total = matrix.DoubleVector(), 0.0
        self.transitions.InitStats(counts)
        sums = [gmm.AccumAmDiagGmm() for _ in self.mixtures]
        for own, mixtures in zip(sums, self.mixtures, strict=True):
            own.Init(mixtures, gmm.kGmmAll)
        for key, streams in self.utterances():
            if key in self.alignments:
                ids = self.alignments[key].tolist()
                self.transitions.acc_stats(ids, counts)
                for own, mixtures, stream, weight in zip(
                    sums, self.mixtures, streams, self.task.stream_weights, strict=True
                ):
                    total += weight * own.acc_stats(mixtures, self.transitions, ids, stream)
        self.transitions.mle_update(counts)
        for own, mixtures in zip(sums, self.mixtures, strict=True):
            mixtures.mle_update(
                own,
                mixup=gaussians,
                min_count=self.task.frames_per_gaussian,
                min_variance=self.task.variance_floor,
            )
        return total / sum(map(len, self.alignments.values()))

    def train(self) -> list[dict[str, float]]:
        """Gaussians are added during the first three quarters of the updates."""
        curve, states = [], self.tree.NumPdfs()
        growing = max(3 * self.task.passes * UPDATES_PER_PASS // 4, 1)
        for number in range(self.task.passes):
            if number:
                self.align()
            for update in range(number * UPDATES_PER_PASS, (number + 1) * UPDATES_PER_PASS):
                added = max(self.task.gaussians - states, 0) * (update + 1) // growing
                likelihood = self.update(states + added if update < growing else 0)
            print(f"pass {number + 1}: log-likelihood {likelihood:.4f} a frame", flush=True)
            curve.append({"epoch": number + 1, "loss": round(-likelihood, 6)})
        return curve

    def save(self, curve: list[dict[str, float]]) -> None:
        file = util.Output("tree.txt", False)
        self.tree.Write(file.Stream(), False)
        file.Close()
        for number, mixtures in enumerate(self.mixtures):
            pdfs = [mixtures.GetPdf(pdf) for pdf in range(mixtures.NumPdfs())]
            arrays = {
                name: np.concatenate([getattr(pdf, name)().numpy() for pdf in pdfs])
                for name in ("weights", "means_invvars", "inv_vars")
            }
            sizes = [pdf.NumGauss() for pdf in pdfs]
            np.savez(f"{number}.npz", allow_pickle=False, sizes=sizes, **arrays)
        model, stay = self.transitions, [0.0] * self.tree.NumPdfs()
        for loop in map(model.SelfLoopOf, range(1, model.NumTransitionStates() + 1)):
            stay[model.TransitionIdToPdf(loop)] = model.GetTransitionProb(loop)
        failed = sorted(self.task.utterances.keys() - self.alignments.keys())
        Path("result.json").write_text(json.dumps({"stay": stay, "failed": failed, "curve": curve}))


def read(thing: Any, name: str, binary: bool) -> Any:
    file = util.Input(name, binary)
    thing.Read(file.Stream(), binary)
    return thing


def entries(reader: Any) -> Iterator[tuple[str, Any]]:
    while not reader.Done():
        yield reader.Key(), reader.Value()
        reader.Next()


if __name__ == "__main__":
    trainer = Trainer(SimpleNamespace(**json.loads(Path("task.json").read_bytes())))
    if trainer.task.leaves:
        trainer.start_tied()
        trainer.compile_graphs()
    else:
        trainer.start_flat()
        trainer.compile_graphs()
        trainer.align_equally()
    trainer.save(trainer.train())
