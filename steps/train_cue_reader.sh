#!/usr/bin/env bash
# Train the networks that `lipcue annotate` reads cues with, from landmarks and phone labels.
# See --help. The code is in lipcue/cli/cues/train_cue_reader.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
