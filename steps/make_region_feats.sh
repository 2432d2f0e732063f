#!/usr/bin/env bash
# Make the paper's streams from video.scp: lip and hand pictures, and the hand's position.
# See --help. The code is in lipcue/cli/features/make_region_feats.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
