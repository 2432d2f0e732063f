#!/usr/bin/env bash
# Fit principal components to each stream. Apply them with steps/transform.sh.
# See --help. The code is in lipcue/cli/features/train_pca.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
