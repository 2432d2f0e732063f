#!/usr/bin/env bash
# Score a small corpus in folds, each read by MODEL once it is adapted on the others.
# See --help. The code is in lipcue/cli/training/cross_validate.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
