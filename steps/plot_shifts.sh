#!/usr/bin/env bash
# Plot the paper's Fig. 4: a Gaussian classifier's score against the hand's assumed lead.
# See --help. The code is in lipcue/cli/results/plot_shifts.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
