#!/usr/bin/env bash
# Split a data directory by utterance into SPLIT/1 to SPLIT/N, for jobs of your own.
# See --help. The code is in lipcue/cli/data/split_data.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
