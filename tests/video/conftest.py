import importlib.util
import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Three seconds of a photographed hand cueing over a real face, along a known path."""
    if "LIPCUE_CORPORA" not in os.environ:
        pytest.skip("LIPCUE_CORPORA is not set")
    corpora = Path(os.environ["LIPCUE_CORPORA"])
    source = Path(__file__).parents[2] / "benchmarks" / "landmarks_clips.py"
    spec = importlib.util.spec_from_file_location(source.stem, source)
    clips = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(clips)
    photos = sorted(corpora.glob("hands/hand3_*.png"))
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    return clips.build_clip(path, corpora / "grid/s1/bbbf8p.mp4", photos, fps=25, seed=0)
