import json

import pytest
import torch
from torch import nn

from lipcue.core.errors import LipcueError
from lipcue.nnet.muon import orthogonalised
from lipcue.nnet.options import Schedule
from lipcue.nnet.trainer import CHECKPOINT, device, train

IMAGES = torch.randn(128, 2, 3, 3, generator=torch.Generator().manual_seed(0))
CLASSES = (IMAGES[:, 0].sum((1, 2)) > 0).long()


def build():
    layers = nn.Conv2d(2, 8, 2), nn.BatchNorm2d(8), nn.ReLU(), nn.Dropout(0.1), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(32, 2)).to(memory_format=torch.channels_last)


def batches(random):
    return list(random.permutation(128).reshape(4, -1))


def loss(network, batch):
    scores = network(IMAGES[batch].to(device()))
    return nn.functional.cross_entropy(scores, CLASSES[batch].to(device()))


def accuracy(network):
    return 100 * (network(IMAGES.to(device())).argmax(1).cpu() == CLASSES).float().mean().item()


def interrupted(schedule, directory, steps):
    left = iter(range(steps))
    with pytest.raises(StopIteration):
        train(build, batches, lambda *a: (next(left), loss(*a))[1], schedule, directory)


def same(first, second):
    return all(
        map(torch.equal, first.state_dict().values(), second.state_dict().values(), strict=True)
    )


@pytest.mark.parametrize("muon_rate", [0, 0.05])
def test_learns_and_writes_its_curve(tmp_path, muon_rate):
    train(build, batches, loss, Schedule(15, muon_rate, 0.03), tmp_path, accuracy)
    curve = json.loads((tmp_path / "curve.json").read_text())
    assert [point["epoch"] for point in curve] == list(range(1, 16))
    assert curve[-1]["dev_accuracy"] > 90
    assert not (tmp_path / CHECKPOINT).exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA's sums are not reproducible")
@pytest.mark.parametrize("muon_rate", [0, 0.05])
def test_resumes_bit_for_bit(tmp_path, muon_rate):
    schedule, seen = Schedule(4, muon_rate), []
    whole = train(build, batches, loss, schedule, tmp_path / "whole")
    interrupted(schedule, tmp_path, steps=10)
    resumed = train(build, lambda r: seen.append(r) or batches(r), loss, schedule, tmp_path)
    assert len(seen) == 2
    assert same(whole, resumed)
    assert (tmp_path / "curve.json").read_text() == (tmp_path / "whole/curve.json").read_text()


def test_another_schedule_starts_afresh(tmp_path):
    seen = []
    interrupted(Schedule(4), tmp_path, steps=10)
    train(build, lambda r: seen.append(r) or batches(r), loss, Schedule(4, seed=1), tmp_path)
    assert len(seen) == 4


def test_divergence_is_an_error(tmp_path):
    with pytest.raises(LipcueError, match="diverged"):
        train(build, batches, lambda *a: loss(*a) * torch.nan, Schedule(1), tmp_path)


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_orthogonalised_is_near_the_polar_factor(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(1))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalised(matrix[None])[0] - left @ right, 2) < 0.35
