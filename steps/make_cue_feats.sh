#!/usr/bin/env bash
# Make the lips, shape and position streams from the files in landmarks.scp.
# See --help. The code is in lipcue/cli/features/make_cue_feats.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
