"""Training and calibrating a cue reader, training with `--variety`, and their augmentations."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import lipcue as api
from lipcue.annotation.building import write_cue_reader
from lipcue.annotation.disguise import disguised
from lipcue.annotation.hand import TIP, Hand
from lipcue.annotation.network import PERIOD
from lipcue.annotation.reader import CueReader
from lipcue.core.files import read_json
from lipcue.data.datadir import DataDir
from lipcue.features.projection import Moments
from lipcue.jobs.workers import Workers
from lipcue.lang.chart import CueChart
from lipcue.nnet.options import Schedule
from lipcue.nnet.strangers import as_strangers
from lipcue.nnet.whitening import Whitening
from lipcue.simulate.cuer import Cuer, as_tracked, perform


@pytest.fixture(scope="module")
def hand():
    return Hand.of(as_tracked(perform(Cuer(), 0), Cuer(), 0))


@pytest.fixture(scope="module")
def work_directory(lipcue, tmp_path_factory):
    directory = tmp_path_factory.mktemp("training")
    lipcue("simulate-landmarks", "--train", 48, "--dev", 12, "--test", 1, directory / "corpus")
    api.prepare_lang(directory / "corpus/dict").write(directory / "lang")
    return directory


def augment_hand(hand, speed, seed):
    return disguised(hand, speed, hand.fingers.mean(axis=0), np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(5))
def test_hand_augmentation_is_seeded_and_keeps_the_input_and_the_wrist_origin(hand, seed):
    fingers, coordinates = hand.fingers.copy(), hand.places.copy()
    augmented, repeated, other = (augment_hand(hand, 1, s) for s in (seed, seed, seed + 100))
    np.testing.assert_array_equal(hand.fingers, fingers)
    np.testing.assert_array_equal(hand.places, coordinates)
    np.testing.assert_array_equal(augmented.fingers, repeated.fingers)
    assert not np.allclose(augmented.fingers[:5], other.fingers[:5], atol=1e-3)
    np.testing.assert_allclose(np.diff(augmented.times), PERIOD)
    np.testing.assert_allclose(augmented.fingers[:, 0], 0, atol=1e-9)
    assert np.isfinite(augmented.fingers).all()
    assert np.isfinite(augmented.places).all()
    assert len(augmented.fingers) == len(augmented.places) == len(augmented.times)


@pytest.mark.parametrize("speed", [0.6, 1.4])
def test_hand_augmentation_scales_duration_and_keeps_the_fingertips_range(hand, speed):
    copies = [augment_hand(hand, speed, seed) for seed in range(20)]
    duration = np.mean([copy.times[-1] for copy in copies])
    assert duration == pytest.approx(np.ptp(hand.times) / speed, rel=0.1)
    fingertip = hand.places[:, TIP]
    assert abs(np.mean([copy.places[:, TIP].mean() for copy in copies]) - fingertip.mean()) < 0.08
    assert 0.7 < np.mean([copy.places[:, TIP].std() for copy in copies]) / fingertip.std() < 1.2


@pytest.fixture(scope="module")
def whitened_batch():
    rng = np.random.default_rng(0)
    frames = rng.normal(size=(200, 10, 16)) @ rng.normal(size=(16, 16)) + 3
    whitening, moments = Whitening(16).eval(), Moments()
    moments.add(frames.reshape(-1, 16))
    whitening.fit(moments)
    return torch.from_numpy(frames).float(), whitening


@pytest.mark.parametrize("stream", ["lips", "shape", "position"])
def test_speaker_perturbation_at_zero_variety_is_the_identity(whitened_batch, stream):
    frames, whitening = whitened_batch
    torch.testing.assert_close(as_strangers(frames, stream, whitening, 0.0), frames)


@pytest.mark.parametrize(("stream", "swapped_fraction"), [("lips", 0.4), ("position", 0)])
def test_speaker_perturbation_scales_major_components_and_swaps_minor_ones(
    whitened_batch, stream, swapped_fraction
):
    frames, whitening = whitened_batch
    torch.manual_seed(0)
    before, after = whitening(frames), whitening(as_strangers(frames, stream, whitening, 1.0))
    gains = (after[..., -1] * before[..., -1]).sum(1) / before[..., -1].square().sum(1)
    residuals = (after - gains[:, None, None] * before).abs().amax(1)
    assert gains.min() > 0
    assert 0.05 < gains.log().std() < 0.4
    assert residuals[:, -2:].max() < 1e-2
    is_swapped = residuals[:, 0] > 1e-2
    assert is_swapped.float().mean().item() == pytest.approx(swapped_fraction, abs=0.1)


def test_training_refuses_an_unsupported_chart_before_reading_recordings(tmp_path):
    for name, line in {"text": "a m a", "utt2spk": "a a", "landmarks.scp": "a a.csv"}.items():
        (tmp_path / name).write_text(line)
    chart = replace(CueChart.read(), positions={"ear": ("a",)}, lone_consonant="ear")
    lang = api.Lang.of_phones(["m", "a"], chart)
    with pytest.raises(api.LipcueError, match="ear cannot be read"):
        write_cue_reader(Workers(), DataDir(tmp_path), lang, Schedule(), 1, api.RecordingOptions())


@pytest.mark.slow
def test_trained_reader_reads_held_out_sentences_and_calibration_matches_its_accuracy(
    lipcue, work_directory
):
    for command in (
        "train-cue-reader --epochs 16 --muon-rate 0.015 corpus/train lang networks",
        "calibrate-cue-reader --nj 1 --reader networks corpus/train lang reader",
        "measure-cues --nj 1 --reader reader corpus/dev lang cues",
    ):
        lipcue(*command.split(), cwd=work_directory)
    summary = read_json(work_directory / "cues/cues.json")
    assert summary["both"]["acc"] > 65
    assert summary["confidence"] == pytest.approx(summary["right"], abs=8)
    trained, calibrated = (CueReader.read(work_directory / name) for name in ("networks", "reader"))
    np.testing.assert_equal(calibrated.ensemble, trained.ensemble)
    assert calibrated.confidence_weights != trained.confidence_weights


@pytest.mark.slow
def test_train_nnet_with_variety_augments_every_stream_and_still_learns(
    work_directory, monkeypatch
):
    front_end = api.CueFrontEnd(api.CueOptions(portable=True))
    train, dev = (
        api.extract_features(work_directory / "corpus" / name, front_end)
        for name in ("train", "dev")
    )
    augmented_streams = set()

    def record_augmentation(frames, stream, whitening, variety):
        perturbed = as_strangers(frames, stream, whitening, variety)
        if not torch.allclose(perturbed, frames):
            augmented_streams.add(stream)
        return perturbed

    monkeypatch.setattr("lipcue.nnet.sequence_training.as_strangers", record_augmentation)
    options = api.SequenceOptions(epochs=15, batch_size=4, variety=1.0)
    network = api.ConvArchitecture(width=64, blocks=2, stream_width=32)
    lang = api.Lang.read(work_directory / "lang")
    model = api.train_nnet(train, lang, network, options)
    hypotheses = api.decode(dev, api.tune(train, model, api.make_graph(lang, model)))
    assert augmented_streams == {"lips", "shape", "position"}
    assert api.score(dev, hypotheses).total.accuracy > 35
