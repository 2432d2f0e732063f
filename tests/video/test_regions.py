import shutil
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.fft import dctn

from lipcue.core.arrays import plane
from lipcue.core.errors import LipcueError, UtteranceError
from lipcue.data.datadir import DataDir, write_tables
from lipcue.data.frames import Clip, Frame
from lipcue.data.positions import read_positions, write_positions
from lipcue.data.recordings import RecordingOptions
from lipcue.data.streams import Features
from lipcue.features.dct import fit_dct
from lipcue.features.regions import RegionFrontEnd, RegionOptions
from lipcue.features.sightings import Sightings
from lipcue.simulate.cuer import Cuer, perform
from lipcue.simulate.render import Look, render, true_fingertips
from lipcue.video.writer import write_video

OPTIONS = RegionOptions(fps=25, pixels=16, face="colour", image_fps=25)
LOOK = Look(width=300)
CUEING = slice(18, -20)  # the frames in which the hand is raised


@pytest.fixture(scope="module")
def landmarks():
    return perform(Cuer(fps=25), 0, ["p", "a", "s", "i", "m", "u", "l", "e"]).landmarks


@pytest.fixture(scope="module")
def frames(landmarks):
    return list(render(landmarks, LOOK, np.random.default_rng(0)))


def sighted(video, positions=None):
    blocks = RegionFrontEnd(OPTIONS).blocks(video, RecordingOptions(positions=positions))
    return Sightings.join(blocks).without_the_other_arm("auto")


def streams_of(video):
    return RegionFrontEnd(OPTIONS).extract(video, RecordingOptions(), 60).streams


def as_folder(folder, images):
    folder.mkdir()
    for number, image in enumerate(images):
        cv2.imwrite(str(folder / f"{number}.bmp"), image[..., ::-1])
    return folder


@pytest.fixture(scope="module")
def recording(frames, tmp_path_factory):
    return as_folder(tmp_path_factory.mktemp("film") / "take.1", [f.image for f in frames])


@pytest.mark.parametrize("skin_tone", [0, 0.5, 1])
def test_mouth_and_fingertip_are_found_on_any_skin_in_changing_light(
    landmarks, tmp_path, skin_tone
):
    look = replace(LOOK, skin_tone=skin_tone, lighting=0.2)
    write_video(tmp_path / "v.mp4", render(landmarks, look, np.random.default_rng(1)))
    found = sighted(tmp_path / "v.mp4")
    mouths = plane(landmarks.face_points((61, 291))[..., :2] * (300, 240)).mean(axis=1)
    assert abs(found.mouths - mouths).max() < 0.06 * abs(found.acrosses[-1])
    errors = abs(found.tips[:, 0] - true_fingertips(landmarks, look))[CUEING]
    assert np.median(errors) < 0.08 * abs(found.acrosses[-1])


def test_a_mirrored_cuer_gives_the_same_streams(frames, recording, tmp_path):
    mirrored = as_folder(tmp_path / "m", [frame.image[:, ::-1] for frame in frames])
    front_end = RegionFrontEnd(OPTIONS)
    one, other = (
        next(front_end.pieces(path, RecordingOptions())) for path in (recording, mirrored)
    )
    for name in ("lips", "shape", "position"):
        assert np.median(abs(one.streams[name] - other.streams[name])[CUEING]) < 0.05
    assert sighted(mirrored).is_on_right("auto")
    assert not sighted(mirrored).is_on_right("left")


def test_a_hand_held_still_never_becomes_background(frames, tmp_path):
    images = [frame.image for frame in frames[:25]] + [frames[24].image] * 150
    write_video(tmp_path / "v.mp4", (Frame(n / 25, image) for n, image in enumerate(images)))
    found = sighted(tmp_path / "v.mp4")
    assert abs(found.tips[25:, 0] - found.tips[24, 0]).max() < 0.1 * abs(found.acrosses[-1])


def test_frames_with_no_face_are_marked_and_bridged(frames, tmp_path):
    blank, lost = np.full_like(frames[0].image, 128), [0, 1, 30, 31]
    path = as_folder(
        tmp_path / "f", [blank if n in lost else f.image for n, f in enumerate(frames)]
    )
    found = sighted(path)
    assert np.flatnonzero(~found.face_seen).tolist() == lost
    features = RegionFrontEnd(OPTIONS).extract(path, RecordingOptions(), 60)
    assert len(features) == len(frames)
    assert np.isfinite(features.matrix()).all()
    assert features.streams["position"][CUEING, 2].all()


@pytest.mark.parametrize("change", ["fade-in", "settling"])
def test_a_light_that_settles_changes_nothing(frames, change):
    def lit(frame):
        share = min(frame.time / 1.2, 1)
        gain, offset = (share, 0) if change == "fade-in" else (1, 60 * (share - 1))
        return Frame(
            frame.time, np.clip(frame.image * gain + float(offset), 0, 255).astype(np.uint8)
        )

    steady, changing = streams_of(Clip.of(frames)), streams_of(Clip.of(map(lit, frames)))
    for name, tolerance in (("lips", 0.15), ("shape", 0.15), ("position", 0.03)):
        assert abs(changing[name] - steady[name])[CUEING].mean() < tolerance


def test_a_hand_that_is_raised_in_the_first_frame_is_followed(frames):
    whole, late = sighted(Clip.of(frames)), sighted(Clip.of(frames[25:]))
    errors = abs(late.tips[:20, 0] - whole.tips[25:45, 0]) / abs(whole.acrosses[0])
    assert np.median(errors) < 0.15
    assert errors.max() < 0.5


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_colour_refuses_a_video_on_its_side(frames, quarters):
    with pytest.raises(UtteranceError, match="on its side"):
        streams_of(Clip.of((np.rot90(frame.image, quarters) for frame in frames), 25))


