import pytest

from lipcue.core.errors import LipcueError
from lipcue.jobs.slurm_conf import SlurmConf

CONF = """\
# A site's rules
command sbatch --export=PATH  --comment 'two words'
option mem=* --mem-per-cpu $0
option mem=0          # nothing
option num_threads=* --cpus-per-task $0
default gpu=0
option gpu=0 -p cpu
option gpu=* -p gpu --gres=gpu:$0
option max_jobs_run=*
"""
START = ["sbatch", "--export=PATH", "--comment", "two words"]


def read(tmp_path, text, **how):
    (tmp_path / "slurm.conf").write_text(text, **how)
    return SlurmConf.read(tmp_path / "slurm.conf")


@pytest.mark.parametrize(
    ("options", "added"),
    [
        ({}, ["-p", "cpu"]),
        ({"mem": "0", "max_jobs_run": "3"}, ["-p", "cpu"]),
        ({"gpu": "2"}, ["-p", "gpu", "--gres=gpu:2"]),
        ({"mem": "2G; rm x"}, ["-p", "cpu", "--mem-per-cpu", "2G; rm x"]),
    ],
)
def test_an_exact_rule_beats_the_wildcard_and_values_stay_text(tmp_path, options, added):
    assert read(tmp_path, CONF).sbatch(options) == START + added


def test_a_file_saved_on_windows_reads_alike(tmp_path):
    assert read(tmp_path, CONF, encoding="utf-8-sig", newline="\r\n") == read(tmp_path, CONF)


def test_an_option_without_a_rule_is_refused(tmp_path):
    with pytest.raises(LipcueError, match="no rule for --memory 2G"):
        read(tmp_path, CONF).sbatch({"memory": "2G"})


def test_every_bad_line_is_named(tmp_path):
    with pytest.raises(LipcueError, match=r"(?s)conf:1: .*conf:2: .*no command"):
        read(tmp_path, "option mem\ndefault a='b\n")


def test_a_recipe_falls_back_on_the_toolkits_file_which_names_no_partition(
    tmp_path, root, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIPCUE_ROOT", str(root))
    assert SlurmConf.find(None).sbatch({}) == ["sbatch", "--ntasks=1"]
    with pytest.raises(LipcueError, match="missing"):
        SlurmConf.find("conf/slurm.conf")
