"""A score is shown only while everything behind it stands, wherever its recipe now lies."""

import os
import shutil
import subprocess
from pathlib import Path

import kaldiio
import pytest
from filelock import FileLock
from filming import film

import lipcue as package
from lipcue.core.files import read_json
from lipcue.data.tables import read_table

RECIPE = """#!/usr/bin/env bash
corpus=         # PATH: recordings
lead=shape=60   # TEXT: the shift
. "$(dirname "$0")/utils/recipe.sh"
at_stage 0 data && utils/import_corpus.sh --config conf/corpus.conf "$corpus" "$data/local"
if at_stage 1 features; then
  utils/prepare_lang.sh "$data/local/dict" "$data/lang"
  for set in train dev test; do
    steps/make_cue_feats.sh --nj 1 "$data/local/$set" "$data/${set}_points"
    steps/resync.sh --nj 1 --shift "$lead" "$data/${set}_points" "$data/$set"
  done
fi
if at_stage 2 model; then
  steps/train_mono.sh --config "$conf/hmm.conf" "$data/train" "$data/lang" "$exp/mono_raw"
  steps/mkgraph.sh "$data/lang" "$exp/mono_raw" "$exp/mono_raw/graph"
  for set in $sets; do
    steps/decode.sh --nj 1 "$exp/mono_raw/graph" "$data/$set" "$exp/mono_raw/decode_$set"
  done
  steps/choose_best.sh "$exp/mono_raw" "$exp/best"
fi
write_results
write_report
"""
COMPARE = ("compare", "exp/mono_raw/decode_test", "exp/best/decode_test")


