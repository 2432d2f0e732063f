"""Run a command, or an array of them, on this machine: Kaldi's $cmd contract.

The range's name is replaced in LOG and COMMAND. Jobs share the cores. Options meant for a
cluster, such as --mem, are ignored.
"""

from lipcue.jobs.contract import USAGE, Request
from lipcue.jobs.local import run_locally


def run_unparsed(arguments: list[str]) -> None:
    if arguments in (["-h"], ["--help"]):
        print(f"usage: run_local.sh {USAGE}\n\n{__doc__}")
    else:
        run_locally(Request.parse(arguments))
