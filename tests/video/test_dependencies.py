import subprocess
import sys
import tomllib

import pytest


def test_no_one_is_held_to_an_old_library(root):
    needs = tomllib.loads((root / "pyproject.toml").read_text())["project"]["dependencies"]
    assert not [need for need in needs if "<" in need or "==" in need or "mediapipe" in need]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_tracking_loads_no_graphics_library():
    script = (
        "import lipcue.video.tracker, lipcue.video.overlay; print(open('/proc/self/maps').read())"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "cv2" in loaded
    assert not [name for name in ("libGL.", "libQt", "libgtk") if name in loaded]
