#!/usr/bin/env bash
# Train sequence networks by CTC, on any number of streams. They need no resynchronisation.
# See --help. The code is in lipcue/cli/training/train_nnet.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
