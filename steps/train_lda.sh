#!/usr/bin/env bash
# Fit splicing, LDA and MLLT to each stream. Apply them with steps/transform.sh.
# See --help. The code is in lipcue/cli/features/train_lda.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
