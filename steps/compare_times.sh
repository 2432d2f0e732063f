#!/usr/bin/env bash
# Measure how near an alignment's word boundaries are to known ones, and write boundaries.json.
# See --help. The code is in lipcue/cli/results/compare_times.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
