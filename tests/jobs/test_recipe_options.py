"""Which options a run of a recipe keeps from the previous run in its work directory."""

import shutil
import subprocess

import pytest

RECIPE = """#!/usr/bin/env bash
corpus=    # PATH: recordings
shift=auto # TEXT: leads
. "$(dirname "$0")/utils/recipe.sh"
printf '%s\\0' "${corpus##*/}" "$shift" "$sets" "$LIPCUE_RUN"
"""


@pytest.fixture
def run_recipe(root, tmp_path):
    """Return a function that runs a recipe with no steps, and returns the values that it used."""
    (tmp_path / "utils").mkdir()
    for name in ("recipe.sh", "parse_options.sh"):
        shutil.copy(root / "utils" / name, tmp_path / "utils")
    for name, text in {"run.sh": RECIPE, "utils/setup.sh": "", "path.sh": "", "cmd.sh": ""}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    def run(*options):
        command = [f"{tmp_path.name}/run.sh", *options]
        output = subprocess.check_output(command, cwd=tmp_path.parent, text=True)
        return output.split("\0")[:-1]

    return run


def test_variant_inherits_then_remembers_and_the_command_line_wins(run_recipe):
    run_recipe("--corpus", "mine", "--shift", "1", "--sets", "dev")
    assert run_recipe("--run-name", "paper", "--shift", "2") == [
        *("mine", "2", "dev test", "run.sh --corpus .../mine --shift 2 --run-name paper")
    ]
    assert run_recipe("--run-name", "paper")[:2] == ["mine", "2"]
    assert run_recipe("--run-name", "paper", "--corpus", "other")[:2] == ["other", "2"]
    assert run_recipe("--run-name", "second")[:2] == ["mine", "1"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--stage", "3"], ["mine", "1"]),
        (["--stage", "3", "--corpus", "mine"], ["mine", "1"]),
        ([], ["mine", "1"]),
        (["--corpus", "mine"], ["mine", "auto"]),
        (["--corpus", ""], ["", "auto"]),
    ],
)
def test_main_run_keeps_options_unless_it_starts_again_with_a_corpus(run_recipe, options, expected):
    run_recipe("--corpus", "mine", "--shift", "1")
    assert run_recipe(*options)[:2] == expected


def test_run_without_any_corpus_returns_to_the_defaults(run_recipe):
    run_recipe("--shift", "1")
    assert run_recipe()[1] == "auto"


def test_saved_values_stay_text_and_config_files_count(run_recipe, tmp_path):
    name = 'l\'été "$(echo x)" #=\nend'
    (tmp_path / "options").write_text("shift=a=1,b=2\n")
    run_recipe("--corpus", name, "--config", tmp_path / "options")
    assert run_recipe("--run-name", "variant")[:2] == [name, "a=1,b=2"]


def test_edited_default_applies_to_an_option_that_was_never_given(run_recipe, tmp_path):
    run_recipe("--corpus", "mine")
    (tmp_path / "run.sh").write_text(RECIPE.replace("=auto", "=5"))
    assert run_recipe("--stage", "1")[1] == "5"
