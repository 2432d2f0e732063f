#!/usr/bin/env bash
# List every fault in a data directory, each with its file, line and remedy.
# See --help. The code is in lipcue/cli/data/validate_data_dir.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
