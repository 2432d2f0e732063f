import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from lipcue.core.files import read_json, write_json
from lipcue.data.landmarks import write_landmarks
from lipcue.data.tables import read_table, read_text
from lipcue.simulate.cuer import Cuer, as_tracked, perform

CLEAN = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("LIPCUE", "PYTHON", "VIRTUAL_ENV", "GIT_"))
} | {"PATH": os.defpath}


def run(*command, **options):
    return subprocess.run(command, check=True, env=CLEAN, stdout=subprocess.PIPE, **options).stdout


def files_of(recipe):
    paths = [path for path in recipe.rglob("*") if path.is_file()]
    return {str(path.relative_to(recipe)): os.access(path, os.X_OK) for path in paths}


def test_a_new_recipe_has_every_step_and_finds_its_environment(lipcue, root, tmp_path):
    recipe = tmp_path / "l'été $(x)"
    lipcue("new", recipe)
    files = files_of(recipe)
    for script in [*root.glob("steps/*"), *root.glob("utils/*")]:
        assert files[str(script.relative_to(root))] == os.access(script, os.X_OK)
    assert {"cmd.sh", "conf/slurm.conf", "local/RESULTS.in"} < files.keys()
    assert not any(path.is_symlink() for path in recipe.rglob("*"))
    assert b"--corpus" in run(recipe / "run.sh", "--help")
    assert b"usage" in run(recipe / "steps/choose_best.sh", "--help")


def test_new_replaces_nothing(lipcue, tmp_path):
    (tmp_path / "run.sh").write_text("mine")
    assert "run.sh: already exists" in lipcue("new", tmp_path, fails=True).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("run.sh", "mine")]


def test_the_best_is_chosen_on_dev_whatever_test_says(lipcue, tmp_path):
    for system, scores in {"a": (70, 10), "b": (60, 90)}.items():
        for name, accuracy in zip(("dev", "test"), scores, strict=True):
            (folder := tmp_path / system / f"decode_{name}").mkdir(parents=True)
            write_json(folder / "score.json", {"N": 10, "acc": accuracy})
    lipcue("choose-best", "a", "b", "best", cwd=tmp_path)
    assert (tmp_path / "best/chosen").read_text() == "a\n"
    assert read_json(tmp_path / "best/decode_test/score.json")["acc"] == 10


