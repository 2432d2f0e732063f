import re
import subprocess
import sys

import pytest

from lipcue.cli._dispatch import load_tool, tool_files
from lipcue.cli._parser import parse
from lipcue.cli.training import train_mono
from lipcue.core.errors import LipcueError

TOOLS = list(tool_files())


def options_of(*words):
    return parse("train", train_mono, [*map(str, words), "data", "lang", "exp"]).settings


@pytest.mark.parametrize("name", TOOLS)
def test_every_tool_has_help(name, capsys):
    tool = load_tool(name)
    if hasattr(tool, "run_unparsed"):
        tool.run_unparsed(["--help"])
    else:
        with pytest.raises(SystemExit, match="0"):
            parse(name, tool, ["--help"])
    assert tool.__doc__.splitlines()[0] in capsys.readouterr().out


def test_every_step_names_a_tool(root):
    scripts = [*root.glob("steps/*.sh"), *root.glob("utils/*.sh")]
    wrappers = {s.stem.replace("_", "-"): s for s in scripts if 'tool.sh"' in s.read_text()}
    assert {"train-mono", "fix-data-dir"} <= wrappers.keys() <= set(TOOLS)
    for name, script in wrappers.items():
        for source in re.findall(r"lipcue/cli/\S+\.py", script.read_text()):
            assert str(tool_files()[name]).endswith(source)


def test_help_leads_with_a_few_tools_and_lists_each_once(lipcue):
    sections = lipcue("--help").stdout.split("\n\n")[2:]
    listed = [re.findall(r"^  (\S+)", section, re.MULTILINE) for section in sections]
    assert listed[0] == ["transcribe", "live", "enrol", "annotate", "new", "report", "compare"]
    assert sorted(name for names in listed for name in names) == sorted(TOOLS)


def test_the_list_of_tools_loads_no_numerical_library():
    script = "import sys, lipcue.cli; lipcue.cli.main(['--help']); sys.exit('numpy' in sys.modules)"
    assert "transcribe" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_configs_load_in_order_and_the_command_line_wins(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfpasses=3 # few\r\n\r\n--beam=50\r\ndeltas = '2'\r\n")
    (tmp_path / "b").write_text('Stream-Weights="lips=1, shape=0.5"\nbeam=60\n')
    options = options_of(
        "--passes=7",
        "--config",
        tmp_path / "a",
        "--config",
        tmp_path / "b",
        "--variance_floor",
        0.5,
    )
    assert [options[name] for name in ("passes", "beam", "deltas", "variance_floor")] == [
        7,
        60,
        2,
        0.5,
    ]
    assert options["stream_weights"] == {"lips": 1, "shape": 0.5}


def test_a_config_lists_all_its_faults(tmp_path):
    (tmp_path / "conf").write_text("pases=3\nbeam=wide\n")
    with pytest.raises(LipcueError, match=r"(?s)conf:1: no option 'pases'.*conf:2: 'wide' is not"):
        options_of("--config", tmp_path / "conf")


@pytest.mark.parametrize(
    "option", ["--passes=0", "--beam=nan", "--deltas=-1", "--stream-weights=1", "--pass=3"]
)
def test_bad_options_are_refused(option):
    with pytest.raises(SystemExit, match="2"):
        options_of(option)


def test_a_recipes_options_are_read_and_never_evaluated(root, tmp_path):
    (tmp_path / "run.sh").write_text(
        "title=plain # TEXT: a title\nsize=1 # N: a size\nplace= # PATH: a place\n"
        f'. "{root}/utils/parse_options.sh"\necho "$title|$size|$place"\n'
    )
    (tmp_path / "conf").write_bytes(
        b'\xef\xbb\xbf# note\r\nsize = 2\r\ntitle="$(touch ran) #1" # why'
    )

    def recipe(*words):
        command = ["bash", "run.sh", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    done = recipe("--size=3", "--config", "conf", "--place", "a b")
    assert done.stdout == f"$(touch ran) #1|3|{tmp_path}/a b\n"
    assert "a size (default: 1)" in recipe("--help").stdout
    assert "whole number" in recipe("--size", "x[$(touch ran)]").stderr
    assert "no option named PATH" in recipe("--PATH", "x").stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["name", "value", "where", "pattern", "line", "number", "option"])
def test_a_recipes_option_may_have_any_plain_name(root, tmp_path, name):
    (tmp_path / "run.sh").write_text(
        f'{name}=old # TEXT: a word\n. "{root}/utils/parse_options.sh"\noptions_in_use\n'
    )
    (tmp_path / "conf").write_text(f"{name}=new\n")
    for words in ([f"--{name}", "new"], ["--config", "conf"]):
        printed = subprocess.check_output(["bash", "run.sh", *words], cwd=tmp_path, text=True)
        assert printed == f"run.sh --{name} new"
