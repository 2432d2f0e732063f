"""Compile the inner loops now, so that no job has to. It is needed once."""

from lipcue.hmm.warm_up import warm_up


def run() -> None:
    warm_up()