@pytest.fixture
def source(root, tmp_path):
    """A repository of the working tree, so that building leaves the checkout alone."""
    copy = tmp_path / "source"
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=root)
    for name in map(os.fsdecode, filter(None, listed.split(b"\0"))):
        if os.path.lexists(root / name):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / name, copy / name, follow_symlinks=False)
    git = ["git", "-C", copy, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Copy"]):
        run(*git, *words)
    return copy


def install(environment, *what):
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    run(*pip, "install", "--quiet", "--no-compile", *what)
    return environment / "bin/lipcue"


def check_the_worked_plugin(command, recipe, package, steps):
    """First in the recipe's local/, with fresh processes for jobs; then as an installed package."""
    (recipe / "local/plugins").mkdir()
    shutil.copy(package / "example_parts.py", recipe / "local/plugins")
    (runner := recipe / "queue").write_text(
        '#!/bin/bash\nexec env -u LIPCUE_PLUGINS -C / lipcue run-local "$@"\n'
    )
    runner.chmod(0o755)
    set_up = ". ./path.sh; export train_cmd=./queue decode_cmd=./queue cuda_cmd=./queue\n"
    run("bash", "-ec", set_up + steps, cwd=recipe)
    assert read_json(recipe / "exp/mine/decode_dev/score.json")["acc"] > 45
    assert "mine" in re.findall(r"\w+", (recipe / "report.html").read_text("utf-8"))

    key, clip = min(read_table(recipe / "data/local/dev/landmarks.scp").items())
    transcribe = [command, "transcribe", recipe / "exp/mine", clip]
    alone = subprocess.run(transcribe, env=CLEAN, capture_output=True, text=True)
    assert (alone.returncode, "'bilstm'" in alone.stderr) == (1, True)
    pip = [sys.executable, "-m", "pip", "--python", command.with_name("python")]
    run(*pip, "install", "--quiet", package)
    decoded = read_text(recipe / "exp/mine/decode_dev/hyp.txt")[key]
    assert run(*transcribe).decode().split()[1:] == decoded


@pytest.mark.slow
def test_the_wheel_and_a_git_url_both_give_a_recipe_that_runs(lipcue, source, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source)  # via sdist
    [wheel] = tmp_path.glob("*.whl")
    assert "lipcue/recipe/steps/decode.sh" in zipfile.ZipFile(wheel).namelist()
    whole, bare = tmp_path / "wheel env", tmp_path / "git env"
    commands = {
        "from wheel": install(whole, "--constraint", source / "requirements.txt", wheel),
        "from git": install(bare, "--no-deps", f"git+{source.as_uri()}"),
    }
    shutil.copytree(source / "egs/plugin", tmp_path / "package")
    [steps] = re.findall(r"```bash\n(.*?)```", (source / "docs/plugins.md").read_text(), re.DOTALL)
    shutil.rmtree(source)
    lipcue("new", tmp_path / "from checkout")
    # Installing torch twice would prove nothing more: the second borrows the dependencies.
    [theirs], [own] = (environment.glob("lib/*/site-packages") for environment in (whole, bare))
    (own / "dependencies.pth").write_text(str(theirs))
    for name, command in commands.items():
        run(command, "new", name, cwd=tmp_path)
        assert files_of(tmp_path / name) == files_of(tmp_path / "from checkout")
        assert str(command.parents[1]) in (tmp_path / name / "path.sh").read_text()

    run("./run.sh", cwd=tmp_path / "from wheel")
    assert read_json(tmp_path / "from wheel/exp/best/decode_test/score.json")["acc"] > 55
    assert "Simulated" in (tmp_path / "from wheel/RESULTS.md").read_text("utf-8")
    assert "<h2" in (tmp_path / "from wheel/report.html").read_text("utf-8")

    check_the_worked_plugin(
        commands["from wheel"], tmp_path / "from wheel", tmp_path / "package", steps
    )

    shutil.rmtree(theirs / "lipcue")
    run("./run.sh", "--stop-stage", "2", cwd=tmp_path / "from git")
    assert re.match(r"lips \d", (tmp_path / "from git/data/train/streams").read_text())


@pytest.mark.slow
def test_the_sound_of_a_corpus_videos_gives_the_hands_true_leads(lipcue, tmp_path):
    cuer, corpus = Cuer(position_lead=200, shape_lead=100), tmp_path / "filmed/video"
    leads = ("--position-lead", 200, "--shape-lead", 100)
    lipcue("simulate-video", "--sentences", 40, "--width", 160, *leads, corpus.parent)
    for number, video in enumerate(sorted(corpus.iterdir())):  # MediaPipe sees no drawn face
        performance = perform(cuer, number)
        write_landmarks(video.with_suffix(".csv"), [as_tracked(performance, cuer, number)])
        video.with_suffix(".txt").write_text(" ".join(performance.text), "utf-8")
    lipcue("new", recipe := tmp_path / "recipe")
    run(recipe / "run.sh", "--corpus", corpus, "--stop-stage", "3")
    curves = read_json(recipe / "exp/shifts/shifts.json")
    assert [curves[s]["peak"] for s in ("position", "shape")] == pytest.approx([200, 100], abs=40)


@pytest.mark.slow
def test_a_lipreading_recipe_reads_a_folder_of_talking_faces(lipcue, corpora, tmp_path):
    (corpus := tmp_path / "faces").mkdir()
    for clip in sorted(corpora.glob("grid/s1/l*.mp4"))[::4]:
        (corpus / clip.name).symlink_to(clip)
        labels = (corpora / f"grid/alignments/s1/{clip.stem}.align").read_text().split()[2::3]
        (corpus / f"{clip.stem}.txt").write_text(" ".join(labels))
    lipcue("new", "--kind", "lipreading", recipe := tmp_path / "recipe")
    run(recipe / "run.sh", "--corpus", corpus, "--language", "en", "--network", "false")
    page = (recipe / "RESULTS.md").read_text()
    assert ("came from the sound" in page, "HMM/Jordan" in page) == (True, True)
    assert read_json(recipe / "exp/best/decode_test/score.json")["acc"] > 40
    key, clip = min(read_table(recipe / "data/local/test/video.scp").items())
    printed = lipcue("transcribe", "--misfit", "keep", recipe / "exp/best", clip).stdout
    assert printed.split()[1:] == read_text(recipe / "exp/best/decode_test/hyp.txt")[key]
