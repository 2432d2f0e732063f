#!/usr/bin/env bash
# Make a data directory from one cuer's recordings and an MLF of their phones.
# See --help. The code is in lipcue/cli/data/import_recordings.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
