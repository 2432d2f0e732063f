import json
import shutil
import subprocess

import numpy as np
import pytest
from toys import CHART

from lipcue.core.arrays import plane
from lipcue.data.ctm import read_ctm
from lipcue.data.datadir import DataDir, write_tables
from lipcue.data.landmarks import read_landmarks
from lipcue.data.streams import Features
from lipcue.data.tables import read_table
from lipcue.features.shift_curves import CuedSentence, shift_curve
from lipcue.simulate.cuer import Cuer, perform
from lipcue.video.reader import read_frames

MLF = '#!MLF!#\n"*/one.lab"\n0 100000 _\n100000 200000 p\n200000 200000 sp\n200000 400000 an\n.\n'


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_import_asks_what_unknown_symbols_mean(lipcue, tmp_path):
    touch(tmp_path, "video/one.mp4")
    (tmp_path / "phones.mlf").write_text(MLF + '"*/two.lab"\na\n.\n')
    arguments = ["import-recordings", "video", "phones.mlf", "out"]
    assert "unknown symbol 'an'" in lipcue(*arguments, cwd=tmp_path, fails=True).stderr
    (tmp_path / "ipa.txt").write_text("an ɑ̃\n", "utf-8")
    assert (
        "no recording named '*/two.lab'"
        in lipcue(*arguments, "--ipa", "ipa.txt", cwd=tmp_path).stderr
    )
    assert read_table(tmp_path / "out/all/text") == {"cuer-one": "p an"}
    [phones] = read_ctm(tmp_path / "out/times/phones.ctm").values()
    assert [(p.label, p.end) for p in phones] == [("sil", 0.01), ("p", 0.02), ("an", 0.04)]


@pytest.mark.parametrize("lead", [-40, 90, 220])
def test_the_curve_peaks_at_the_true_lead(lead):
    sentences = []
    for number in range(16):
        performance = perform(Cuer(position_lead=lead), number)
        tips = plane(performance.landmarks.hand[:, 0] - performance.landmarks.face[:, -1])
        features = Features({"position": np.column_stack([tips.real, tips.imag])}, 0.02)
        sentences.append(CuedSentence.of(features, "position", performance.phones, CHART))
    leads = range(-100, 300, 10)
    assert leads[np.argmax(shift_curve(sentences, leads))] == pytest.approx(lead, abs=20)


def test_landmarks_step_skips_a_bad_file_and_agrees_with_transcribe(
    lipcue, clip, trained, tmp_path
):
    (tmp_path / "bad.mp4").write_text("not a video")
    videos = {"bad": tmp_path / "bad.mp4", "good/é": clip.path}
    write_tables(tmp_path / "data", {"utt2spk": dict.fromkeys(videos, "s"), "video.scp": videos})
    lipcue("make-landmarks", "--nj", 2, tmp_path / "data", tmp_path / "out")
    out = DataDir(tmp_path / "out")
    assert "cannot be opened" in out.table("skipped")["bad"]
    [file] = (tmp_path / "out/landmarks").iterdir()
    assert out.table("landmarks.scp") == {"good/é": str(file)}
    rate = read_landmarks(file).hand_seen.mean()
    assert read_table(out.path / "detection")["good/é"].startswith(f"face=1.000 hand={rate:.3f}")

    shutil.copy(file, tmp_path / "clip.csv")
    files = clip.path, tmp_path / "clip.csv"
    heard = lipcue("transcribe", "--misfit", "keep", trained / "exp/tri", *files).stdout
    from_video, from_file = map(str.split, heard.splitlines())
    assert from_video[1:] == from_file[1:] != []


@pytest.mark.parametrize("show", ["landmarks", "regions"])
def test_overlay_marks_the_hand_and_replaces_no_file(lipcue, clip, tmp_path, show):
    lipcue("overlay", "--show", show, "--fps", 25, clip.path, tmp_path / "o.mp4")
    frames = [frame.image for frame in read_frames(tmp_path / "o.mp4")]
    assert len(frames) == len(clip.fingertips)
    rows, columns = np.nonzero((frames[13][..., 1] > 190) & (frames[13][..., 2] < 70))
    assert abs(columns + 1j * rows - clip.fingertips[13]).min() < 0.15 * clip.face_width
    assert "must be a new" in lipcue("overlay", clip.path, tmp_path / "o.mp4", fails=True).stderr


@pytest.mark.slow
def test_csf18_recipe_on_a_cuer_with_other_leads(lipcue, root, tmp_path):
    """Times come from the videos' sound, and the recipe is not told the true leads."""
    corpus, work = tmp_path / "a corpus", tmp_path / "work é"
    cuer = "--position-lead 200 --shape-lead 100 --left-handed true --skin-tone 0.9 --width 240"
    lipcue("simulate-video", "--sentences", 60, *cuer.split(), corpus)
    options = "--face colour --splits 0 --leaves 150 --gaussians 300"
    paths = ["--video-dir", corpus / "video", "--mlf", corpus / "phones.mlf", "--work-dir", work]
    subprocess.run([root / "egs/csf18/run.sh", *options.split(), *paths], check=True)

    curves = json.loads((work / "exp/shifts/shifts.json").read_text())
    assert curves["position"]["peak"] == pytest.approx(200, abs=20)
    assert curves["shape"]["peak"] == pytest.approx(100, abs=20)
    decoded = work / "exp/tri_tandem/decode_test"
    assert json.loads((decoded / "score.json").read_text())["acc"] > 55
    utterance, phones = min(read_table(decoded / "hyp.txt").items())
    video = shutil.copy(
        DataDir(work / "data/test").table("video.scp")[utterance], tmp_path / "v.mp4"
    )
    assert lipcue("transcribe", work / "exp/tri_tandem", video).stdout == f"v {phones}\n"
