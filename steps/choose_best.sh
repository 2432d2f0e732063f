#!/usr/bin/env bash
# Copy the system with the highest accuracy on dev, with its graph, tuning and decodes.
# See --help. The code is in lipcue/cli/results/choose_best.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
