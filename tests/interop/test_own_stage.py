import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_the_manuals_own_feature_stage_runs_as_printed(root, trained, tmp_path):
    page = (root / "docs/kaldi-and-htk.md").read_text("utf-8")
    section = page.partition("## Your own feature stage")[2].partition("\n## ")[0]
    stage, commands = re.findall(r"(?s)```\w+\n(.*?)```", section)
    for name in ("local", "data"):
        (tmp_path / name).mkdir()
    for name in ("data/lang", "data/train_resync", "data/dev_resync"):
        (tmp_path / name).symlink_to(trained / name)
    for name in ("steps", "utils"):
        (tmp_path / name).symlink_to(root / name)
    (tmp_path / "local/add_speed.py").write_text(stage)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    subprocess.run(["bash", "-ec", commands], cwd=tmp_path, env=environment, check=True)
    model = json.loads((tmp_path / "exp/speed/model.json").read_text())
    assert model["stream_weights"]["speed"] == 0.1
    assert json.loads((tmp_path / "exp/speed/decode_dev/score.json").read_text())["acc"] > 50
