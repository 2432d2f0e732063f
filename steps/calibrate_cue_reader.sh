#!/usr/bin/env bash
# Fit a cue reader's confidence to the probability that a cue is right, and keep its networks.
# See --help. The code is in lipcue/cli/cues/calibrate_cue_reader.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
