import numpy as np
import pytest
from toys import CHART, PHONES

from lipcue.core import storage
from lipcue.core.files import read_json
from lipcue.data.ctm import Segment
from lipcue.data.datadir import DataDir, write_tables
from lipcue.data.streams import Features, Layout
from lipcue.features.chain import Chain
from lipcue.features.writing import write_archive, write_data_dir
from lipcue.lang.lang import Lang
from lipcue.nnet.options import TandemOptions
from lipcue.nnet.tandem import Classifiers, PictureClassifier, PointClassifier
from lipcue.nnet.tandem_training import train_classifiers
from lipcue.nnet.targets import class_names, frame_classes

LANG = Lang.of_phones(PHONES, CHART)


def timed(phones, seconds=0.2):
    return [Segment(phone, n * seconds, (n + 1) * seconds) for n, phone in enumerate(phones)]


@pytest.mark.parametrize(
    ("stream", "shown"),
    [
        ("lips", "sil p i l sil u sil"),
        ("shape", "- 1 1 6 - 5 -"),
        ("position", "- mouth mouth side - chin -"),
    ],
)
def test_frame_labels_follow_the_chart(stream, shown):
    segments = timed(["sil", "p", "i", "l", "sil", "u"])
    classes = frame_classes(stream, segments, 0.1 + 0.2 * np.arange(7), LANG)
    assert " ".join(class_names(stream, LANG)[index] or "-" for index in classes) == shown


def test_a_cnn_learns_the_shapes_only_with_their_true_lead(tmp_path):
    """The pictures show a bar whose place is the hand shape, a whole phone early."""
    random = np.random.default_rng(0)
    said = {f"u{n:02}": random.choice(["p", "k", "s"], 12).tolist() for n in range(12)}

    def features_of(utterance):
        pictures = random.normal(0, 0.3, (33, 16, 16)).astype(np.float32)
        for frame, phone in enumerate(np.repeat(said[utterance][1:], 3)):
            pictures[frame, 5 * "pks".index(phone) :][:5] += 2
        return Features({"shape": pictures.reshape(33, -1)}, 0.08, pictures=("shape",))

    write_tables(tmp_path, {"utt2spk": dict.fromkeys(said, "cuer")})
    written = write_archive(tmp_path / "feats.ark", tmp_path, list(said), features_of)
    write_data_dir(tmp_path, DataDir(tmp_path).tables(), Chain(), [written])
    times = {utterance: timed(said[utterance], 0.24) for utterance in list(said)[:-1]}

    def last_loss(lead):
        options = TandemOptions(epochs=10, shift={"shape": lead})
        tandem = train_classifiers(DataDir(tmp_path), times, LANG, options, tmp_path)
        return read_json(tmp_path / "curve.json")[-1]["loss"], tandem

    (right, tandem), (wrong, _) = last_loss(240), last_loss(0)
    assert right < wrong - 0.3
    assert any(weights.ndim == 4 for weights in tandem.weights.values())
    unseen = storage.from_bytes(storage.to_bytes(tandem), "").apply(features_of("u11"))
    frames, shown = unseen.streams["shape"][:, :2], np.repeat(said["u11"][1:], 3)
    distances = np.linalg.norm(frames[:, None] - frames, axis=-1)
    alike = shown[:, None] == shown
    assert distances[alike].max() < distances[~alike].min()


def test_a_stream_is_a_picture_only_if_it_is_declared_one():
    layout = Layout(("points", "picture"), (256, 64), 0.02, pictures=("picture",))
    network = Classifiers(layout, {"points": 3, "picture": 3}, context=0)
    assert list(map(type, network.streams.values())) == [PointClassifier, PictureClassifier]
