#!/usr/bin/env bash
# Make MFCCs, to find phone times: from wav.scp, or else from the sound of video.scp.
# See --help. The code is in lipcue/cli/features/make_mfcc.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
