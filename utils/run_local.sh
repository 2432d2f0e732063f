#!/usr/bin/env bash
# Run a command, or an array of them, on this machine: Kaldi's $cmd contract.
# See --help. The code is in lipcue/cli/machine/run_local.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
