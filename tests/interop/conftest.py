import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def kaldi(root):
    """Runs a shell line with conda-forge's Kaldi on the PATH, and returns what it prints."""
    prefix = Path(os.environ.get("LIPCUE_KALDI", root / ".kaldi"))
    if not (prefix / "bin/gmm-info").exists():
        pytest.skip("run utils/setup_kaldi.sh to check against Kaldi")
    os.environ["LIPCUE_KALDI"] = str(prefix)
    environment = os.environ | {"PATH": f"{prefix / 'bin'}:{os.environ['PATH']}"}

    def run(line, cwd):
        command = ["bash", "-e", "-o", "pipefail", "-c", line]
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture
def work(tmp_path, trained):
    """An empty directory, but for links to the trained system's data/ and exp/."""
    for name in ("data", "exp"):
        (tmp_path / name).symlink_to(trained / name)
    return tmp_path
