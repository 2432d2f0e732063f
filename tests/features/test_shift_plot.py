"""Fig. 4 is drawn only from what has assumed no lead."""

import json

import pytest


def test_true_times_give_the_true_leads(lipcue, trained, tmp_path):
    lipcue("plot-shifts", "data/train", "data/lang", "corpus", tmp_path / "out", cwd=trained)
    curves = json.loads((tmp_path / "out/shifts.json").read_text())
    assert [curves[name]["peak"] for name in ("shape", "position")] == pytest.approx(
        [60, 140], abs=20
    )


@pytest.mark.parametrize(
    ("data", "times", "message"),
    [
        ("data/train", "exp/mono_ali", "came from the hand itself"),
        ("data/train_resync", "corpus", "was shifted"),
    ],
)
def test_a_lead_that_was_assumed_is_not_plotted(lipcue, trained, tmp_path, data, times, message):
    out = tmp_path / "out"
    failed = lipcue("plot-shifts", data, "data/lang", times, out, cwd=trained, fails=True)
    assert message in failed.stderr
    assert not (out / "shifts.png").exists()
