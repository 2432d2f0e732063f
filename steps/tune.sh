#!/usr/bin/env bash
# Tune the LM weight, insertion penalty and stream weights for accuracy on a dev set.
# See --help. The code is in lipcue/cli/decoding/tune.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
