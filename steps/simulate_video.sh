#!/usr/bin/env bash
# Simulate a corpus in the paper's form.
# See --help. The code is in lipcue/cli/data/simulate_video.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
