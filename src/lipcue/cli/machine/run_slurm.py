"""Run a command, or an array of them, on Slurm: Kaldi's $cmd contract.

The range's name is replaced in LOG and COMMAND. conf/slurm.conf, or the file that --config names,
turns options such as --mem 2G, --num-threads 4 and --gpu 1 into sbatch's.
"""

from lipcue.jobs.contract import USAGE, Request
from lipcue.jobs.slurm import run_on_slurm


def run_unparsed(arguments: list[str]) -> None:
    if arguments in (["-h"], ["--help"]):
        print(f"usage: run_slurm.sh {USAGE}\n\n{__doc__}")
    else:
        run_on_slurm(Request.parse(arguments))
