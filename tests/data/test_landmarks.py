import numpy as np
import pytest

from lipcue.core.errors import UtteranceError
from lipcue.data.landmarks import UntimedFiles, read_landmarks, write_landmarks
from lipcue.simulate.cuer import Cuer, as_tracked, perform

LANDMARKS = as_tracked(perform(Cuer(), 0), Cuer(), 0)[:40]


@pytest.fixture
def file(tmp_path):
    write_landmarks(tmp_path / "points.csv", [LANDMARKS[:7], LANDMARKS[7:]])
    return tmp_path / "points.csv"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: "Lip points, take 2\n\n" + text.upper() + ",,,\n",
    ],
)
def test_a_file_reads_back_however_it_was_saved(file, save):
    file.write_bytes(save(file.read_text()).encode())
    read = read_landmarks(file)
    assert read.size == LANDMARKS.size
    assert 0 < read.hand_seen.sum() < 40
    for part in ("times", "hand", "face"):
        np.testing.assert_allclose(getattr(read, part), getattr(LANDMARKS, part), atol=1e-5)


def test_frame_numbers_are_timed_by_the_stated_rate(tmp_path):
    (tmp_path / "f.csv").write_text(
        "fn_video,frame_number,lip_x0,lip_y0,lip_z0\na,1,1,1,1\na,4,1,1,1\n"
    )
    read = read_landmarks(tmp_path / "f.csv", UntimedFiles(source_fps=25))
    np.testing.assert_allclose(read.times, [0, 0.12])


def test_a_hand_of_zeros_is_a_missing_hand(file):
    file.write_text(file.read_text().replace("," * 64, "," + "0," * 63))
    np.testing.assert_array_equal(read_landmarks(file).hand_seen, LANDMARKS.hand_seen)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-200], r":41: \d+ cells where the header has"),
        (lambda text: text.replace("\n0.040000", "\n0.020000"), r":4: .* does not increase"),
        (lambda text: text.replace("\n0.040000", "\nsoon"), r":4: 'soon' is not a number"),
        (lambda text: text.replace(",0.5", ",500.5"), "far outside the image"),
        (lambda text: text.replace("hand_z7", "note"), ":1: no column hand_z7"),
        (lambda text: "", "no header"),
    ],
)
def test_damage_is_reported_with_its_line(file, damage, message):
    file.write_text(damage(file.read_text()))
    with pytest.raises(UtteranceError, match=message):
        read_landmarks(file)
