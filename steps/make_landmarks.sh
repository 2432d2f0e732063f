#!/usr/bin/env bash
# Track the face and the cueing hand in the recordings of video.scp, and write landmarks.scp.
# See --help. The code is in lipcue/cli/features/make_landmarks.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
