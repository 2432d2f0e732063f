#!/usr/bin/env bash
# Apply a fitted transform, such as PCA, LDA, tandem networks or measured leads.
# See --help. The code is in lipcue/cli/features/transform.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