def test_colour_refuses_a_bystanders_face(frames):
    x = round(sighted(Clip.of(frames)).mouths[0].real)
    bystander = cv2.resize(frames[0].image[:150, x - 35 : x + 35], None, fx=1.2, fy=1.2)
    both = [frame.image.copy() for frame in frames]
    for image in both:
        image[: len(bystander), x + 40 : x + 40 + bystander.shape[1]] = bystander
    with pytest.raises(UtteranceError, match="--face mesh"):
        streams_of(Clip.of(both, 20))


def test_a_track_that_is_not_believable_is_lost_and_then_refused(frames):
    """Something far larger than a hand, in the colour of skin, passes beside the face."""
    found = sighted(Clip.of(frames))
    x, y = round(found.mouths[0].real), round(found.mouths[0].imag)
    covered = [Frame(frame.time, frame.image.copy()) for frame in frames]
    for frame in covered[20:50]:
        frame.image[y - 40 : y + 100, x - 120 : x - 25] = frames[0].image[y - 20, x - 15]
    assert not sighted(Clip.of(covered)).hand_seen[20:50].any()
    with pytest.raises(UtteranceError, match=r"loses the hand in .* --hand landmarks"):
        streams_of(Clip.of(covered))


@pytest.mark.slow
def test_a_long_video_is_read_a_sentence_at_a_time_in_flat_memory(frames, tmp_path):
    images = [frame.image for frame in [*frames, *frames[-1:] * 25]] * 8
    write_video(tmp_path / "v.mp4", (Frame(n / 25, image) for n, image in enumerate(images)))
    tracemalloc.start()
    pieces = RegionFrontEnd(OPTIONS).pieces(tmp_path / "v.mp4", RecordingOptions())
    sizes = [tracemalloc.get_traced_memory()[0] for _ in pieces]
    tracemalloc.stop()
    assert len(sizes) == 8
    assert max(sizes[5:]) < 1.05 * max(sizes[:5])


def test_the_steps_positions_can_be_corrected_and_given_back(recording, lipcue, tmp_path):
    write_tables(tmp_path / "data", {"utt2spk": {"a/é": "a"}, "video.scp": {"a/é": recording}})
    step = ["make-region-feats", "--face", "colour", "--fps", 25, "--image-fps", 25]
    lipcue(*step, "data", "tracked", cwd=tmp_path)
    [file] = shutil.copytree(tmp_path / "tracked/positions", tmp_path / "mine").iterdir()
    tips = read_positions(file)
    file.write_text(file.read_text().replace(f"\n30,{tips[30].real:.2f},", "\n30,5,"))
    lipcue(*step, "--positions", "mine", "--corrected", "true", "data", "again", cwd=tmp_path)
    before, after = (DataDir(tmp_path / name) for name in ("tracked", "again"))
    changes = abs(before.features("a/é").matrix() - after.features("a/é").matrix()).mean(axis=1)
    assert np.flatnonzero(changes > 0.02).tolist() == [29]
    assert before.origin == after.origin


def test_true_positions_replace_tracking_and_must_fit_the_video(landmarks, recording, tmp_path):
    tips = true_fingertips(landmarks, LOOK)
    with pytest.raises(UtteranceError, match=r"take\.1\.csv: no such"):
        sighted(recording, tmp_path)
    write_positions(tmp_path / "take.1.csv", tips)
    assert sighted(recording, tmp_path).tips[:, 0] == pytest.approx(tips, abs=0.01)
    write_positions(tmp_path / "take.1.csv", [*tips, *tips])
    with pytest.raises(UtteranceError, match="belong together"):
        sighted(recording, tmp_path)
    write_positions(tmp_path / "take.1.csv", tips / 300)
    with pytest.raises(UtteranceError, match="pixels"):
        sighted(recording, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y\n1,10.5,20\n2,,\n3,11,21\n",
        "\ufeffTake 1\r\nFrame;X;Y\r\n1;10,5;20\r\n;;\r\n3;11;21\r\n",
        'y\tnote\t"x"\tframe\n20\ta, b\t10.5\t1\n\nNaN\t\tNaN\t2\n21\t\t11\t3',
        "frame x y\n3  11 21\n1 10.5 20\n",
        'note,frame,x,y\n"a, b",1,10.5,20\n,3,11,21\n',
    ],
)
def test_position_files_as_users_save_them(tmp_path, text):
    (tmp_path / "p.csv").write_bytes(text.encode())
    assert read_positions(tmp_path / "p.csv") == {1: 10.5 + 20j, 3: 11 + 21j}


@pytest.mark.parametrize("row", ["0,1,2", "2,1", "2,one,2", "1,5,5", "2,10,5,20,5"])
def test_a_bad_position_is_named_by_its_line(tmp_path, row):
    (tmp_path / "p.csv").write_text(f"frame,x,y\n1,2,3\n{row}\n")
    with pytest.raises(UtteranceError, match=r"p\.csv:3: "):
        read_positions(tmp_path / "p.csv")


def test_dct_keeps_the_lowest_frequencies():
    pictures = np.random.default_rng(0).normal(size=(3, 8, 8)).astype(np.float32)
    features = Features({"lips": pictures.reshape(3, 64), "position": np.ones((3, 3))}, 0.02)
    kept = fit_dct(features.layout, {"lips": 5}).apply(features).streams["lips"]
    spectrum = dctn(pictures, axes=(1, 2), norm="ortho")
    assert kept == pytest.approx(spectrum[:, [0, 1, 0, 1, 2], [1, 0, 2, 1, 0]], abs=1e-5)
    with pytest.raises(LipcueError, match="position is not a square picture"):
        fit_dct(features.layout, {"position": 2})
