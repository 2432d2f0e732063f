#!/usr/bin/env bash
# Train a network over mouth pictures to score the tied states of MODEL, at the times in ALI.
# See --help. The code is in lipcue/cli/training/train_mouth_net.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
