"""The shape CNN's accuracy on a hand that it was not trained on, each person in turn.

python benchmarks/landmarks_shapes.py CORPORA WORK_DIR

The pictures are those of steps/make_region_feats.sh, so blur and tracking errors count.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from landmarks_clips import PEOPLE, build_clips
from torch.nn import functional

from lipcue.data.recordings import RecordingOptions
from lipcue.features.regions import RegionFrontEnd, RegionOptions
from lipcue.nnet.devices import device
from lipcue.nnet.options import Schedule
from lipcue.nnet.tandem import PictureClassifier
from lipcue.nnet.trainer import train

CLIPS_PER_HAND, BATCH, SHAPES = 6, 64, 8


def examples(clips):
    pictures = []
    for clip in clips:
        front_end = RegionFrontEnd(RegionOptions(fps=clip.fps))
        features = front_end.extract(clip.path, RecordingOptions(), np.inf)
        pictures.append(features.streams["shape"][clip.in_view])
    shapes = np.concatenate([clip.shapes[clip.in_view] for clip in clips])
    return torch.from_numpy(np.concatenate(pictures)), torch.from_numpy(shapes)


def fit(pictures, shapes, directory):
    def batches(random):
        return np.array_split(random.permutation(len(shapes)), len(shapes) // BATCH)

    def loss(network, batch):
        scores = network(pictures[batch].to(device()))
        return functional.cross_entropy(scores, shapes[batch].to(device()), label_smoothing=0.1)

    side = RegionOptions().pixels
    return train(lambda: PictureClassifier(side, SHAPES), batches, loss, Schedule(), directory)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpora", "work_dir"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    clips = build_clips(arguments.corpora, arguments.work_dir, CLIPS_PER_HAND)
    people = [examples(clips[n * CLIPS_PER_HAND :][:CLIPS_PER_HAND]) for n in range(PEOPLE)]
    accuracies = []
    for person, (pictures, shapes) in enumerate(people):
        others = map(torch.cat, zip(*people[:person], *people[person + 1 :], strict=True))
        network = fit(*others, arguments.work_dir / f"without{person + 1}")
        accuracies.append((network(pictures).argmax(dim=1) == shapes).float().mean().item())
        print(f"hand {person + 1}: {accuracies[-1]:.1%} of {len(shapes)} frames")
    print(f"mean: {np.mean(accuracies):.1%}")


if __name__ == "__main__":
    main()
