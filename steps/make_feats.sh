#!/usr/bin/env bash
# Make features from new recordings exactly as a model's training features were made.
# See --help. The code is in lipcue/cli/features/make_feats.py.
# shellcheck source=utils/tool.sh
. "$(dirname "$0")/../utils/tool.sh"
