#!/usr/bin/env bash
# Make the streams for lipreading from video.scp: a mouth picture, and the lips' geometry.
# See --help. The code is in lipcue/cli/features/make_mouth_feats.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
