"""The `lipcue` command. Each module in a package here is a tool; `run` declares its options."""

import os
import sys

from lipcue.jobs.rerun import confirm, current_record


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # A step's output comes last. Asking now spares a finished recipe every import.
    command = [os.getcwd(), *arguments]
    record = current_record(command[-1], lambda record: record.command == command)
    if record:
        confirm(record, command)
        tool = arguments[0].replace("_", "-")
        print(f"lipcue {tool}: {arguments[-1]} is up to date", file=sys.stderr)
        return 0
    # We run our own threads; BLAS's would compete with them, and round by their number.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # A thread of torch's that spins while it waits keeps its partner off a shared machine's cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    from lipcue.cli._dispatch import dispatch

    return dispatch(arguments)


def run_script() -> None:
    """Gives a script's own `run` the options, errors and stage of a tool. For a recipe's local/."""
    from lipcue.cli._dispatch import run_tool

    sys.exit(run_tool(os.path.basename(sys.argv[0]), lambda: sys.modules["__main__"], sys.argv))
