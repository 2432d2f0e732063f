#!/usr/bin/env bash
# Make features with a front end of your own. Its fields are further options.
# See --help. The code is in lipcue/cli/features/extract_feats.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
