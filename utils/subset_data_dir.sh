#!/usr/bin/env bash
# Copy some of a data directory's utterances. The copy points to the same archives.
# See --help. The code is in lipcue/cli/data/subset_data_dir.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
