import os
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session", autouse=True)
def own_environment():
    """Recipes and steps use the Python that runs the tests."""
    os.environ["LIPCUE_ENV"] = sys.prefix


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def lipcue():
    """Runs a tool in its own process, as a user does. With `fails=True`, expects a clean error."""

    def run(*arguments, fails=False, **options):
        command = [sys.executable, "-m", "lipcue", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode != 0) == fails, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("LIPCUE_CORPORA"):
        pytest.skip("set LIPCUE_CORPORA to a directory of the corpora; docs/install.md lists them")
    return Path(os.environ["LIPCUE_CORPORA"]).absolute()


@pytest.fixture(scope="session")
def trained(tmp_path_factory, lipcue):
    """A work directory with a small system trained on the simulated cuer. Treat it as read-only.

    corpus/{landmarks,train,dev,test,phones.ctm}, data/{lang,SET_points,SET,SET_resync}, and
    exp/{pca,mono,mono_ali,tri}, with tri/graph and tri/decode_test.
    """
    base = tmp_path_factory.getbasetemp()
    work = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "trained"
    steps = [
        "simulate-landmarks --train 60 --dev 5 --test 8 corpus",
        "prepare-lang corpus/dict data/lang",
    ]
    for name in ("train", "dev", "test"):
        steps.append(f"make-cue-feats corpus/{name} data/{name}_points")
        if name == "train":
            steps.append(
                "train-pca --dimensions lips=4,shape=8,position=4 data/train_points exp/pca"
            )
        steps.append(f"transform exp/pca data/{name}_points data/{name}")
        steps.append(f"resync data/{name} data/{name}_resync")
    steps += [
        "train-mono --gaussians 400 data/train_resync data/lang exp/mono",
        "align data/train_resync data/lang exp/mono exp/mono_ali",
        "train-tri 300 800 data/train_resync data/lang exp/mono_ali exp/tri",
        "mkgraph data/lang exp/tri exp/tri/graph",
        "decode exp/tri/graph data/test_resync exp/tri/decode_test",
    ]
    with FileLock(work.with_suffix(".lock")):
        work.mkdir(exist_ok=True)
        for step in steps:
            lipcue(*step.split(), cwd=work)
    return work
