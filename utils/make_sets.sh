#!/usr/bin/env bash
# Divide a data directory at random into SETS/train, SETS/dev and SETS/test.
# See --help. The code is in lipcue/cli/data/make_sets.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
