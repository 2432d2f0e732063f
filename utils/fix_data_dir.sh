#!/usr/bin/env bash
# Sort a data directory and keep the utterances that all its tables have, after a backup.
# See --help. The code is in lipcue/cli/data/fix_data_dir.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
