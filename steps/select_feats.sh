#!/usr/bin/env bash
# Keep some streams, interpolate them to another frame rate, or subtract their means.
# See --help. The code is in lipcue/cli/features/select_feats.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
