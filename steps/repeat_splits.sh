#!/usr/bin/env bash
# Run an experiment on several random splits, one job each, and average its test scores.
# See --help. The code is in lipcue/cli/results/repeat_splits.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
