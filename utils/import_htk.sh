#!/usr/bin/env bash
# Make a data directory from HTK parameter files and an MLF.
# See --help. The code is in lipcue/cli/exchange/import_htk.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
