#!/usr/bin/env bash
# Decode a data directory, and score it if it has transcripts.
# See --help. The code is in lipcue/cli/decoding/decode.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
