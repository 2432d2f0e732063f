#!/usr/bin/env bash
# Run a command, or an array of them, on Slurm: Kaldi's $cmd contract.
# See --help. The code is in lipcue/cli/machine/run_slurm.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
