#!/usr/bin/env bash
# Delay each hand stream by the time that it leads the lips: O(t - shift).
# See --help. The code is in lipcue/cli/features/resync.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
