#!/usr/bin/env bash
# Fit a transform of your own, for steps/transform.sh to apply. Its fields are further options.
# See --help. The code is in lipcue/cli/features/train_transform.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
