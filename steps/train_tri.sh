#!/usr/bin/env bash
# Train multi-stream triphone HMMs, tied by a decision tree.
# See --help. The code is in lipcue/cli/training/train_tri.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
