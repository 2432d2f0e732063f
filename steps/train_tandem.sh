#!/usr/bin/env bash
# Train a frame classifier for each stream. steps/transform.sh then makes tandem features.
# See --help. The code is in lipcue/cli/features/train_tandem.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
