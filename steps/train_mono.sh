#!/usr/bin/env bash
# Train multi-stream monophone HMMs from a flat start.
# See --help. The code is in lipcue/cli/training/train_mono.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
