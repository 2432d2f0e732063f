import subprocess

import pytest

from lipcue.core.files import read_json
from lipcue.data.tables import read_table, read_text


@pytest.mark.slow
def test_the_papers_systems_on_real_cueing(corpora, root, lipcue, tmp_path):
    """Dev only: no test run should teach us anything about the test set."""
    recipe = [
        root / "egs/csf22/run.sh",
        "--corpus",
        corpora,
        "--work-dir",
        "my work",
        "--sets",
        "dev",
    ]
    subprocess.run([*recipe, "--stop-stage", "2"], cwd=tmp_path, check=True)
    work = tmp_path / "my work"

    def accuracy(system):
        return read_json(work / f"exp/{system}/decode_dev/score.json")["acc"]

    assert accuracy("tri_resync") > 71
    assert accuracy("mono_resync") > accuracy("mono_raw")
    assert "`tri_resync`" in (work / "RESULTS.md").read_text()
    assert "cut off" in read_table(work / "data/train/skipped")["ssirt0523"]
    sentences = {
        name: set(map(tuple, read_text(work / "data" / name).values()))
        for name in ("train/text", "local/lm_text", "dev/text", "test/text")
    }
    held_out = sentences["dev/text"] | sentences["test/text"]
    assert not held_out & (sentences["train/text"] | sentences["local/lm_text"])

    files = read_table(work / "data/dev/landmarks.scp").values()
    printed = lipcue("transcribe", work / "exp/tri_resync", *files).stdout
    assert (
        printed.replace("_coordinates", "")
        == (work / "exp/tri_resync/decode_dev/hyp.txt").read_text()
    )

    again = subprocess.run(
        [*recipe, "--stop-stage", "2"], cwd=tmp_path, check=True, capture_output=True, text=True
    )
    steps = [line for line in again.stderr.splitlines() if line and not line.startswith("==")]
    assert steps
    assert all(line.endswith("is up to date") for line in steps)


@pytest.mark.requires_program("git")
def test_a_corpus_is_fetched_at_its_pinned_commit(root, tmp_path):
    def git(*words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        return subprocess.check_output(["git", *identity, *words], cwd=tmp_path, text=True).strip()

    git("init", "-q")
    git("config", "uploadpack.allowAnySHA1InWant", "true")
    commits = []
    for content in ("pinned", "later"):
        for folder in ("wanted", "other"):
            (tmp_path / folder).mkdir(exist_ok=True)
            (tmp_path / folder / "file").write_text(content)
        git("add", ".")
        git("commit", "-qm", content)
        commits.append(git("rev-parse", "HEAD"))
    copy = tmp_path / "a copy"
    subprocess.run(
        [root / "utils/fetch_corpus.sh", tmp_path.as_uri(), commits[0], copy, "wanted"], check=True
    )
    assert (copy / "wanted/file").read_text() == "pinned"
    assert not (copy / "other").exists()
