import json

import numpy as np
import pytest

from lipcue.core.errors import LipcueError
from lipcue.data.ctm import read_ctm
from lipcue.data.datadir import DataDir
from lipcue.data.frames import Frame, Replay
from lipcue.data.landmarks import FACE_POINTS, HAND_POINTS, Landmarks
from lipcue.data.streams import Features
from lipcue.features.lda import LdaOptions, discriminant_projection, mllt
from lipcue.features.mouth import MouthFrontEnd, MouthOptions, lip_geometry
from lipcue.features.selection import Selection
from lipcue.hmm.alignment import AlignmentDir
from lipcue.hmm.targets import StateTargets
from lipcue.system.model import Model


def fitted(frames, labels, dimensions, **options):
    features = Features({"x": frames.astype(np.float32), "other": frames[:, :1]}, 0.02)
    projection = discriminant_projection(
        lambda: [(features, labels)], features.layout, 9, {"x": dimensions}, LdaOptions(**options)
    )
    projected = projection.apply(features).streams
    assert projected["other"] is features.streams["other"]
    return projected["x"]


def test_lda_of_two_classes_is_fishers_direction():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=2000)
    frames = random.normal(size=(2000, 4)) @ random.normal(size=(4, 4)) + labels[:, None] + 50
    first, second = frames[labels == 0], frames[labels == 1]
    within = len(first) * np.cov(first.T, bias=True) + len(second) * np.cov(second.T, bias=True)
    fisher = frames @ np.linalg.solve(within, second.mean(axis=0) - first.mean(axis=0))
    projected = fitted(frames, labels, 1, context=0, mllt=False)[:, 0]
    assert abs(np.corrcoef(projected, fisher)[0, 1]) > 0.9999
    assert projected[labels == 0].std() == pytest.approx(1, abs=0.05)


def test_splicing_reaches_just_as_far_as_asked_and_bears_a_constant():
    random = np.random.default_rng(0)
    frames = np.column_stack([random.normal(size=3000), np.ones(3000)])
    labels = (np.roll(frames[:, 0], -4) > 0).astype(int)

    def agreement(**options):
        return abs(np.corrcoef(fitted(frames, labels, 1, **options)[:, 0], labels)[0, 1])

    assert agreement(context=80, spacing=40) > 0.75
    assert agreement(context=60) < 0.1
    assert agreement(context=120, spacing=60) < 0.1
    with pytest.raises(LipcueError, match="6 spliced dimensions"):
        fitted(frames, labels, 7, context=20)


def test_mllt_undoes_a_mixing_that_all_classes_share():
    random = np.random.default_rng(0)
    mixing = random.normal(size=(4, 4))
    covariances = np.stack([mixing * random.uniform(0.1, 4, 4) @ mixing.T for _ in range(8)])
    rows = mllt(np.ones(8), covariances)
    for covariance in rows @ covariances @ rows.T:
        spread = np.sqrt(np.diag(covariance))
        np.testing.assert_allclose(covariance / np.outer(spread, spread), np.eye(4), atol=0.01)


def test_mllt_makes_the_classes_more_nearly_diagonal():
    random = np.random.default_rng(0)
    labels = random.integers(8, size=8000)
    sources = random.normal(size=(8000, 3)) * random.uniform(0.2, 2, (8, 3))[labels]
    frames = (sources + random.normal(size=(8, 3))[labels]) @ random.normal(size=(3, 3))

    def worst_correlation(**options):
        projected = fitted(frames, labels, 3, context=0, **options)
        return max(abs(np.corrcoef(projected[labels == n].T) - np.eye(3)).max() for n in range(8))

    assert worst_correlation(mllt=True) < 0.15 < 0.4 < worst_correlation(mllt=False)


def test_the_geometry_of_an_ellipse():
    angles = np.pi + np.arange(20) * np.pi / 10  # from the left corner, up: y points down
    contour = 7 + 3j + 0.2 * np.cos(angles) + 0.05j * np.sin(angles)
    np.testing.assert_allclose(lip_geometry(contour[None]), [[0.1, 0.4, np.pi / 100]], rtol=0.02)


def test_selection_interpolates_from_25_to_50_fps():
    lips = np.array([[0], [2], [10]], np.float32)
    features = Features({"mouth": np.ones((3, 4), np.float32), "lips": lips}, 0.04, 1.5)
    selected = Selection(("lips",), 50, subtract_mean=True).apply(features)
    np.testing.assert_allclose(selected.matrix()[:, 0], [-4, -3, -2, 2, 6], atol=1e-5)
    np.testing.assert_allclose(selected.times, 1.5 + 0.02 * np.arange(5))


def test_targets_follow_the_alignment_at_any_frame_rate(trained):
    ali, data = trained / "exp/mono_ali", DataDir(trained / "data/train_resync")
    topology = Model.read(trained / "exp/mono").scorer.topology
    targets, key = StateTargets(AlignmentDir(ali), topology, data), data.utterances[0]
    states, times = targets.alignments.states(key), data.features(key).times
    units = np.repeat(3 * states.phones + states.places, states.durations)
    np.testing.assert_array_equal(targets.at(key, times), units)
    np.testing.assert_array_equal(targets.at(key, times[::3] - 0.004), units[::3])
    for phone in read_ctm(ali / "phones.ctm")[key]:
        [unit] = targets.at(key, np.array([(phone.start + phone.end) / 2]))
        assert topology.phones[unit // 3] == phone.label


def test_words_that_meet_share_one_boundary(lipcue, tmp_path):
    (tmp_path / "known").write_text("u 1 0 1 sil\nu 1 1 0.5 a\nu 1 1.5 0.5 b\nv 1 0 1 a\n")
    (tmp_path / "found").write_text("u 1 1.06 0.44 a\nu 1 1.6 0.41 b\n")
    lipcue("compare-times", "known", "found", "out", cwd=tmp_path)
    figures = json.loads((tmp_path / "out/boundaries.json").read_text())
    assert (figures["boundaries"], figures["within"], figures["median"]) == (3, 66.67, 60)


def test_a_lost_face_is_bridged():
    """The picture brightens in every frame, but is black while the face is lost."""
    times, levels = np.arange(120) / 30, 200 + np.arange(120) // 3
    levels[20:40] = 0
    frames = (
        Frame(t, np.full((64, 64, 3), v, np.uint8)) for t, v in zip(times, levels, strict=True)
    )
    face = np.random.default_rng(0).uniform(0.3, 0.7, (1, len(FACE_POINTS), 3)).repeat(120, axis=0)
    face[20:40] = np.nan
    landmarks = Landmarks(times, (64, 64), np.full((120, HAND_POINTS, 3), np.nan), face)

    front_end = MouthFrontEnd(MouthOptions(pixels=8))
    whole = front_end.measure(landmarks, Replay(frames))
    assert str(whole.layout) == "mouth:64 inner_lips:3 outer_lips:3 every 40 ms"
    assert np.corrcoef(whole.streams["mouth"].mean(axis=1), whole.times)[0, 1] > 0.99
    face[:] = np.nan
    with pytest.raises(LipcueError, match="no face was found"):
        front_end.measure(landmarks, Replay(frames))
