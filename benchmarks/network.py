"""Network training beside the recurrent CTC baseline: the time to its best dev accuracy.

Both run on the same CPU threads and are decoded greedily. Ours is timed as a whole process.
Its rate falls to zero at the end, so ever longer schedules are tried, each from the start.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.utils import rnn

from lipcue.core.files import read_json
from lipcue.data.datadir import DataDir
from lipcue.evaluate.scoring import count_errors
from lipcue.features.projection import principal_components
from lipcue.features.timing import frame_times, interpolate, with_deltas
from lipcue.lang.lang import Lang

COMPONENTS = {"lips": 20, "shape": 20, "position": 5}  # the position stream has only five
FPS, BATCH, DROPOUT = 30, 8, 0.3
SCHEDULES = (6, 9, 13, 20, 30, 45)


class Recurrent(nn.Module):
    """After Sankar et al. (2022): a bidirectional GRU for each stream, and one over them all."""

    def __init__(self, units):
        super().__init__()
        self.widths = [2 * width for width in COMPONENTS.values()]
        self.streams = nn.ModuleList(nn.GRU(width, 64, bidirectional=True) for width in self.widths)
        self.joint = nn.GRU(128 * len(self.widths), 128, bidirectional=True)
        self.dropout, self.output = nn.Dropout(DROPOUT), nn.Linear(256, units)

    def forward(self, frames):
        parts = zip(self.streams, frames.split(self.widths, dim=-1), strict=True)
        hidden = self.dropout(torch.cat([gru(part)[0] for gru, part in parts], dim=-1))
        return self.output(self.dropout(self.joint(hidden)[0])).log_softmax(dim=-1)


def examples(data, pca, lang):
    for key, features in data.usable_features():
        times = frame_times(features.times[0], features.times[-1], 1 / FPS)
        streams = pca.apply(features).streams.values()
        frames = np.hstack([with_deltas(interpolate(features.times, s, times), 1) for s in streams])
        yield torch.tensor(frames).float(), [lang.phone_ids[phone] for phone in data.words(key)]


@torch.no_grad()
def accuracy(network, dev):
    errors = 0
    for frames, said in dev:
        best = network.eval()(frames).argmax(dim=1).tolist()
        heard = [str(unit) for unit, _ in itertools.groupby(best) if unit]
        errors += count_errors(list(map(str, said)), heard)
    return 100 - 100 * errors / sum(len(said) for _, said in dev)


def baseline(data, epochs):
    """Yields the dev accuracy and the CPU seconds so far, after each epoch."""
    start, lang = time.process_time(), Lang.read(data / "lang")
    sets = DataDir(data / "train_points"), DataDir(data / "dev_points")
    pca = principal_components((features for _, features in sets[0].usable_features()), COMPONENTS)
    train, dev = (list(examples(part, pca, lang)) for part in sets)
    torch.manual_seed(0)
    network = Recurrent(len(lang.phones))
    loader = torch.utils.data.DataLoader(train, BATCH, shuffle=True, collate_fn=list)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    cycle = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, epochs * len(loader))
    for _ in range(epochs):
        network.train()
        for batch in loader:
            frames, said = zip(*batch, strict=True)
            scores = network(rnn.pad_sequence(list(frames)))
            labels = torch.tensor([*itertools.chain(*said)])
            lengths = list(map(len, frames)), list(map(len, said))
            optimiser.zero_grad()
            nn.functional.ctc_loss(scores, labels, *lengths, zero_infinity=True).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5)
            optimiser.step()
            cycle.step()
        yield accuracy(network, dev), time.process_time() - start


def ours(data, epochs):
    """Returns the dev accuracy at the end, and the CPU seconds."""
    with tempfile.TemporaryDirectory() as model:
        options = ["--epochs", str(epochs), "--batch-size", str(BATCH), "--cmd", "run_local.sh"]
        paths = ["--dev", data / "dev_points", data / "train_points", data / "lang", model]
        before = os.times()
        subprocess.run(
            [sys.executable, "-m", "lipcue", "train-nnet", *options, *paths],
            env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
            check=True,
        )
        seconds = sum(os.times()[2:4]) - sum(before[2:4])
        return read_json(Path(model) / "network1/curve.json")[-1]["dev_accuracy"], seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work_dir", type=Path, help="of egs/csf22, run as far as its features")
    parser.add_argument("--epochs", type=int, default=40, help="of the baseline")
    arguments = parser.parse_args()
    data = arguments.work_dir / "data"
    curve = list(baseline(data, arguments.epochs))
    target, needed = max(curve, key=lambda point: point[0])
    print("| Network | Epochs | Dev Acc | CPU seconds | Share |\n|---|---|---|---|---|")
    print(f"| recurrent | {curve.index((target, needed)) + 1} | {target:.1f} | {needed:.0f} | 1 |")
    for epochs in SCHEDULES:
        reached, seconds = ours(data, epochs)
        print(f"| lipcue | {epochs} | {reached:.1f} | {seconds:.0f} | {seconds / needed:.2f} |")
        if reached >= target:
            return
    sys.exit("no schedule reached the baseline's accuracy")


if __name__ == "__main__":
    main()