def run(project, *options, fails=False, **environment):
    command = ["mine/run.sh", "--corpus", "corpus", *map(str, options)]
    done = subprocess.run(
        command, cwd=project, env=os.environ | environment, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr
    assert bool(done.returncode) == fails, done.stderr
    return done.stderr


def stamps(project):
    files = [*project.glob("mine/exp/**/*.safetensors"), *project.glob("mine/data/*/*.ark")]
    return {file: file.stat().st_mtime_ns for file in files}


def shown(project):
    """The sets whose scores of mono_raw each page shows. The two must agree."""
    page, report = ((project / "mine" / n).read_text() for n in ("RESULTS.md", "report.html"))
    row = next((line for line in page.splitlines() if line.startswith("| `mono_raw`")), "| | | | |")
    dev, test = (cell.strip() for cell in row.split("|")[3:5])
    names = ["dev"] * bool(dev) + ["test"] * bool(test)
    assert names == [name for name in ("dev", "test") if f"<h3>{name}</h3>" in report]
    assert ("Out of date" in page) == ("Out of date" in report) == (len(names) < 2)
    return names


@pytest.fixture(scope="session")
def original(tmp_path_factory, lipcue):
    base = tmp_path_factory.getbasetemp()
    project = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "project"
    with FileLock(project.with_suffix(".lock")):
        if not project.exists():
            for number in range(8):
                film(project / f"corpus/split1/log/s{number}.csv", number)
            lipcue("new", project / "mine")
            (project / "mine/run.sh").write_text(RECIPE)
            (project / "mine/conf/hmm.conf").write_text("passes=2\n")
            run(project)
    return project


@pytest.fixture
def project(original, tmp_path):
    """A copy whose files all have new times, as after `cp -r`."""
    return shutil.copytree(original, tmp_path / "a copy", copy_function=shutil.copy)


@pytest.mark.slow
def test_a_copy_is_current_and_comes_to_name_its_own_files(project, original, lipcue):
    before = stamps(project)
    assert "--lead shape=60" in lipcue(*COMPARE, cwd=project / "mine").stdout
    told = run(project)
    assert "changed since" not in told
    assert stamps(project) == before
    assert shown(project) == ["dev", "test"]
    for scp in project.glob("mine/data/**/*.scp"):
        assert str(original) not in scp.read_text()
    assert len(dict(kaldiio.load_scp(str(project / "mine/data/dev/feats.scp")))) == 1
    again = shutil.copytree(project, project.with_name("again"), copy_function=shutil.copy)
    before = stamps(again)
    run(again)
    assert stamps(again) == before


@pytest.mark.slow
def test_a_moved_recipe_goes_on_from_a_later_stage(project):
    run(project)
    moved = project.rename(project.with_name("moved"))
    (moved / "mine/conf/hmm.conf").write_text("passes=3\n")
    run(moved, "--stage", 2)
    assert len(read_json(moved / "mine/exp/mono_raw/curve.json")) == 3
    assert shown(moved) == ["dev", "test"]


@pytest.mark.slow
def test_a_variant_stands_beside_the_main_run_and_remakes_only_what_differs(project, lipcue):
    run(project)
    before, variant = stamps(project), project / "mine/variants/longer"
    run(project, "--run-name", "longer", "--stop-stage", 0)
    (variant / "conf/hmm.conf").write_text("passes=3\n")
    told = run(project, "--run-name", "longer")
    assert "train_points is up to date" in told
    assert (stamps(project), shown(project)) == (before, ["dev", "test"])
    curves = (read_json(each / "exp/mono_raw/curve.json") for each in (project / "mine", variant))
    assert list(map(len, curves)) == [2, 3]
    assert "mono_raw" in (variant / "RESULTS.md").read_text()
    decodes = "exp/best/decode_test", "variants/longer/exp/best/decode_test"
    assert "longer" in lipcue("compare", *decodes, cwd=project / "mine").stdout
    assert "--run-name takes" in run(project, "--run-name", "../elsewhere", fails=True)


def edit_keeping_size_and_time(path):
    status = path.stat()
    path.write_text(path.read_text().replace("a m", "m a"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


EDITS = {
    "a transcript": lambda project: edit_keeping_size_and_time(
        project / "corpus/split1/log/s1.txt"
    ),
    "a recording removed": lambda project: (project / "corpus/split1/log/s2.csv").unlink(),
    "a recording added": lambda project: film(project / "corpus/split1/log/s9.csv", 9),
    "a conf file": lambda project: (project / "mine/conf/hmm.conf").write_text("passes=3\n"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_takes_the_scores_down_and_says_what_to_rerun(project, lipcue, edit):
    EDITS[edit](project)
    run(project, "--stage", 9)
    assert shown(project) == []
    stage = 2 if "conf" in edit else 0
    assert f"from stage {stage}" in (project / "mine/RESULTS.md").read_text()
    assert f"from stage {stage}" in lipcue(*COMPARE, cwd=project / "mine", fails=True).stderr
    told = lipcue("choose-best", "exp/mono_raw", "exp/other", cwd=project / "mine", fails=True)
    assert "out of date" in told.stderr


@pytest.mark.slow
def test_new_dev_scores_do_not_stand_beside_old_test_scores(project):
    run(project, "--lead", "shape=20", "--sets", "dev")
    assert shown(project) == ["dev"]
    assert not (project / "mine/exp/best/decode_test").exists()
    for page in ("RESULTS.md", "report.html", "exp/best/options"):
        assert "--lead shape=20" in (project / "mine" / page).read_text()
    run(project, "--lead", "shape=20")
    assert shown(project) == ["dev", "test"]
    assert (project / "mine/exp/best/decode_test/score.json").exists()


def test_stages_that_were_passed_over_keep_their_own_options(project):
    run(project, "--lead", "shape=20", "--stage", 2)
    page = (project / "mine/RESULTS.md").read_text()
    assert "--lead shape=20" in page
    assert "data/train " in page.partition("--lead shape=60")[2].splitlines()[1] + " "


def test_a_run_that_fails_still_takes_old_scores_down(project):
    (project / "corpus/split1/log/s1.txt").write_text("a m ii")
    run(project, fails=True)
    assert shown(project) == []


def test_an_edited_score_is_not_shown(project):
    (project / "mine/exp/mono_raw/decode_test/hyp.txt").write_text("")
    run(project, "--stage", 9)
    assert "test" not in shown(project)


@pytest.mark.slow
def test_an_edit_to_the_code_counts_only_for_the_steps_that_ran_it(project, tmp_path):
    source = shutil.copytree(Path(package.__file__).parent, tmp_path / "src/lipcue")
    edited, before = {"PYTHONPATH": str(source.parent)}, stamps(project)

    def append(name, text):
        (source / name).write_text((source / name).read_text() + text)

    append("report/page.html", "<p>My footer</p>")
    append("report/figures.py", "\nMINE = 1\n")
    run(project, **edited)
    assert "My footer" in (project / "mine/report.html").read_text()
    assert stamps(project) == before

    append("evaluate/summary.py", "\nMINE = 1\n")
    run(project, "--stage", 9, **edited)
    assert shown(project) == []
    told = run(project, **edited)
    assert "exp/mono_raw is up to date" in told
    assert "decode_dev is up to date" not in told


@pytest.mark.slow
def test_code_that_only_a_job_imports_counts_too(trained, root, lipcue, tmp_path):
    runner = tmp_path / "queue.sh"
    runner.write_text(f'#!/bin/bash\nexec "{root}/utils/run_local.sh" "$@"\n')
    runner.chmod(0o755)
    lipcue("subset-data-dir", "--count", 16, trained / "data/train", tmp_path / "few")
    options = ("--shift", "auto", "--lang", trained / "data/lang", "--cmd", runner)
    lipcue("resync", *options, tmp_path / "few", tmp_path / "out")
    record = read_json(tmp_path / "out/.lipcue/record.json")
    assert "cli/machine/job.py" in record["code"]
    assert "lang/classes.txt" in record["code"]
    assert not any(name.startswith("report/") for name in record["code"])


@pytest.mark.parametrize("left", ["", "<!-- Written by"])
def test_a_page_that_a_full_disk_cut_off_is_written_again(project, left):
    (project / "mine/RESULTS.md").write_text(left)
    run(project, "--stage", 9)
    assert shown(project) == ["dev", "test"]


def test_a_directory_copied_alone_does_not_take_its_new_neighbours_files(lipcue, trained, tmp_path):
    for name, source in (("a", "dev"), ("b", "test")):
        lipcue("resync", "--nj", 1, trained / "data" / source, tmp_path / name / "all")
    lipcue("subset-data-dir", tmp_path / "a/all", tmp_path / "a/part")
    shutil.copytree(tmp_path / "a/part", tmp_path / "b/part")
    lipcue("subset-data-dir", tmp_path / "b/part", tmp_path / "out")
    assert read_table(tmp_path / "out/feats.scp") == read_table(tmp_path / "a/all/feats.scp")


def test_what_comes_through_a_pipe_is_never_taken_for_current(trained, root, tmp_path):
    script = f'for a in a i; do {root}/steps/train_lm.sh <(echo "u $a") $0 $1; done'
    subprocess.run(["bash", "-c", script, trained / "data/lang", tmp_path], check=True)
    assert "<s> i" in (tmp_path / "lm.arpa").read_text()
