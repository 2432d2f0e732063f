#!/usr/bin/env bash
# Join data directories. Only the tables that all of them have are kept.
# See --help. The code is in lipcue/cli/data/combine_data.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/tool.sh"
