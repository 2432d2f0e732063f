#!/usr/bin/env bash
# Make a transform that keeps the low frequencies of picture streams, in place of PCA.
# See --help. The code is in lipcue/cli/features/train_dct.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
