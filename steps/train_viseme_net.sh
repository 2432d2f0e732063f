#!/usr/bin/env bash
# Train a TDNN or a Jordan network to give each frame the viseme (or phone) that ALI has there.
# See --help. The code is in lipcue/cli/visemes/train_viseme_net.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
