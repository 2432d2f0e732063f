"""Changes of the face's scale within a sentence."""

import numpy as np
import pytest

from lipcue.features.face_scale import estimate_face_scales


def build_sides(widths, yaw_radians=0.0):
    right = np.column_stack(
        [np.cos(yaw_radians) * widths, 0 * widths, np.sin(yaw_radians) * widths]
    )
    return np.stack([-right / 2, right / 2], axis=1)


@pytest.mark.parametrize("scale", [0.56, 0.75, 1.5])
def test_step_in_scale_is_found_at_its_frame(scale):
    expected = np.repeat([1, scale], [120, 80])
    noise = np.random.default_rng(0).normal(1, 0.005, 200)
    scales = estimate_face_scales(build_sides(0.2 * expected * noise))
    assert scales[:, 0] == pytest.approx(expected, rel=0.02)


def test_jitter_tracking_errors_and_head_turns_give_exactly_one():
    widths = np.random.default_rng(0).normal(0.2, 0.004, 200)
    widths[50:58] = 0.1
    yaw_radians = np.repeat([0, 0.7], [130, 70])
    assert (estimate_face_scales(build_sides(widths, yaw_radians)) == 1).all()
