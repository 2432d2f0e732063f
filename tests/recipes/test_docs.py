"""The commands in the docs. Those in `sh` blocks are run. Those in other blocks need a
corpus or a cluster, and are checked against the parser.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lipcue.cli._dispatch import load_tool
from lipcue.cli._parser import parse
from lipcue.core.files import read_json

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("egs/*/*.md"))]
NO_PARSER = {"setup", "setup_kaldi", "run_slurm", "run_local"}


def blocks(page, language=r"\w*"):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [code for kind, code in found if re.fullmatch(language, kind)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_commands_and_links_are_real(page):
    for line in "".join(blocks(page, "sh|text|")).replace("\\\n", "").splitlines():
        if found := re.match(
            r"\s*(?:(?:steps|utils)/(\w+)\.sh|lipcue ([\w-]+)(?![\w:-]))(.*)", line
        ):
            name = (found[1] or found[2]).replace("-", "_")
            if name not in NO_PARSER:
                tool = load_tool(name.replace("_", "-"))
                parse(name, tool, shlex.split(found[3], comments=True))
        elif found := re.match(r"((?:egs/\w+|\.)/run\.sh)([^#]*)", line):
            known = subprocess.check_output([ROOT / found[1], "--help"], text=True).split()
            assert set(re.findall(r"--[\w-]+", found[2])) <= set(known)
    for target in re.findall(r"\]\(((?!http)[^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_every_step_is_listed():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs/stages.md").read_text()))
    scripts = [*ROOT.glob("steps/*.sh"), *ROOT.glob("utils/*.sh")]
    assert {script.stem for script in scripts if script.read_text().startswith("#!")} <= listed


@pytest.fixture
def checkout(tmp_path):
    """A stand-in for a clone."""
    for name in ("steps", "utils", "path.sh", "cmd.sh", "conf", "local"):
        (tmp_path / name).symlink_to(ROOT / name)
    shutil.copy(ROOT / "run.sh", tmp_path)
    return tmp_path


def follow(page, folder):
    script = "".join([". ./path.sh\n", *blocks(ROOT / page, "sh")])
    command = ["bash", "-euo", "pipefail", "-c", script]
    return subprocess.check_output(command, cwd=folder, text=True)


@pytest.mark.slow
def test_the_readme(checkout):
    printed = follow("README.md", checkout).split()
    [python] = blocks(ROOT / "README.md", "python")
    timed = subprocess.check_output([sys.executable, "-c", python], cwd=checkout, text=True)
    assert [line.split()[0] for line in timed.splitlines()] == printed[1:] != []
    raw, resynchronised = (
        read_json(checkout / f"exp/{system}/decode_test/score.json")["acc"]
        for system in ("tri_tandem_raw", "tri_tandem")
    )
    assert resynchronised > max(raw, 80)
    assert "simulated" in (checkout / "RESULTS.md").read_text()
    assert (checkout / "report.html").exists()


@pytest.mark.slow
def test_a_system_step_by_step(checkout):
    assert "-->" in follow("docs/stages.md", checkout)
    assert read_json(checkout / "exp/other/decode_test/score.json")["acc"] > 70


@pytest.mark.slow
def test_a_new_recipe(checkout):
    assert "\ncuer1-00000 " in follow("docs/own-corpus.md", checkout)
    assert (checkout / "mine/report.html").exists()


@pytest.mark.slow
def test_the_networks(checkout, trained):
    for folder in ("data", "exp"):
        (checkout / folder).mkdir()
    for name in ("train", "train_points", "dev_points", "lang"):
        (checkout / "data" / name).symlink_to(trained / "data" / name)
    (checkout / "exp/tri_resync_ali").symlink_to(trained / "exp/mono_ali")
    follow("docs/networks.md", checkout)
    assert (checkout / "data/train_tandem/feats.scp").exists()
    assert (checkout / "exp/nnet/graph/tuning/search.json").exists()
